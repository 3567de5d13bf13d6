"""What the classifier sees of a message: its words, and among them the example words and their like."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamclust.engine.categories.bags import Bags, Floats, Terms
from streamclust.numbering import Numbering

NEAR_COSINE = 0.75  # of two classes, from which a word of one stands in for an example of the other
NEAR_STRENGTH = 0.5  # of a rare word in an example's own class. The example has 1
NEAR_COMMON = 0.005  # the share of texts at which such a word loses half of that: "flight" is no "plane"
RARITY_POWER = 0.9  # an example word counts for more if it is rare in the stream,
FEWNESS_POWER = 0.4  # and if its category has few others
FADING = 0.035  # it counts this much less for each word that comes before it in the text
TELLING_POWER = 0.6  # of a word's rarity in the language, by which it counts in its message
SHORTEST = 3  # words. A message with fewer has that much less to say


class Reading(NamedTuple):
    """The matrices have a row for each message, and a column for each feature."""

    lengths: Floats  # each message's words, of which the commonest count only in part
    words: csr_array  # times the features' evidence, it gives each message's mean
    leads: csr_array  # only the example words and their like, by their place in the text


class Features:
    """One for each class of words, and one for each term that is an example or in several sampled texts.

    Any other term counts as its class, which the languages share.

    Attributes:
        groups: Each feature's class.
        strengths: How far each feature is an example of each category, from 0 to 1.
        worths: The same, weighed by how much that says.
    """

    def __init__(self, examples: Sequence[Terms], centres: NDArray[np.int8], sample: Bags) -> None:
        size, texts = sample.matrix.shape[0], sample.matrix.sum(axis=0)
        own = [*examples, sample.terms.where(texts > 1)]
        keys, rarities, groups = map(np.concatenate, zip(*own, strict=True))
        self._classes, self._terms = len(centres), Numbering()
        firsts = self._terms.add(keys)[1]
        self.groups = np.append(np.arange(len(centres)), groups[firsts])
        texts = np.bincount(self._of(sample.terms), texts, len(self.groups))

        exact = np.zeros((len(self.groups), len(examples)), np.bool_)
        nearness = np.zeros((len(centres), len(examples)), np.float32)
        for category, words in enumerate(examples):
            exact[self._of(words), category], nearness[:, category] = True, _nearness(centres, words.groups)
        self._is_example = exact.sum(axis=1) > 0
        near = NEAR_STRENGTH * nearness[self.groups] / (1 + texts[:, None] / (size + 200) / NEAR_COMMON)
        self.strengths = np.where(self._is_example[:, None], exact, near).astype(np.float32)
        rarities, lengths = np.log((size + 20) / (texts.clip(max=size) + 5)) / 3, exact.sum(axis=0).clip(1)
        weights = np.outer(rarities**RARITY_POWER, (lengths.mean() / lengths) ** FEWNESS_POWER)
        self.worths = self.strengths * weights.astype(np.float32)
        self._is_lead = self.strengths.sum(axis=1) > 0

    def read(self, bags: Bags) -> Reading:
        (matrix, terms), features = bags, self._of(bags.terms)
        shape, sizes = (matrix.shape[0], len(self.groups)), np.diff(matrix.indptr)
        tells = np.clip((terms.rarities - 3.2) / 7, 0, 1) ** TELLING_POWER  # next to nothing for "the"
        lengths = np.maximum(matrix @ tells, SHORTEST)
        tells[features == 0] = 0  # the words that are in no class have nothing in common
        parts = tells[matrix.indices] / lengths.repeat(sizes)
        words = csr_array((parts, features[matrix.indices], matrix.indptr), shape)

        # An everyday word may share a class with an example, but does not stand in for it.
        counts = np.where(self._is_example[features], 1, np.clip((terms.rarities - 7) / 2, 0, 1))
        entries = np.flatnonzero(self._is_lead[features][matrix.indices])
        offsets, columns = entries.searchsorted(matrix.indptr), matrix.indices[entries]
        places = entries - matrix.indptr[:-1].repeat(np.diff(offsets))
        fadings = np.exp(FADING * (8 - places)).astype(np.float32)
        leads = csr_array((counts[columns] * fadings, features[columns], offsets), shape)
        return Reading(lengths, words, leads)

    def _of(self, terms: Terms) -> NDArray[np.int32]:
        own = self._terms.find(terms.keys)
        return np.where(own < 0, terms.groups, own + self._classes)


def _nearness(centres: NDArray[np.int8], groups: NDArray[np.int32]) -> Floats:
    """For each class, from 0 to 1, to the nearest of these."""
    products = centres.astype(np.float32) @ centres[groups].T.astype(np.float32)
    return np.clip((products.max(axis=1, initial=0) / 127**2 - NEAR_COSINE) / (1 - NEAR_COSINE), 0, 1)
