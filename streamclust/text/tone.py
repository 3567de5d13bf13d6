"""Each text's tone, from the tokens that the analyzer has anyway."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.growing import Growing, Structs
from streamclust.text.scan import CHARACTER_TYPES
from streamclust.text.tokens import Lexicon, Tokens
from streamclust.text.tone_cues import STEM, TONE_WORD, add_up, find_cues, meet_words, stem_keys, weigh_words
from streamclust.text.tone_model import ToneModel


class Cues(NamedTuple):
    """The words and pairs of some texts, as `find_cues` gives them."""

    said: NDArray[np.uint32]
    said_offsets: NDArray[np.int64]
    pairs: NDArray[np.uint32]
    pair_offsets: NDArray[np.int64]

    @property
    def scales(self) -> NDArray[np.float32]:
        """What each text's cues count for. Those of a short text add up, and a long one takes their mean."""
        words = (self.said_offsets[1:] - self.said_offsets[:-1]).astype(np.float32)
        return np.reciprocal(np.sqrt(2 + words + words * words / 80))


class ToneJudge:
    """Looks each word up once, and keeps its weights for as long as the lexicon lasts."""

    def __init__(self, model: ToneModel) -> None:
        self.model = model
        self._lexicon: Lexicon | None = None
        self._words = Growing(TONE_WORD)

    def __call__(self, tokens: Tokens, known: Structs, not_latin: NDArray[np.bool_]) -> NDArray[np.int8]:
        """Indexes of `TONES`. `known` has the `stem` of each entry of the tokens' lexicon."""
        self.meet(tokens, known)
        return tones_of(self.scores(self.cues(tokens), not_latin))

    def meet(self, tokens: Tokens, known: Structs) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Weigh the entries that are new to it, and return them with their keys."""
        if tokens.lexicon is not self._lexicon:
            self._lexicon, self._words = tokens.lexicon, Growing(TONE_WORD)
        self._words.fit(len(tokens.lexicon))
        words, spelled = self._words.room, (tokens.codes, tokens.starts, tokens.stops, tokens.kinds)
        entries, keys = meet_words(spelled, CHARACTER_TYPES, tokens.words, words)
        if len(entries):
            keys[:, STEM] = np.where(keys[:, STEM], keys[:, STEM], stem_keys(known["stem"][entries]))
            weigh_words(entries, keys, self.model.rows(keys), self.model.table, words)
        return entries, keys

    def cues(self, tokens: Tokens) -> Cues:
        """Of tokens that it has met."""
        spelled = (tokens.codes, tokens.starts, tokens.stops, tokens.kinds)
        batch = (tokens.offsets, tokens.ends, tokens.words, self._words.room)
        return Cues(*find_cues(spelled, CHARACTER_TYPES, *batch))

    def scores(self, cues: Cues, not_latin: NDArray[np.bool_]) -> NDArray[np.float32]:
        """For positive and for negative, against 0 for neutral."""
        sums = add_up(*cues, self._words.room, self.model.pairs)
        leanings = self.model.leanings.take(not_latin.view(np.uint8), axis=0)
        return sums * (cues.scales * self.model.unit)[:, None] + leanings


def tones_of(scores: NDArray[np.float32]) -> NDArray[np.int8]:
    positive, negative = scores.T
    return (np.maximum(positive, negative) > 0) * (1 + (negative > positive).view(np.int8))
