"""Topic models behind one call, and the coherence by which they are judged."""

import warnings
from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import NMF, LatentDirichletAllocation, non_negative_factorization
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from streamclust.lab import hdp
from streamclust.lab.bag import lsi_axes, tfidf
from streamclust.lab.plan import ThemeMethod

TOP_WORDS = 10
SAMPLE = 10_000  # distinct texts that a model is fitted to; all are then given their mixture

_KL = {"beta_loss": "kullback-leibler", "solver": "mu", "tol": 1e-3}
_HDP_SMALLEST_SHARE = 0.01

Weights = NDArray[np.floating]


class Topics(NamedTuple):
    """`words` has a row for each topic; `mixtures` one for each text, summing to 1, or to 0 if none fits."""

    words: Weights
    mixtures: Weights

    @property
    def top_words(self) -> list[NDArray[np.int64]]:
        ranked = np.argsort(-self.words, axis=1, kind="stable")[:, :TOP_WORDS]
        return [top[row[top] > row.max() * 1e-3] for row, top in zip(self.words, ranked, strict=True)]


def fit(counts: sparse.csr_array, method: ThemeMethod, topics: int, seed: int) -> Topics:
    worded = np.diff(counts.indptr) > 0
    random = np.random.default_rng(seed)
    # Copies are fitted once, or each much-reposted headline would take a topic to itself.
    distinct = np.unique(counts @ random.random(counts.shape[1]), return_index=True)[1]
    sample = random.permutation(distinct[worded[distinct]])[:SAMPLE]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        words, mixtures = _METHODS[method](counts, sample, min(topics, len(sample), counts.shape[1]), seed)
    mixtures = mixtures * worded[:, None]
    used = mixtures.any(axis=0) & (words > 0).any(axis=1)
    return Topics(words[used], normalize(mixtures[:, used], "l1"))


def coherence(counts: sparse.csr_array, words: NDArray[np.int64]) -> float:
    """The mean normalised pointwise mutual information of the words' pairs, by the texts that they share.

    It is -1 for words that never meet, 0 if they meet by chance, and 1 if they are never apart.
    A topic with under `TOP_WORDS` words gets 0 for the missing pairs, or splinters would always win.
    """
    present = counts[:, words].sign().astype(float)
    joint = (present.T @ present).toarray() / counts.shape[0]
    first, second = np.triu_indices(len(words), 1)
    together, by_chance = joint[first, second], joint[first, first] * joint[second, second]
    with np.errstate(all="ignore"):
        npmi = np.log(together / by_chance) / -np.log(together)
    return float(np.select([together == 0, together == 1], [-1, 1], npmi).sum() / comb(TOP_WORDS, 2))


def _lsi(
    counts: sparse.csr_array, sample: NDArray[np.int64], topics: int, seed: int
) -> tuple[Weights, Weights]:
    """An LSI axis has no sign of its own, so the end with more weight is taken as the topic."""
    vectors = tfidf(counts)
    axes = lsi_axes(vectors[sample], topics, seed)
    axes *= np.where((axes**3).sum(axis=1, keepdims=True) < 0, -1, 1)
    return axes, np.maximum(vectors @ axes.T, 0) ** 2


def _nmf(
    counts: sparse.csr_array, sample: NDArray[np.int64], topics: int, seed: int
) -> tuple[Weights, Weights]:
    return _factorise(NMF(topics, init="nndsvd", random_state=seed), tfidf(counts), sample)


def _plsa(
    counts: sparse.csr_array, sample: NDArray[np.int64], topics: int, seed: int
) -> tuple[Weights, Weights]:
    """NMF of the counts with the Kullback-Leibler loss, which has the same objective as pLSA."""
    return _factorise(NMF(topics, init="nndsvda", random_state=seed, **_KL), counts, sample)


def _factorise(model: NMF, vectors: sparse.csr_array, sample: NDArray[np.int64]) -> tuple[Weights, Weights]:
    words = model.fit(vectors[sample]).components_
    return words, model.transform(vectors) * words.sum(axis=1)


def _lda(
    counts: sparse.csr_array, sample: NDArray[np.int64], topics: int, seed: int
) -> tuple[Weights, Weights]:
    model = LatentDirichletAllocation(topics, random_state=seed).fit(counts[sample])
    return model.components_, model.transform(counts)


def _hdp(counts: sparse.csr_array, sample: NDArray[np.int64], _: int, seed: int) -> tuple[Weights, Weights]:
    """The hierarchical Dirichlet process sets no number of topics. Those with a fair share are kept."""
    words = hdp.topic_words(counts[sample], seed).astype(np.float32)
    words = words[words.sum(axis=1) >= _HDP_SMALLEST_SHARE * words.sum()]
    # A little of every word in every topic lets a text hold words that the sample did not.
    spread = normalize(words + 0.01, "l1")
    return words, non_negative_factorization(
        counts, H=spread, n_components=len(words), update_H=False, **_KL
    )[0]


_METHODS: dict[ThemeMethod, Callable[..., tuple[Weights, Weights]]] = {
    "lsi": _lsi,
    "nmf": _nmf,
    "plsa": _plsa,
    "lda": _lda,
    "hdp": _hdp,
}
