"""Choosing a headline: the sentence that best fits a story, is not boilerplate, and was not corrected."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.marks import marks_at
from streamclust.engine.facts.story_log import Quote
from streamclust.engine.facts.window import Window
from streamclust.engine.view.order import oldest_first
from streamclust.engine.view.summaries import candidates, claims
from streamclust.engine.view.summaries.boilerplate import is_boilerplate
from streamclust.engine.view.summaries.fit import fit_sentences
from streamclust.engine.view.summaries.story_texts import StoryTexts
from streamclust.engine.view.summaries.term_profile import TermProfile

CLEARLY_BETTER = 1.3  # a new headline must score this many times the present one
_MOST_CORRECTIONS = 3  # corrections are followed this far, since one may be corrected in turn


class Sentence(NamedTuple):
    """A possible headline. `row` is its post's, or None for the present headline if no contender has it."""

    text: str
    row: int | None
    terms: NDArray[np.int32]
    spellings: list[str]


class Contest:
    """Scores the opening sentences of some rows against each other, and against the present headline.

    Attributes:
        terms: The terms of all the sentences, with their `spellings`.
        weights: Each term's weight in the story. It is 0 for an everyday word, and within boilerplate.
    """

    def __init__(
        self,
        window: Window,
        story: TermProfile,
        texts: StoryTexts,
        rows: Iterable[int],
        incumbent: Quote | None,
    ) -> None:
        self._window, self._story, self._texts, self._incumbent = window, story, texts, incumbent
        odds: dict[str, float] = {}
        self._rows: dict[str, int] = {}
        for row in rows:
            for sentence, its_odds in texts.opening(row).items():
                if its_odds > odds.get(sentence, 0):
                    odds[sentence], self._rows[sentence] = its_odds, row
        if incumbent and incumbent.headline:
            odds[incumbent.headline] = CLEARLY_BETTER * odds.get(incumbent.headline, 1)
        self._sentences, self._found = list(odds), texts.shared.of(odds, window.analyzer)
        self.spellings: list[str] = []
        keys, self._ends = bytearray(), [0]
        for one in self._found:
            keys += one.keys
            self.spellings += one.spellings
            self._ends.append(len(self.spellings))
        self.terms = story.terms_of(window, np.frombuffer(keys, np.int64))
        fits, self.weights = fit_sentences(window, story, self.terms, self._ends)
        self._scores = [
            fit * one.form * odd for fit, one, odd in zip(fits, self._found, odds.values(), strict=True)
        ]

    def winner(self, language: str | None = None) -> Sentence | None:
        """The best sentence or, if later posts correct it, the best sentence of those.

        With a `language`, only posts in that language can replace it.
        """
        window, story, best = self._window, self._story, self._best()
        outdated: list[str] = []
        while best and len(outdated) < _MOST_CORRECTIONS:
            if not (rows := claims.correctors(window, story.members, best.terms, best.spellings)):
                break
            outdated.append(best.text)
            rows = [row for row in rows if not language or self._texts.language(row) == language]
            incumbent = self._incumbent if len(outdated) == 1 else None
            if not (correction := Contest(window, story, self._texts, rows, incumbent)._best(outdated)):
                break
            best = correction
        return best

    def quote(self, sentence: Sentence) -> Quote:
        if sentence.row is not None:
            return Quote(sentence.text, marks_at(self._window.rows.room, sentence.row))
        assert self._incumbent
        return self._incumbent

    def _best(self, but: Collection[str] = ()) -> Sentence | None:
        """The best sentence that is not in `but`. Boilerplate is chosen only if there is nothing else."""
        order, first = sorted(range(len(self._scores)), key=self._scores.__getitem__, reverse=True), None
        for at in order:
            if (text := self._sentences[at]) not in but:
                words = slice(self._ends[at], self._ends[at + 1])
                sentence = Sentence(text, self._rows.get(text), self.terms[words], self._found[at].spellings)
                if len(order) == 1 or not self._is_boilerplate(sentence):
                    return sentence
                first, self.weights[words] = first or sentence, [0.0] * len(sentence.terms)
        return None if but else first

    def _is_boilerplate(self, sentence: Sentence) -> bool:
        """Boilerplate is added to other text, so a post's only sentence never counts as such."""
        if sentence.row is not None and len(self._texts.opening(sentence.row)) < 2:
            return False
        row = self._story.members.item(-1) if sentence.row is None else sentence.row
        return is_boilerplate(self._window, row, sentence.terms, self._story.seen)


def is_outdated(window: Window, members: NDArray[np.int64], headline: str) -> bool:
    """Whether the story's later messages have corrected this headline."""
    (found,) = candidates.shared_by(window.analyzer).of([headline], window.analyzer)
    terms = window.vocabulary.find(np.frombuffer(found.keys, np.int64))
    return bool(claims.correctors(window, oldest_first(window.rows.room, members), terms, found.spellings))
