"""Texts to features: each text's distinct stems with their classes and weights, and its outward shape."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.growing import Growing, Struct, Structs
from streamclust.quoting import split_quote
from streamclust.text import scan
from streamclust.text.classes import BUNDLED_NAMES, ClassModel
from streamclust.text.cleaning import MOST_CHARACTERS, body
from streamclust.text.function_words import FOREIGN, FUNCTION_RARITY, foreign_languages, languages_of
from streamclust.text.scan import CASHTAG, CHARACTER_TYPES, HANDLE, HASHTAG, LINK, PART
from streamclust.text.text_cache import TextCache
from streamclust.text.tokens import Lexicon, Tokenizer, Tokens, hash_strings, stem
from streamclust.text.vocabulary import EVERYDAY_RARITY, UNKNOWN_RARITY, WORD, Vocabulary
from streamclust.text.wording import REPOST, VIA, Spelled, is_name, read_wording

MOST_TERMS = 40  # for each text: a long post says what it is about in its first lines

# An entry of the lexicon: its word, its stem's key and rarity, and the languages in which it is a function word.
_ENTRY = np.dtype([("word", WORD), ("rarity", "f4"), ("stem", "i8"), ("languages", "i8")], align=True)
# Counts of tokens, the hash of the first link, and whether it opens with a handle or in lower case.
# `wording` and `opening` are hashes of its stems in order: all of them, and the first few.
SHAPE = np.dtype(
    [
        *((name, "i8") for name in ("link", "wording", "opening")),
        *((name, "i2") for name in ("words", "repeats", "hashtags", "links", "reply", "lower_case")),
        ("cut", "?"),  # it ends in an ellipsis
        ("not_latin", "?"),
    ]
)

_bundled, _vocabulary = cache(ClassModel.load), lru_cache(maxsize=2)(Vocabulary)
# Or "we'll" and "don't" would be rare, unknown words.
_CONTRACTION = re.compile(r"'(?:ll|ve?|re?|d|m)$")
_FEW_WORDS = 6
_TICKER = 2  # flips the key of a cashtag that is also a word, such as $CAT
_TICKER_RARITY = 12.0  # a rarer word, such as "tsla", is the ticker itself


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
        self.vocabulary = _vocabulary(tuple(models))
        self._lexicon = self.tokenizer.lexicon
        self._words = Growing(_ENTRY)  # one for each entry of the lexicon
        self._prepared = TextCache[tuple[bytes, bytes]](4_000_000)  # a text's words, and its shape

    @classmethod
    def load(cls, models: Sequence[str] = ("ru", "en")) -> "Analyzer":
        return cls([_bundled(name) if name in BUNDLED_NAMES else ClassModel.load(name) for name in models])

    def __call__(self, texts: Sequence[str]) -> Features:
        multiline = [at for at, text in enumerate(texts) if "\n" in text or len(text) > MOST_CHARACTERS]
        bodies = list(texts)
        for at in multiline:
            bodies[at] = body(texts[at])
        tokens = self.tokenizer(bodies)
        words = np.empty(len(tokens.words), WORD)
        shapes = np.zeros(len(texts), SHAPE)
        shapes["lower_case"] = np.strings.islower(np.array(texts, "U1"))
        known = self._look_up(tokens.lexicon)
        spelled = (tokens.codes, tokens.starts, tokens.stops, tokens.kinds)
        offsets, sources = np.zeros(len(texts) + 1, np.int64), np.empty(len(words), np.int32)
        batch = (tokens.offsets, spelled, CHARACTER_TYPES, tokens.words, tokens.hashes, known)
        count = _extract(*batch, offsets, words, shapes, sources, np.empty(MOST_TERMS, np.int64))
        for at in multiline:
            if (parts := split_quote(texts[at]))[1]:  # two comments on one post are two texts
                comment = hash_strings([" ".join(word for word in parts[0].split() if "://" not in word)])
                for field in ("wording", "opening"):
                    shapes[field][at] ^= comment[0]
        return Features(offsets, words[:count], shapes, sources[:count], tokens)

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
            entries, forms = lexicon.words(len(self._words))
            keys = hash_strings([_expanded(root) if "'" in root else root for root in stem(forms)])
            new = np.empty(len(keys), _ENTRY)
            (new["word"], new["rarity"]), new["stem"] = self.vocabulary.look_up(keys, forms), keys
            new["languages"] = languages_of(keys)
            self._words.grow(len(lexicon) - len(self._words))
            self._words.room.put(entries, new)
        return self._words.room


def _expanded(root: str) -> str:
    return "not" if root.endswith("n't") else _CONTRACTION.sub("", root)


@inner
def _extract(
    token_offsets: NDArray[np.int64],
    spelled: Spelled,
    types: NDArray[np.uint8],
    entries: NDArray[np.int32],
    hashes: NDArray[np.int64],
    known: Structs,
    offsets: NDArray[np.int64],
    words: Structs,
    shapes: Structs,
    sources: NDArray[np.int32],
    languages: NDArray[np.int64],
) -> int:
    """Fill in the four arrays of `Features`, and count the words. `languages` is room to work in."""
    kinds, count = spelled[3], 0
    for text in range(len(shapes)):
        shape, first, skips_parts, seen, rarity = shapes[text], count, False, 0, 0.0
        span = token_offsets[text], token_offsets[text + 1]
        by_capitals = read_wording(spelled, types, entries, known, span, shape)
        for token in range(*span):
            entry, kind = known[entries[token]], kinds[token]
            if kind == HANDLE:
                shape.reply |= token == span[0]
            elif kind == LINK:
                shape.link = shape.link if shape.links else hashes[token]
                shape.links += 1
            elif (
                entry.stem not in (REPOST, VIA)
                and count - first < MOST_TERMS
                and not (kind == PART and skips_parts)
            ):
                words[count], sources[count], languages[count - first] = entry.word, token, entry.languages
                word = words[count]
                word.named = is_name(spelled, types, token, span[0], word, by_capitals) and (
                    token == span[0] or known[entries[token - 1]].stem != VIA
                )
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
                count, rarity = count + (not repeated), rarity + entry.rarity * (not repeated)
        foreign = foreign_languages(languages, count - first, rarity)
        if foreign:
            for at in range(first, count):
                if languages[at - first] & foreign:
                    _set_apart(words[at], FOREIGN, FUNCTION_RARITY)
        offsets[text + 1] = count
    return count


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
