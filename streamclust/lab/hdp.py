"""The hierarchical Dirichlet process, by the direct assignment sampler of Teh, Jordan, Beal and Blei (2006).

gensim's online variant leaves most topics at their random start when texts are as short as posts:
on crisis tweets its coherence was -0.97 and its NMI 0.28, against 0.21 and 0.62 here.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamclust.compiled import compiled

MOST_TOPICS = 64
_DRAWS = 30_000_000  # over all sweeps: a small corpus gets more of them
_FIRST_TOPICS = 48  # the sampler empties a needless topic far sooner than it grows a missing one
_ALPHA = 1.0  # how many topics a text tends to mix
_GAMMA = 1.0  # how readily the corpus starts a new topic
_ETA = 0.1  # how widely a topic spreads over the words

Counts = NDArray[np.int32]


def topic_words(counts: sparse.csr_array, seed: int) -> Counts:
    """How often each topic gave each word. Most of the `MOST_TOPICS` rows are empty."""
    random = np.random.default_rng(seed)
    repeats = counts.data.astype(np.int64)
    words = np.repeat(counts.indices.astype(np.int32), repeats)
    offsets = np.concatenate([[0], repeats.cumsum()])[counts.indptr]
    topics = random.integers(_FIRST_TOPICS, size=len(words), dtype=np.int32)
    by_word = np.zeros((counts.shape[1], MOST_TOPICS), np.int32)
    np.add.at(by_word, (words, topics), 1)
    tables = by_word.sum(axis=0)
    for _ in range(min(max(_DRAWS // len(words), 100), 2000)):
        # The weight of all topics not yet seen goes to the first empty row.
        weights = tables.astype(float)
        weights[np.flatnonzero(tables == 0)[:1]] = _GAMMA
        weights = random.gamma(weights)
        prior = _ALPHA * weights / weights.sum()
        tables = _sweep(words, offsets, topics, by_word, prior, random.random((2, len(words))))
    return by_word.T


@compiled
def _sweep(
    words: Counts,
    offsets: NDArray[np.int64],
    topics: Counts,
    by_word: Counts,
    prior: NDArray[np.float64],
    luck: NDArray[np.float64],
) -> NDArray[np.int64]:
    """Draw each token's topic again. Return the number of tables that serve each topic, over all texts."""
    in_use = np.flatnonzero(prior)[-1] + 1
    totals = by_word.sum(axis=0) + _ETA * len(by_word)
    tables, odds = np.zeros(MOST_TOPICS, np.int64), np.empty(in_use)
    in_text = np.empty(MOST_TOPICS)
    for text in range(len(offsets) - 1):
        tokens = range(offsets[text], offsets[text + 1])
        in_text[:] = 0
        for token in tokens:
            in_text[topics[token]] += 1
        for token in tokens:
            row, old = by_word[words[token]], topics[token]
            row[old], in_text[old], totals[old] = row[old] - 1, in_text[old] - 1, totals[old] - 1
            total = 0.0
            for topic in range(in_use):
                total += (in_text[topic] + prior[topic]) * (row[topic] + _ETA) / totals[topic]
                odds[topic] = total
            new = topics[token] = min(np.searchsorted(odds, luck[0, token] * total), in_use - 1)
            row[new], in_text[new], totals[new] = row[new] + 1, in_text[new] + 1, totals[new] + 1
        in_text[:] = 0
        for token in tokens:  # seat them again, as in a Chinese restaurant
            topic = topics[token]
            tables[topic] += luck[1, token] * (in_text[topic] + prior[topic]) <= prior[topic]
            in_text[topic] += 1
    return tables
