"""From a few example words to a classifier: naive Bayes, taught by its own guesses (EM).

The messages with an example word give each category its first words. Those bring in more messages, and they
more words. "other" is a class too, and expects as many messages as the example words leave unexplained.
The constants here and in `features` were fitted together, on the streams that docs/categories.md lists.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.categories.bags import Bags, Floats, Terms, on_one_thread
from streamclust.engine.categories.features import Features, Reading

ROUNDS = 7
FIRST_WEIGHT = 4.0  # of the example words in the first guess, in log odds
EXAMPLE_WEIGHT = 2.3  # and in the later ones
REPEAT_POWER = 0.55  # a second example word adds less than the first
LOYALTY_POWER = 0.6  # an example word counts for less if its messages end up in other categories
CONTEXT_WEIGHT = 10.0  # of the mean evidence of all the words of a message
CONTEXT_SHARE = 0.18  # of a guess ignores the example words, so that other words can overrule them
EXAMPLE_COUNT = 1.0  # messages that an example word is taken to have had, so that it works before it has any
SMOOTHING = 0.9  # messages for each category that any word is taken to have had, shared out by its meaning
MEANING_WEIGHT = 1.1  # 0 would share them out by the categories' sizes alone
NOISE = 0.35  # the share of a message's words that have nothing to do with its category
COMPLEMENT_WEIGHT = 1.0  # of a word's absence from all other categories
SIZE_POWER = 1.3  # how much a large category is preferred
COVERAGE = 0.75  # the share of a category's messages that is expected to have an example word
LEAST_OTHER = 0.002  # its expected share
OTHER_BIAS = 1.5  # log odds
OTHER_WEIGHT = 0.53  # "other" is many things at once, so its words say less
STRANGENESS = 0.4  # what a word that the stream hardly uses says for "other"
FOREIGN = 0.6  # a message with this share of such words, and with no example word, fits no category


class Classifier:
    """Categories are numbered as their examples are, and "other" comes last.

    `allowed` has a row for each message, with the categories that queries leave open to it.
    """

    @on_one_thread
    def __init__(
        self, examples: Sequence[Terms], centres: NDArray[np.int8], sample: Bags, allowed: NDArray[np.bool_]
    ) -> None:
        self._features = features = Features(examples, centres, sample)
        reading, self._centres = features.read(sample), centres.astype(np.float32) / 127
        uses = reading.words.T.tocsr()
        uses.data[:] = uses.data > 0

        hits = np.minimum((reading.leads @ features.strengths).max(axis=1, keepdims=True), 1)
        leads = hits * _softmax(FIRST_WEIGHT * (reading.leads @ features.worths) ** REPEAT_POWER)
        guesses = (np.hstack([leads, 1 - hits]) + 1e-6) * allowed
        guesses /= guesses.sum(axis=1, keepdims=True)
        explained = guesses[:, :-1].sum() / max(len(guesses), 1) / COVERAGE
        other = np.clip(1 - explained, LEAST_OTHER, 1 - LEAST_OTHER)
        for _ in range(ROUNDS):
            sizes = guesses[:, :-1].sum(axis=0) + 1
            priors = SIZE_POWER * np.log(sizes / sizes.sum()) + np.log(1 - other)
            self._priors = np.append(priors, np.log(other) + OTHER_BIAS).astype(np.float32)
            self._weigh(uses @ guesses, reading.lengths @ guesses + 1)
            odds = np.where(allowed, self._priors, -np.inf)
            by_context, by_all = (_softmax(evidence + odds) for evidence in self._evidence(reading))
            guesses = CONTEXT_SHARE * by_context + (1 - CONTEXT_SHARE) * by_all

    def __call__(self, bags: Bags, allowed: NDArray[np.bool_]) -> NDArray[np.int8]:
        """Each message's category, which does not depend on the messages that it comes with."""
        reading = self._features.read(bags)
        context, evidence = self._evidence(reading)
        best = np.where(allowed, evidence + self._priors, -np.inf).argmax(axis=1)
        chosen = np.arange(len(best)), best
        is_foreign = (reading.words @ self._strangeness > FOREIGN) & (evidence[chosen] == context[chosen])
        # However large a category is, it takes no message that has nothing in its favour.
        best[(is_foreign | (evidence[chosen] <= 0)) & allowed[:, -1]] = len(self._priors) - 1
        return best.astype(np.int8)

    def _weigh(self, counts: Floats, lengths: Floats) -> None:
        """Find each feature's evidence, from its messages in each category and the categories' sizes."""
        shares = lengths / lengths.sum()
        expected = np.maximum(shares + MEANING_WEIGHT * self._leanings(counts, shares), shares / 5)
        self._strangeness = 3 / (3 + counts.sum(axis=1))
        counts = counts + SMOOTHING * len(shares) * expected[self._features.groups]
        counts[:, :-1] += EXAMPLE_COUNT * self._features.strengths
        loyalties = counts / counts.sum(axis=1, keepdims=True)
        self._words = np.log(NOISE + (1 - NOISE) * loyalties / shares)
        self._words -= COMPLEMENT_WEIGHT * np.log((1.0001 - loyalties) / (1.0001 - shares))
        self._words[:, -1] = OTHER_WEIGHT * self._words[:, -1] + STRANGENESS * self._strangeness
        self._worths = self._features.worths * (loyalties[:, :-1] / 0.7) ** LOYALTY_POWER

    def _leanings(self, counts: Floats, shares: Floats) -> Floats:
        """How far each class leans to each category, by a ridge regression on what the classes mean.

        That carries what was learnt over to words that the sample lacks, in either language.
        """
        totals = counts.sum(axis=1, keepdims=True)
        used = np.flatnonzero(totals)
        meanings, trust = self._centres[self._features.groups[used]], 1 / (totals[used] + 5)
        squares = (meanings * totals[used] * trust).T @ meanings + 3 * np.eye(
            meanings.shape[1], dtype=np.float32
        )
        excesses = meanings.T @ ((counts - totals * shares)[used] * trust)
        return np.asarray(self._centres @ np.linalg.solve(squares, excesses), np.float32)

    def _evidence(self, reading: Reading) -> tuple[Floats, Floats]:
        """Log odds for each message and category: from its words' use alone, and with the example words."""
        context = CONTEXT_WEIGHT * (reading.words @ self._words)
        examples = EXAMPLE_WEIGHT * (reading.leads @ self._worths) ** REPEAT_POWER
        return context, context + np.pad(examples, ((0, 0), (0, 1)))


def _softmax(odds: Floats) -> Floats:
    chances = np.exp(np.maximum(odds - odds.max(axis=1, keepdims=True), -30))
    return chances / chances.sum(axis=1, keepdims=True)
