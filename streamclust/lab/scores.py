"""How well clusters agree with labels."""

from collections.abc import Hashable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

Labels = NDArray[np.int64]  # one for each message; -1 where it has none


class Agreement(msgspec.Struct):
    """Each is 1 when the clusters are exactly the labels. `b3` is the F1 of the next two."""

    b3: float
    precision: float
    recall: float
    nmi: float
    ari: float
    purity: float


def number(names: Sequence[Hashable]) -> Labels:
    """Number names in the order they come. `7` and `"7"` are one name; None and "" become -1."""
    numbers: dict[str, int] = {}
    return np.array(
        [-1 if name in (None, "") else numbers.setdefault(str(name), len(numbers)) for name in names],
        np.int64,
    )


def singled(clusters: Labels) -> Labels:
    """Put each message that has no cluster into one of its own."""
    return np.where(clusters < 0, clusters.max(initial=0) + 1 + np.arange(len(clusters)), clusters)


def count(clusters: Labels) -> int:
    return len(np.unique(clusters[clusters >= 0]))


def largest_share(clusters: Labels) -> float:
    return float(np.unique(singled(clusters), return_counts=True)[1].max() / len(clusters))


def b_cubed(labels: Labels, clusters: Labels) -> tuple[float, float, float]:
    """F1, precision and recall, averaged over the labelled messages."""
    clusters, known = np.unique(singled(clusters), return_inverse=True)[1], labels >= 0
    cells, shared = np.unique(labels[known] << 32 | clusters[known], return_counts=True)
    precision = float((shared**2 / np.bincount(clusters)[cells & 0xFFFFFFFF]).sum() / shared.sum())
    recall = float((shared**2 / np.bincount(labels[known])[cells >> 32]).sum() / shared.sum())
    return 2 * precision * recall / (precision + recall), precision, recall


def agreement(labels: Labels, clusters: Labels) -> Agreement:
    """Score clusters against labels, of which there must be at least one.

    An unlabelled message belongs to no story. It counts against a cluster that holds labelled
    messages; how the other unlabelled messages are grouped makes no difference.
    """
    clusters = singled(clusters)
    judged = np.isin(clusters, clusters[labels >= 0])
    labels, clusters = labels[judged], clusters[judged]
    truth = singled(labels)
    return Agreement(
        *b_cubed(labels, clusters),
        nmi=float(normalized_mutual_info_score(truth, clusters)),
        ari=float(adjusted_rand_score(truth, clusters)),
        purity=float(contingency_matrix(truth, clusters, sparse=True).max(axis=0).sum() / len(clusters)),
    )
