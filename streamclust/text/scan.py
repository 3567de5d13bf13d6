"""The compiled scan that finds words, numbers, hashtags, handles and links in a batch of texts."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner

WORD, NUMBER, HASHTAG, HANDLE, LINK = range(5)
LONGEST_WORD = 64  # characters; the rest of a longer run of letters is ignored

_OTHER, _SPACE, _DIGIT, _LETTER, _MARK = range(5)
_TABLED = 0x20000  # code points above this are rare ideographs and tags
_HASH, _AT, _COLON, _SLASH, _DOT, _COMMA, _UNDERSCORE, _DASH, _CLOSE = map(ord, "#@:/.,_-)")
_APOSTROPHE, _CURLY_APOSTROPHE, _NEWLINE = map(ord, "'’\n")


def _character_types() -> NDArray[np.uint8]:
    characters = np.arange(_TABLED + 1, dtype=np.uint32).view("U1")
    types = np.zeros(len(characters), np.uint8)
    types[np.strings.isspace(characters)] = _SPACE
    types[np.strings.isdecimal(characters)] = _DIGIT
    types[np.strings.isalpha(characters)] = _LETTER
    # Accents and vowel signs continue a word, and so does the soft hyphen.
    types[[code for code in range(0x300, 0x1100) if unicodedata.category(chr(code))[0] == "M"]] = _MARK
    types[0xAD] = _MARK
    types[[0x2139, _TABLED]] = _OTHER  # ℹ is an emoji, though Unicode calls it a letter
    return types


CHARACTER_TYPES = _character_types()


@compiled
def scan(
    codes: NDArray[np.uint32], ends: NDArray[np.int64], types: NDArray[np.uint8]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8], NDArray[np.int64]]:
    """Return where each text's tokens begin, then each token's start, stop, kind and hash.

    `codes` holds the texts' code points. Text i is followed by a space, at `ends[i]`.
    """
    room = len(codes) // 2 + 1
    offsets = np.zeros(len(ends) + 1, np.int64)
    starts, stops = np.empty(room, np.int32), np.empty(room, np.int32)
    kinds, hashes = np.empty(room, np.uint8), np.empty(room, np.int64)
    count = at = 0
    for text in range(len(ends)):
        while at < ends[text]:
            if not _DIGIT <= types[min(codes[at], _TABLED)] <= _LETTER:
                at += 1
                continue
            stop, kind = _token_at(codes, at, types)
            starts[count], kinds[count] = at, kind
            stops[count] = stop if kind == LINK else min(stop, at + LONGEST_WORD)
            hashes[count] = hash_codes(codes, at, stops[count]) + (kind == HANDLE)
            count += 1
            at = stop
        offsets[text + 1] = count
    return offsets, starts[:count], stops[:count], kinds[:count], hashes[:count]


@inner
def _token_at(codes: NDArray[np.uint32], start: int, types: NDArray[np.uint8]) -> tuple[int, int]:
    sign = codes[start - 1]  # before the first text this wraps to the last one's closing space
    stands_alone = start < 2 or types[min(codes[start - 2], _TABLED)] < _DIGIT
    kind = WORD
    if sign == _HASH:
        kind = HASHTAG
    elif sign == _AT and stands_alone:
        kind = HANDLE
    stop, letters = start, 0
    while True:
        code = codes[stop]
        character = types[min(code, _TABLED)]
        if character < _DIGIT:
            if character == _SPACE:
                break
            before, after = types[min(codes[stop - 1], _TABLED)], types[min(codes[stop + 1], _TABLED)]
            if code == _COLON and codes[stop + 1] == _SLASH and codes[stop + 2] == _SLASH:
                return _end_of_link(codes, stop, types), LINK
            if code == _DOT and after == _LETTER and kind == WORD and _path_follows(codes, stop, types):
                return _end_of_link(codes, stop, types), LINK
            in_number = code in (_DOT, _COMMA) and before == after == _DIGIT
            in_word = code in (_APOSTROPHE, _CURLY_APOSTROPHE) and before == after == _LETTER and kind == WORD
            if not (in_number or in_word or (code == _UNDERSCORE and kind != WORD)):
                break
        letters += character == _LETTER
        stop += 1
    return stop, NUMBER if letters == 0 and kind != HANDLE else kind


@inner
def _path_follows(codes: NDArray[np.uint32], dot: int, types: NDArray[np.uint8]) -> bool:
    """Whether this dot is in a link without a scheme, such as `t.me/name`."""
    for at in range(dot, dot + LONGEST_WORD):
        code = codes[at]
        if code > 127 or not (types[code] >= _DIGIT or code in (_DOT, _DASH)):
            return bool(code == _SLASH and at > dot + 2)
    return False


@inner
def _end_of_link(codes: NDArray[np.uint32], at: int, types: NDArray[np.uint8]) -> int:
    while types[min(codes[at], _TABLED)] != _SPACE and codes[at] != _CLOSE:
        at += 1
    return at


@compiled
def gather(
    codes: NDArray[np.uint32], starts: NDArray[np.int32], stops: NDArray[np.int32]
) -> NDArray[np.uint32]:
    """These words, a line each."""
    lines, count = np.empty(len(starts) * (LONGEST_WORD + 1), np.uint32), 0
    for word in range(len(starts)):
        for at in range(starts[word], stops[word]):
            lines[count] = codes[at]
            count += 1
        lines[count] = _NEWLINE
        count += 1
    return lines[:count]


@inner
def hash_codes(codes: NDArray[np.uint32], start: int, stop: int) -> int:
    """64-bit FNV-1a over code points."""
    value = -3750763034362895579
    for at in range(start, stop):
        value = (value ^ np.int64(codes[at])) * 1099511628211  # type: ignore[assignment]
    return value


@compiled
def hash_spans(codes: NDArray[np.uint32], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    hashes = np.empty(len(ends), np.int64)
    start = 0
    for i in range(len(ends)):
        hashes[i] = hash_codes(codes, start, ends[i])
        start = ends[i] + 1
    return hashes
