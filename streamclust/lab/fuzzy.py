"""Fuzzy c-means (Bezdek, 1981) by cosine distance, kept from collapsing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.cluster import kmeans_plusplus

from streamclust.lab.geometry import Matrix, unit

_COLLAPSED = 0.1  # a partition less crisp than this says almost nothing about any message
_HARDEST = 1.01
_PRICE_OF_K = 0.1  # the crispness that must be gained for each e-fold rise in K
_SMALLEST_SHARE = 0.01


class Partition(NamedTuple):
    """`shares` has a row for each message, which sums to 1, and a column for each cluster."""

    shares: NDArray[np.float32]
    fuzziness: float

    @property
    def crispness(self) -> float:
        """The mean of the partition coefficient and the partition entropy.

        Both are rescaled so that uniform memberships give 0 and hard ones 1, whatever K is.
        """
        size, k = self.shares.shape
        if k == 1:
            return 1.0
        coefficient = (k * np.square(self.shares).sum() / size - 1) / (k - 1)
        entropy = entr(self.shares).sum() / size / np.log(k)
        return float(coefficient + 1 - entropy) / 2

    def memberships(self) -> list[dict[int, float]]:
        return [
            {
                int(cluster): round(float(row[cluster]), 3)
                for cluster in np.flatnonzero(row >= _SMALLEST_SHARE)
            }
            for row in self.shares
        ]


def partition(vectors: Matrix, k: int, fuzziness: float, seed: int) -> Partition:
    """In many dimensions all distances are alike, and the textbook exponent of 2 draws every centre to the
    mean. Where that happens, start again with an exponent halfway to 1."""
    centres = _seeds(vectors, k, seed)
    while (found := _settle(vectors, centres, fuzziness)).crispness < _COLLAPSED and fuzziness > _HARDEST:
        fuzziness = (1 + fuzziness) / 2
    return found


def choose_k(vectors: Matrix, fuzziness: float, seed: int) -> int:
    """The K of the crispest partition.

    On texts crispness rises with K to the very end, where each message is a centre, so K has a price.
    """
    size = vectors.shape[0]
    most = min(max(size // 6, 10), max(size // 2, 1))
    candidates = np.unique(np.geomspace(min(2, most), most, 20).round().astype(int)).tolist()
    centres = _seeds(vectors, most, seed)  # the first few of these seed a smaller K just as well

    def merit(k: int) -> float:
        return _settle(vectors, centres[:k], fuzziness).crispness - _PRICE_OF_K * np.log(k)

    return max(candidates, key=merit)


def _seeds(vectors: Matrix, k: int, seed: int) -> NDArray[np.float32]:
    return kmeans_plusplus(vectors, k, random_state=seed)[0]


def _settle(vectors: Matrix, centres: NDArray[np.float32], fuzziness: float) -> Partition:
    cost = np.inf
    for _ in range(100):
        distances = np.maximum(1 - vectors @ centres.T, 1e-6)
        closeness = np.log(distances.min(axis=1, keepdims=True) / distances) / (fuzziness - 1)
        shares = np.exp(np.maximum(closeness, -15))  # smaller numbers turn subnormal, which is slow
        shares /= shares.sum(axis=1, keepdims=True)
        pull = shares**fuzziness
        centres = unit((vectors.T @ pull).T)
        cost, before = float(np.vdot(pull, distances)), cost
        if before - cost < 1e-5 * cost:
            break
    return Partition(shares, fuzziness)
