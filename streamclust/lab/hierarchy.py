"""Agglomerative clustering by average cosine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components

from streamclust.lab.geometry import Matrix, cosine_blocks, require_room_for_pairs
from streamclust.lab.scores import Labels


class Hierarchy(NamedTuple):
    """The merges, closest first, and the cosine distance between the two sides of each.

    As in SciPy, the sides are numbered after the messages: merge `i` of `n` messages makes side `n + i`.
    """

    pairs: NDArray[np.int64]
    distances: NDArray[np.float32]

    @classmethod
    def of(cls, vectors: Matrix) -> "Hierarchy":
        merges = linkage(_distances(vectors), "average") if vectors.shape[0] > 1 else np.empty((0, 4))
        return cls(merges[:, :2].astype(np.int64), merges[:, 2].astype(np.float32))

    def cut(self, *, k: int = 1, cutoff: float = np.inf) -> Labels:
        """Merge the closest pair until `k` clusters remain or the pair is further apart than `cutoff`.

        SciPy's `fcluster` gives fewer than `k` where distances tie, as those of copies do.
        """
        size = len(self.pairs) + 1
        merges = min(max(size - k, 0), int(np.searchsorted(self.distances, cutoff, side="right")))
        ends = (self.pairs[:merges].ravel(), np.arange(size, size + merges).repeat(2))
        links = sparse.coo_array((np.ones(2 * merges), ends), shape=(size + merges, size + merges))
        return connected_components(links, directed=False)[1][:size].astype(np.int64)


def _distances(vectors: Matrix) -> NDArray[np.float64]:
    """Each pair's cosine distance, in the order of `pdist`, which takes no sparse vectors."""
    size = vectors.shape[0]
    require_room_for_pairs(size)
    distances, end = np.empty(size * (size - 1) // 2), 0
    rows = (row for _, block in cosine_blocks(vectors, vectors) for row in block)
    for later, row in enumerate(rows, 1):
        start, end = end, end + size - later
        distances[start:end] = np.maximum(1 - row[later:], 0)
    return distances
