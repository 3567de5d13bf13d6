"""How a text is worded: whether it repeats another word for word, and which of its words are names."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner, prefetch
from streamclust.growing import Struct, Structs
from streamclust.text.scan import CAPITAL, HANDLE, HASHTAG, LINK, NUMBER, PART, WORD, type_at
from streamclust.text.vocabulary import EVERYDAY_RARITY

REPOST, VIA = 638455649033483667, 7559563662608457075  # hash_strings(["rt", "via"]); neither says anything

_OPENING = 6  # words
_GLUE = EVERYDAY_RARITY - 2  # the rarity below which a word is one like "in" or "for"
_MIX = 1099511628211
_SPACE, _COMMA, _COLON, _DOT, _ELLIPSIS, _DASH, _MINUS = map(ord, " ,:.…-−")
_FIRST_NOT_LATIN = 0x370

# The code points of a batch, and its tokens' starts, stops and kinds.
Spelled = tuple[NDArray[np.uint32], NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8]]


@inner
def read_wording(
    spelled: Spelled,
    types: NDArray[np.uint8],
    entries: NDArray[np.int32],
    known: Structs,
    span: tuple[int, int],
    shape: Struct,
) -> bool:
    """Fill in the shape's `wording`, `opening`, `cut` and `not_latin`. True if capitals mark its names."""
    codes, starts, stops, kinds = spelled
    value = count = capitals = not_latin = 0
    last, follows_glue = -1, True
    for token in range(*span):
        prefetch(known, entries[min(token + 24, len(entries) - 1)])
        entry, kind = known[entries[token]], kinds[token]
        if kind in (HANDLE, LINK, PART) or entry.stem in (REPOST, VIA):
            continue
        is_negative = kind == NUMBER and codes[starts[token] - 1] in (_DASH, _MINUS)
        value, count = (value ^ (entry.stem + is_negative)) * _MIX + (value >> 32), count + 1
        capitals += type_at(codes, starts[token], types) == CAPITAL
        not_latin += codes[starts[token]] >= _FIRST_NOT_LATIN
        # Closing hashtags are no part of it, unless one ends a sentence: "floods in #Alberta".
        if kind != HASHTAG or follows_glue:
            shape.wording, last = value, token
        if kind != HASHTAG or count > 1:
            follows_glue = (entry.word.rarity < _GLUE) | (follows_glue & (kind == HASHTAG))
        if count <= _OPENING:
            shape.opening = value
    if last >= 0:
        at = stops[last] + (codes[stops[last]] == _SPACE and stops[last] + 2 < len(codes))
        shape.cut = codes[at] == _ELLIPSIS or (codes[at] == _DOT and codes[at + 1] == _DOT)
    shape.not_latin = 3 * not_latin > count
    return 2 * capitals <= count


@inner
def is_name(
    spelled: Spelled,
    types: NDArray[np.uint8],
    token: int,
    first: int,
    word: Struct,
    previous: Struct,
    by_capitals: bool,
) -> bool:
    """Whether it names what a sentence is about. A source does not: "AFP: …", "… - CNN", "via BBC"."""
    codes, starts, stops, kinds = spelled
    # `&` and `|` stand for `and` and `or` here, because unpredictable branches would cost more than the work.
    is_capital, before = type_at(codes, starts[token], types) == CAPITAL, max(token - 1, first)
    if not ((is_capital | word.named) & (word.rarity >= EVERYDAY_RARITY)):
        return False
    is_tag = (kinds[token] == HASHTAG) & (kinds[before] == WORD) & (previous.word.rarity < _GLUE)
    may_be = ((kinds[token] == WORD) | is_tag) & (previous.stem != VIA)
    is_label = (codes[stops[token]] == _COLON) & (
        ~word.named | (type_at(codes, stops[token] - 1, types) == CAPITAL)
    )
    is_known_name = word.named | (is_capital & (word.group == 0) & ~is_tag)
    sign = codes[stops[before]]
    has_sign = (sign == _COMMA) | (sign == _COLON) | (sign == _DOT)
    end = stops[before] + has_sign
    follows = (end + 1 + is_tag == starts[token]) & (codes[end] == _SPACE) & (kinds[before] != LINK)
    opens = (token == first) | (kinds[before] == HANDLE) | follows & has_sign & (sign != _COMMA)
    by_place = is_known_name & (opens | follows) | is_capital & by_capitals & follows & ~opens
    return may_be & ~is_label & by_place
