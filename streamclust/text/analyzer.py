"""Texts to features: each text's distinct stems with their classes and weights, and its outward shape."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.growing import Growing, Struct, Structs
from streamclust.text import scan
from streamclust.text.classes import BUNDLED_NAMES, DIMENSIONS, ClassModel
from streamclust.text.cleaning import MOST_CHARACTERS, body
from streamclust.text.function_words import FOREIGN, FUNCTION_RARITY, foreign_languages, languages_of
from streamclust.text.scan import CASHTAG, HANDLE, HASHTAG, LINK, PART
from streamclust.text.text_cache import TextCache
from streamclust.text.tokens import Lexicon, Tokenizer, Tokens, hash_strings

MOST_TERMS = 40  # for each text: a long post says what it is about in its first lines
UNKNOWN_RARITY = 14.0  # of a word that no model knows: about that of the last word that one does
EVERYDAY_RARITY = 7.7  # the few hundred most common words of a language are below it

# `group` is a row of `Analyzer.centres`; row 0, all zeros, is for words in no class.
WORD = np.dtype([("key", "i8"), ("rarity", "f4"), ("group", "i4")])
# An entry of the lexicon: its word, and the languages that have it as a function word.
_ENTRY = np.dtype([("word", WORD), ("languages", "i8")])
# Counts of tokens, the hash of the first link, and whether it opens with a handle or in lower case.
SHAPE = np.dtype(
    [
        ("link", "i8"),
        *((name, "i2") for name in ("words", "repeats", "hashtags", "links", "reply", "lower_case")),
    ]
)

_bundled = cache(ClassModel.load)
# Or "we'll" and "don't" would be rare, unknown words.
_CONTRACTION = re.compile(r"'(?:ll|ve?|re?|d|m)$")
_FEW_WORDS = 6
_TICKER = 2  # flips the key of a cashtag that is also a word, such as $CAT
_TICKER_RARITY = 12.0  # a rarer word, such as "tsla", is the ticker itself
_REPOST = 638455649033483667  # hash_strings(["rt"])


class Features(NamedTuple):
    """Text i has `words[offsets[i]:offsets[i + 1]]`, which came from the tokens at `sources[...]`."""

    offsets: NDArray[np.int64]
    words: Structs
    shapes: Structs
    sources: NDArray[np.int32]
    tokens: Tokens


class Analyzer:
    """A tokenizer with class models. Use one for each thread; its engines can share it."""

    def __init__(self, models: Sequence[ClassModel]) -> None:
        self.models = models
        self.tokenizer = Tokenizer()
        self.centres = np.concatenate([np.zeros((1, DIMENSIONS), np.int8), *(m.centres for m in models)])
        self._lexicon = self.tokenizer.lexicon
        self._words = Growing(_ENTRY)  # one for each entry of the lexicon
        self._prepared = TextCache[tuple[bytes, bytes]](4_000_000)  # a text's words, and its shape

    @classmethod
    def load(cls, models: Sequence[str] = ("ru", "en")) -> "Analyzer":
        return cls([_bundled(name) if name in BUNDLED_NAMES else ClassModel.load(name) for name in models])

    def __call__(self, texts: Sequence[str]) -> Features:
        tokens = self.tokenizer(
            [body(text) if "\n" in text or len(text) > MOST_CHARACTERS else text for text in texts]
        )
        words = np.empty(len(tokens.words), WORD)
        shapes = np.zeros(len(texts), SHAPE)
        shapes["lower_case"] = np.strings.islower(np.array(texts, "U1"))
        known = self._look_up(tokens.lexicon)
        offsets, sources = _extract(
            tokens.offsets, tokens.kinds, tokens.words, tokens.hashes, known, words, shapes
        )
        return Features(offsets, words[: len(sources)], shapes, sources, tokens)

    def prepare(self, texts: Iterable[str]) -> None:
        """Analyse texts at once that several engines are about to ask for, a few at a time."""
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

    def _look_up(self, lexicon: Lexicon) -> Structs:
        if lexicon is not self._lexicon:
            self._lexicon, self._words = lexicon, Growing(_ENTRY)
        if len(self._words) < len(lexicon):
            entries, stems = lexicon.stems(len(self._words))
            keys = hash_strings([_expanded(stem) if "'" in stem else stem for stem in stems])
            rarities, groups = np.full(len(keys), UNKNOWN_RARITY), np.zeros(len(keys), np.int32)
            # No model lists numbers. The longer one is, the less likely two texts share it by chance.
            for at in compress(range(len(stems)), map(str.isdigit, stems)):
                rarities[at] = min(6 + 1.5 * len(stems[at]), UNKNOWN_RARITY)
            unknown, first_group = np.arange(len(keys)), 1
            for model in self.models:
                rows = model.rows(keys[unknown])
                found, unknown, rows = unknown[rows >= 0], unknown[rows < 0], rows[rows >= 0]
                rarities[found] = np.minimum(model.weights[rows], UNKNOWN_RARITY)
                groups[found] = (first_group + model.classes[rows]) * model.kept[rows]
                first_group += len(model.centres)
            self._words.grow(len(lexicon) - len(self._words))
            for field, values in (("key", keys), ("rarity", rarities), ("group", groups)):
                self._words.room["word"][field][entries] = values
            self._words.room["languages"][entries] = languages_of(keys)
        return self._words.room


def _expanded(stem: str) -> str:
    return "not" if stem.endswith("n't") else _CONTRACTION.sub("", stem)


@compiled
def _extract(
    token_offsets: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    entries: NDArray[np.int32],
    hashes: NDArray[np.int64],
    known: Structs,
    words: Structs,
    shapes: Structs,
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    offsets, sources = np.zeros(len(token_offsets), np.int64), np.empty(len(kinds), np.int32)
    count, languages = 0, np.empty(MOST_TERMS, np.int64)
    for text in range(len(shapes)):
        shape, first, skips_parts, seen = shapes[text], count, False, 0
        span = token_offsets[text], token_offsets[text + 1]
        for token in range(*span):
            entry, kind = known[entries[token]], kinds[token]
            if kind == HANDLE:
                shape.reply |= token == span[0]
            elif kind == LINK:
                shape.link = shape.link if shape.links else hashes[token]
                shape.links += 1
            elif (
                entry.word.key != _REPOST
                and count - first < MOST_TERMS
                and not (kind == PART and skips_parts)
            ):
                words[count], sources[count], languages[count - first] = entry.word, token, entry.languages
                word = words[count]
                if kind == CASHTAG and word.rarity < _TICKER_RARITY:
                    _set_apart(word, _TICKER, UNKNOWN_RARITY)
                    languages[count - first] = 0
                bit = 1 << (word.key >> 20 & 63)  # spares most words the search
                repeated = seen & bit != 0 and _holds(words, first, count, word.key)
                seen |= bit
                if kind != PART:
                    _count(shape, word, kind, repeated)
                if kind == HASHTAG:  # a model knows #YouTube as one word
                    skips_parts = word.rarity < UNKNOWN_RARITY or _says_enough(kinds, entries, known, span)
                count += not repeated
        foreign = foreign_languages(words, first, count, languages)
        if foreign:
            for at in range(first, count):
                if languages[at - first] & foreign:
                    _set_apart(words[at], FOREIGN, FUNCTION_RARITY)
        offsets[text + 1] = count
    return offsets, sources[:count]


@inner
def _says_enough(
    kinds: NDArray[np.uint8], entries: NDArray[np.int32], known: Structs, span: tuple[int, int]
) -> bool:
    """Whether a text tells its story without the words inside its hashtags, which would then only blur it."""
    telling = 0
    for token in range(*span):
        telling += kinds[token] == scan.WORD and known[entries[token]].word.rarity > EVERYDAY_RARITY
    return telling > _FEW_WORDS


@inner
def _set_apart(word: Struct, flip: int, rarity: float) -> None:
    word.key, word.rarity, word.group = word.key ^ flip, rarity, 0


@inner
def _holds(words: Structs, start: int, stop: int, key: int) -> bool:
    found = False
    for at in range(start, stop):
        found |= words[at].key == key
    return found


@inner
def _count(shape: Struct, word: Struct, kind: int, repeated: bool) -> None:
    shape.words += 1
    shape.repeats += repeated and word.rarity > EVERYDAY_RARITY
    shape.hashtags += kind == HASHTAG
