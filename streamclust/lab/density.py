"""Clusters as dense regions: DBSCAN and OPTICS. A message outside them all is noise, -1."""

import warnings

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import DBSCAN, OPTICS

from streamclust.lab.geometry import MOST_CELLS, Matrix, TooLarge, cosine_blocks, cosines, require_room
from streamclust.lab.scores import Labels

MOST_MESSAGES = 100_000  # for DBSCAN, which keeps only the near pairs but looks at all
_CELLS_FOR_A_PAIR = 8  # the memory of the graph and of scikit-learn's copies, in cells
_OPTICS_TABLES = 4  # the distances, and scikit-learn's copies of them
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
    size = vectors.shape[0]
    require_room(_OPTICS_TABLES * size**2, f"all pairs of {size:,} messages", "use dbscan or stream")
    if size < min_points:
        return np.full(size, -1)
    distances = np.maximum(1 - cosines(vectors), _SAME)
    # OPTICS would check its input again at every step. It also warns when all messages are noise.
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with unchecked, warnings.catch_warnings(action="ignore"):
        return OPTICS(min_samples=min_points, max_eps=eps, metric="precomputed").fit_predict(distances)
