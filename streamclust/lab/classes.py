"""Word vectors to a class model: one vector for each stem, k-means classes, smoothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from streamclust.errors import UserError
from streamclust.lab.plan import CLASSES, SMOOTHING
from streamclust.text.classes import DIMENSIONS, ClassModel
from streamclust.text.tokens import fold, hash_strings, stem

_STEMS_IN_A_CLASS = 8  # on average, where a vocabulary is too small for the usual number of classes


class Stems(NamedTuple):
    """A vocabulary that is ready to be grouped, in the order of its hashes.

    Attributes:
        frequencies: Each stem's share of running text.
        points: Its unit vector, in the dimensions of a class's centre.
    """

    keys: NDArray[np.int64]
    spellings: list[str]
    frequencies: NDArray[np.float32]
    points: NDArray[np.float32]

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        vectors: NDArray[np.float32],
        shares: NDArray[np.float64] | None = None,
        seed: int = 0,
    ) -> "Stems":
        """Words come most frequent first, as vector files have them."""
        forms = fold(words)
        if shares is None:
            # Vector files carry no counts, but Zipf's law gives a word's share of text from its rank.
            shares = 0.1 / (np.arange(len(forms)) + 2.7)
        keys, firsts, rows = np.unique(hash_strings(stem(forms)), return_index=True, return_inverse=True)
        if len(keys) < 2:
            raise UserError("classes need the vectors of two or more different words")
        forms_of_stem = sparse.csr_array((shares.astype(np.float32), (rows, np.arange(len(rows)))))
        points = _reduced(normalize(forms_of_stem @ normalize(vectors), copy=False), seed)
        return cls(keys, [forms[first] for first in firsts], forms_of_stem.sum(axis=1), points)

    def group(
        self, classes: int | None = None, smoothing: float = SMOOTHING, seed: int = 0, source: str = ""
    ) -> ClassModel:
        classes = classes or min(CLASSES, max(len(self.keys) // _STEMS_IN_A_CLASS, 2))
        if classes > len(self.keys):
            raise UserError(f"{len(self.keys):,} stems cannot make {classes:,} classes; lower --classes")
        # A careful start matters for a small vocabulary, and is too slow for a large one.
        start = "k-means++" if classes * len(self.keys) <= 5_000_000 else "random"
        # Centres go where the words in use are, not to the long tail of rare ones.
        kmeans = MiniBatchKMeans(
            classes, init=start, batch_size=8192, max_iter=8, reassignment_ratio=0, random_state=seed
        ).fit(self.points, sample_weight=np.sqrt(self.frequencies))
        return ClassModel(
            keys=self.keys,
            classes=kmeans.labels_.astype(np.int32),
            weights=(-np.log(np.minimum(self.frequencies, 1))).round(1).astype(np.float32),
            kept=smooth(kmeans.labels_, self.frequencies, smoothing),
            centres=(normalize(kmeans.cluster_centers_) * 127).round().astype(np.int8),
            spellings="\n".join(self.spellings).encode(),
            source=f"{source}; {classes} classes, smoothing {smoothing}, seed {seed}",
        )

    def smoothed(self, model: ClassModel, factor: float) -> ClassModel:
        return replace(model, kept=smooth(model.classes, self.frequencies, factor))


def smooth(classes: NDArray[np.int32], frequencies: NDArray[np.float32], factor: float) -> NDArray[np.bool_]:
    """Which words stay in their class: those whose frequency is not far from the class's usual one."""
    sizes = np.maximum(np.bincount(classes), 1)
    deviation = np.abs(frequencies - (np.bincount(classes, frequencies) / sizes)[classes])
    return deviation * factor <= (np.bincount(classes, deviation) / sizes)[classes]


def _reduced(points: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    if not np.ptp(points, axis=0).any():
        raise UserError("all the words have the same vector, so there is nothing to group them by")
    components = min(DIMENSIONS, len(points) - 1, points.shape[1])
    pca = PCA(components, random_state=seed).fit(points)
    # Even out the directions that hold the first half of the variance. To raise the rest would raise noise.
    half = min(pca.explained_variance_ratio_.cumsum().searchsorted(0.5), components - 1)
    reduced = pca.transform(points) / np.sqrt(
        np.maximum(pca.explained_variance_, pca.explained_variance_[half])
    )
    return normalize(np.pad(reduced, ((0, 0), (0, DIMENSIONS - components))))
