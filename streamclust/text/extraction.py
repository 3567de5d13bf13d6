"""The compiled pass from a batch's tokens to each text's distinct words and its outward shape."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.growing import Struct, Structs
from streamclust.text import scan
from streamclust.text.function_words import FOREIGN, FUNCTION_RARITY, foreign_languages
from streamclust.text.scan import CASHTAG, CHARACTER_TYPES, HANDLE, HASHTAG, LINK, PART
from streamclust.text.tokens import Tokens
from streamclust.text.vocabulary import EVERYDAY_RARITY, UNKNOWN_RARITY, WORD
from streamclust.text.wording import REPOST, VIA, Spelled, is_name, read_wording

MOST_TERMS = 40  # for each text: a long post says what it is about in its first lines

# An entry of the lexicon: its word, its stem's rarity and key, and the languages that list it as a stop word.
SPELLING = np.dtype([("word", WORD), ("rarity", "f4"), ("stem", "i8"), ("languages", "i8")], align=True)
# Counts of tokens, the hash of the first link, and whether it opens with a handle.
# `wording` and `opening` are hashes of its stems in order: all of them, and the first few.
SHAPE = np.dtype(
    [
        *((name, "i8") for name in ("link", "wording", "opening")),
        *((name, "i2") for name in ("words", "repeats", "hashtags", "links", "reply")),
        ("cut", "?"),  # it ends in an ellipsis
        ("not_latin", "?"),
        ("tone", "i1"),  # the tone model's verdict
    ]
)

_FEW_WORDS = 6
_TICKER = 2  # flips the key of a cashtag that is also a word, such as $CAT
_TICKER_RARITY = 12.0  # a rarer word, such as "tsla", is the ticker itself


def extract(tokens: Tokens, known: Structs) -> tuple[NDArray[np.int64], Structs, Structs, NDArray[np.int32]]:
    """The four arrays of `Features`. `known` has a `SPELLING` for each entry of the tokens' lexicon."""
    offsets, shapes = np.zeros_like(tokens.offsets), np.zeros(len(tokens.offsets) - 1, SHAPE)
    words, sources = np.empty(len(tokens.words), WORD), np.empty(len(tokens.words), np.int32)
    spelled = (tokens.codes, tokens.starts, tokens.stops, tokens.kinds)
    batch = (tokens.offsets, spelled, CHARACTER_TYPES, tokens.words, tokens.hashes, known)
    count = _extract(*batch, offsets, words, shapes, sources, np.empty(MOST_TERMS, np.int64))
    return offsets, words[:count], shapes, sources[:count]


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
    """Fill in the four arrays, and count the words. `languages` is room to work in."""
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
                previous = known[entries[max(token - 1, span[0])]]
                word.named = is_name(spelled, types, token, span[0], word, previous, by_capitals)
                if kind == CASHTAG and word.rarity < _TICKER_RARITY:
                    _set_apart(word, _TICKER, UNKNOWN_RARITY)
                    languages[count - first] = 0
                # A Bloom filter spares most searches.
                bits = 1 << (word.key >> 20 & 63) | 1 << (word.key >> 30 & 63)
                repeated = seen & bits == bits and _holds(words, first, count, word.key)
                seen |= bits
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
