"""Clusters as dense regions: DBSCAN and OPTICS. A message outside them all is noise, -1."""

import numpy as np
from scipy import sparse
from sklearn.cluster import DBSCAN, cluster_optics_xi

from streamclust.lab.geometry import MOST_CELLS, Matrix, TooLarge, cosine_blocks, cosines
from streamclust.lab.scores import Labels

MOST_MESSAGES = 100_000  # for DBSCAN, which keeps only the near pairs but looks at all
_CELLS_FOR_A_PAIR = 8  # what the graph and scikit-learn's copies of it take
_SAME = 1e-5  # rounding leaves copies about this far apart


def dbscan(vectors: Matrix, eps: float, min_points: int) -> Labels:
    if vectors.shape[0] > MOST_MESSAGES:
        raise TooLarge(f"dbscan compares all pairs, and takes at most {MOST_MESSAGES:,} messages; use stream")
    blocks, pairs = [], 0
    for _, block in cosine_blocks(vectors, vectors):
        blocks.append(sparse.csr_array(block >= 1 - max(eps, _SAME)))
        pairs += blocks[-1].nnz
        if pairs * _CELLS_FOR_A_PAIR > MOST_CELLS:
            raise TooLarge(f"over {pairs:,} pairs of messages are neighbours; lower --eps, or use stream")
    # The graph holds just the neighbours, so any distance within the radius will do for them.
    graph = sparse.vstack(blocks, format="csr").astype(np.float32)
    graph.data[:] = 0
    return DBSCAN(1, min_samples=min_points, metric="precomputed").fit_predict(graph)


def optics(vectors: Matrix, eps: float, min_points: int) -> Labels:
    """Order the messages by reachability, and let scikit-learn find the valleys.

    Its own ordering is the same, but makes a checked neighbour query at every step, which is far slower.
    """
    distances = cosines(vectors)
    np.maximum(np.subtract(1, distances, out=distances), _SAME, out=distances)
    size = len(distances)
    if size < min_points:
        return np.full(size, -1)
    order, reach, came_from = np.empty(size, int), np.full(size, np.inf), np.full(size, -1)
    waiting = np.arange(size)
    for step in range(size):
        place = reach[waiting].argmin()
        point = order[step] = waiting[place]
        waiting = np.delete(waiting, place)
        core = np.partition(distances[point], min_points - 1)[min_points - 1]
        through = np.maximum(distances[point, waiting], core)
        nearer = (through < reach[waiting]) & (through <= eps)
        reach[waiting[nearer]], came_from[waiting[nearer]] = through[nearer], point
    with np.errstate(invalid="ignore"):
        return cluster_optics_xi(
            reachability=reach, predecessor=came_from, ordering=order, min_samples=min_points
        )[0]
