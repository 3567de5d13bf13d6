"""Texts to features: each text's distinct stems with their classes and weights, and its outward shape."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.quoting import own_words, split_quote
from streamclust.growing import Growing, Structs
from streamclust.text.classes import BUNDLED_NAMES, ClassModel
from streamclust.text.cleaning import MOST_CHARACTERS, body
from streamclust.text.extraction import SHAPE, SPELLING, extract
from streamclust.text.function_words import languages_of
from streamclust.text.text_cache import TextCache
from streamclust.text.tokens import Lexicon, Tokenizer, Tokens, hash_strings, stem
from streamclust.text.tone import ToneJudge
from streamclust.text.tone_model import ToneModel
from streamclust.text.vocabulary import WORD, Vocabulary

_bundled, _vocabulary = cache(ClassModel.load), lru_cache(maxsize=2)(Vocabulary)
_bundled_tone = cache(ToneModel.load)
# Contractions are cut off, or "we'll" and "don't" would be rare, unknown words.
_CONTRACTION = re.compile(r"'(?:ll|ve?|re?|d|m)$")


class Features(NamedTuple):
    """Text i has `words[offsets[i]:offsets[i + 1]]`, which came from the tokens at `sources[...]`."""

    offsets: NDArray[np.int64]
    words: Structs
    shapes: Structs
    sources: NDArray[np.int32]
    tokens: Tokens


class Analyzer:
    """A tokenizer with class models. Use one for each thread; its engines can share it."""

    def __init__(self, models: Sequence[ClassModel], tone_model: ToneModel | None = None) -> None:
        self.models = models
        self.tone = ToneJudge(tone_model or _bundled_tone())
        self.tokenizer = Tokenizer()
        self.vocabulary = _vocabulary(tuple(models))
        self._lexicon = self.tokenizer.lexicon
        self._words = Growing(SPELLING)  # one for each entry of the lexicon
        self._prepared = TextCache[tuple[bytes, bytes]](4_000_000)  # a text's words, and its shape

    @classmethod
    def load(cls, models: Sequence[str] = ("ru", "en"), tone_model: str | None = None) -> Self:
        classes = [_bundled(name) if name in BUNDLED_NAMES else ClassModel.load(name) for name in models]
        return cls(classes, ToneModel.load(tone_model) if tone_model else None)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls.load(settings.models, settings.tone_model)

    def __call__(self, texts: Sequence[str], *, with_tone: bool = True) -> Features:
        multiline = [at for at, text in enumerate(texts) if "\n" in text or len(text) > MOST_CHARACTERS]
        bodies = list(texts)
        for at in multiline:
            bodies[at] = body(texts[at])
        tokens = self.tokenizer(bodies)
        offsets, words, shapes, sources = extract(tokens, known := self.look_up(tokens.lexicon))
        comments = {}
        for at in multiline:
            if (parts := split_quote(texts[at]))[1]:  # two comments on one post are two texts
                comment = hash_strings([" ".join(word for word in parts[0].split() if "://" not in word)])
                for field in ("wording", "opening"):
                    shapes[field][at] ^= comment[0]
                comments[at] = body(own_words(texts[at]))
        if with_tone:
            shapes["tone"] = self.tone(tokens, known, shapes["not_latin"])
        if with_tone and comments:  # a quoting post's tone comes from its comment
            said = self.tokenizer(list(comments.values()))
            own = extract(said, known := self.look_up(said.lexicon))[2]
            shapes["tone"][list(comments)] = self.tone(said, known, own["not_latin"])
        return Features(offsets, words, shapes, sources, tokens)

    def prepare(self, texts: Iterable[str]) -> None:
        """Analyse texts in one batch, and cache them for the several engines that will ask for a few each."""
        if new := [text for text in dict.fromkeys(texts) if not self._prepared.get(text)]:
            offsets, words, shapes, *_ = self(new)
            all_words, ends = words.tobytes(), (offsets * WORD.itemsize).tolist()
            for at, text in enumerate(new):
                self._prepared.put(text, (all_words[ends[at] : ends[at + 1]], shapes[at].tobytes()))

    def words(self, texts: Sequence[str]) -> tuple[NDArray[np.int64], Structs, Structs]:
        """The first three of `Features`, which for texts that were prepared cost next to nothing."""
        prepared = list(filter(None, map(self._prepared.get, texts))) if self._prepared else []
        if len(prepared) < len(texts) or not texts:
            return self(texts)[:3]
        words, shapes = zip(*prepared, strict=True)
        offsets = np.array([0, *accumulate(map(len, words))]) // WORD.itemsize
        return offsets, np.frombuffer(b"".join(words), WORD), np.frombuffer(b"".join(shapes), SHAPE)

    def look_up(self, lexicon: Lexicon) -> Structs:
        """A `SPELLING` for each of its entries."""
        if lexicon is not self._lexicon:
            self._lexicon, self._words = lexicon, Growing(SPELLING)
        if len(self._words) < len(lexicon):
            entries, forms = lexicon.words(len(self._words))
            keys = hash_strings([_expanded(root) if "'" in root else root for root in stem(forms)])
            new = np.empty(len(keys), SPELLING)
            (new["word"], new["rarity"]), new["stem"] = self.vocabulary.look_up(keys, forms), keys
            new["languages"] = languages_of(keys)
            self._words.grow(len(lexicon) - len(self._words))
            self._words.room.put(entries, new)
        return self._words.room


def _expanded(root: str) -> str:
    return "not" if root.endswith("n't") else _CONTRACTION.sub("", root)
