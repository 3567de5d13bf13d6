"""Word vectors to a class model: one vector for each stem, k-means classes, smoothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from streamclust.text.classes import DIMENSIONS, ClassModel
from streamclust.text.tokens import fold, hash_strings, stem


def build_model(
    words: Sequence[str],
    vectors: NDArray[np.float32],
    *,
    classes: int = 4500,
    smoothing: float = 0.2,
    seed: int = 0,
    source: str = "",
) -> ClassModel:
    """Group words, given most frequent first as vector files have them, into semantic classes."""
    forms = fold(words)
    # Vector files carry no counts, but Zipf's law gives a word's share of text from its rank.
    shares = 0.1 / (np.arange(len(forms)) + 2.7)
    keys, firsts, rows = np.unique(hash_strings(stem(forms)), return_index=True, return_inverse=True)
    forms_of_stem = sparse.csr_array((shares.astype(np.float32), (rows, np.arange(len(rows)))))
    frequencies = forms_of_stem.sum(axis=1)
    points = _reduced(normalize(forms_of_stem @ normalize(vectors)), seed)
    # Centres go where the words in use are, not to the long tail of rare ones.
    kmeans = MiniBatchKMeans(
        min(classes, len(keys)),
        init="random",
        batch_size=8192,
        max_iter=8,
        reassignment_ratio=0,
        random_state=seed,
    ).fit(points, sample_weight=np.sqrt(frequencies))
    return ClassModel(
        keys=keys,
        classes=kmeans.labels_.astype(np.int32),
        weights=(-np.log(np.minimum(frequencies, 1))).round(1).astype(np.float32),
        kept=smooth(kmeans.labels_, frequencies, smoothing),
        centres=(normalize(kmeans.cluster_centers_) * 127).round().astype(np.int8),
        spellings="\n".join(forms[first] for first in firsts).encode(),
        source=source,
    )


def smooth(classes: NDArray[np.int32], frequencies: NDArray[np.float32], factor: float) -> NDArray[np.bool_]:
    """Which words stay in their class: those whose frequency is not far from the class's usual one."""
    sizes = np.maximum(np.bincount(classes), 1)
    deviation = np.abs(frequencies - (np.bincount(classes, frequencies) / sizes)[classes])
    return deviation * factor <= (np.bincount(classes, deviation) / sizes)[classes]


def _reduced(points: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    components = min(DIMENSIONS, *points.shape)
    reduced = PCA(components, whiten=True, random_state=seed).fit_transform(points)
    return normalize(np.pad(reduced, ((0, 0), (0, DIMENSIONS - components))))
