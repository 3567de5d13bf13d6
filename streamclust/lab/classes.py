"""Stems to a class model: k-means classes, smoothing, and centres in the space of the bundled models."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from streamclust.errors import UserError
from streamclust.lab.plan import CLASSES, SMOOTHING
from streamclust.lab.stems import Stems
from streamclust.text.classes import DIMENSIONS, ClassModel
from streamclust.text.transliteration import sound_keys
from streamclust.text.vocabulary import EVERYDAY_RARITY, Vocabulary

_TERMS_IN_A_CLASS = 8  # on average, where a vocabulary is too small for the usual number of classes
_FEWEST_SHARED = 200  # terms, for a map from one space to another


class ClassMaker:
    """Makes models of one vocabulary, with any number of classes."""

    def __init__(self, stems: Stems, seed: int = 0) -> None:
        self._stems, self._seed, self._leaders = stems, seed, stems.leaders
        self._frequencies = stems.frequencies[self._leaders]
        self._points = _reduced(stems.vectors[self._leaders], seed)
        places = np.zeros(len(stems.keys), np.int64)
        places[self._leaders] = np.arange(len(self._leaders))
        self._terms = places[stems.terms]

    def __len__(self) -> int:
        return len(self._leaders)

    def model(self, classes: int | None = None, smoothing: float = SMOOTHING, source: str = "") -> ClassModel:
        stems, classes = (
            self._stems,
            classes or min(CLASSES, max(len(self) // _TERMS_IN_A_CLASS, 2), len(self)),
        )
        if classes > len(self):
            raise UserError(f"{len(self):,} terms cannot make {classes:,} classes; lower --classes")
        # Centres go where the words in use are, not to the long tail of rare ones.
        uses = np.sqrt(self._frequencies)
        # A careful start matters for a small vocabulary, and is too slow for a large one.
        start = "k-means++" if classes * len(self) <= 5_000_000 else "random"
        kmeans = MiniBatchKMeans(
            classes, init=start, batch_size=8192, max_iter=8, reassignment_ratio=0, random_state=self._seed
        ).fit(self._points, sample_weight=uses)
        weights = (-np.log(np.minimum(stems.shares, 1))).round(1).astype(np.float32)
        model = ClassModel(
            keys=stems.keys,
            classes=kmeans.labels_.astype(np.int32)[self._terms],
            weights=weights,
            kept=np.ones(len(weights), np.bool_),
            terms=stems.keys[stems.terms],
            sounds=sound_keys(stems.spellings) * (stems.named | (weights > EVERYDAY_RARITY)),
            named=stems.named,
            centres=_centres(kmeans.cluster_centers_),
            spellings="\n".join(stems.spellings).encode(),
            source=f"{source}; {classes} classes, smoothing {smoothing}, seed {self._seed}",
        )
        return self.smoothed(model, smoothing)

    def smoothed(self, model: ClassModel, factor: float) -> ClassModel:
        return replace(
            model, kept=smooth(model.classes[self._leaders], self._frequencies, factor)[self._terms]
        )

    def placed(self, model: ClassModel, beside: Vocabulary) -> tuple[ClassModel, int]:
        """The model with its centres moved into the other's space, and the number of shared terms.

        If too few terms are shared, it is the same model and 0.
        """
        stems, vectors = self._stems, self._stems.vectors[self._leaders]
        groups = beside.look_up(stems.keys, stems.spellings)[0]["group"][self._leaders]
        if (shared := int(np.count_nonzero(groups))) < _FEWEST_SHARED:
            return model, 0
        mapping = Ridge().fit(vectors[groups > 0], beside.centres[groups[groups > 0]] / np.float32(127))
        cells = (np.sqrt(self._frequencies), (model.classes[self._leaders], np.arange(len(self))))
        members = sparse.csr_array(cells, shape=(len(model.centres), len(self)))
        return replace(model, centres=_centres(members @ normalize(vectors @ mapping.coef_.T))), shared


def smooth(classes: NDArray[np.int32], frequencies: NDArray[np.float32], factor: float) -> NDArray[np.bool_]:
    """Which words stay in their class: those whose frequency is not far from the class's usual one."""
    sizes = np.maximum(np.bincount(classes), 1)
    deviation = np.abs(frequencies - (np.bincount(classes, frequencies) / sizes)[classes])
    return deviation * factor <= (np.bincount(classes, deviation) / sizes)[classes]


def _centres(points: NDArray[np.float32]) -> NDArray[np.int8]:
    return (normalize(points) * 127).round().astype(np.int8)


def _reduced(points: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    """Reduce the vectors by PCA, fitted to the most frequent words, which come first."""
    if len(points) < 2:
        raise UserError("classes need the vectors of two or more different words")
    components = min(DIMENSIONS, len(points) - 1, points.shape[1])
    pca = PCA(components, random_state=seed).fit(points[:30_000])
    # Even out the directions that hold the first half of the variance. To raise the rest would raise noise.
    half = min(pca.explained_variance_ratio_.cumsum().searchsorted(0.5), components - 1)
    reduced = pca.transform(points) / np.sqrt(
        np.maximum(pca.explained_variance_, pca.explained_variance_[half])
    )
    return normalize(np.pad(reduced, ((0, 0), (0, DIMENSIONS - components))))
