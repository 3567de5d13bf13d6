"""The compiled scan that finds words, numbers, tags, handles and links in a batch of texts."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.text.folding import APOSTROPHES, is_invisible

# A hashtag of several words, such as #MapleBank, is followed by a PART for each.
WORD, NUMBER, HASHTAG, HANDLE, LINK, CASHTAG, PART = range(7)
LONGEST_WORD = 64  # characters; the rest of a longer run of letters is ignored
PART_BREAK = "\u2063"  # Unicode's invisible separator

# The types from _DIGIT to CAPITAL begin a word, and the last two only continue one.
_OTHER, _HASH, _AT, _DOLLAR, _APOSTROPHE, _SPACE, _DIGIT, _LETTER, CAPITAL, _MARK, _INVISIBLE = range(11)
_TABLED = 0x20000  # code points above this are rare ideographs and invisible tags
_COLON, _SLASH, _DOT, _COMMA, _UNDERSCORE, _DASH, _OPEN, _CLOSE = map(ord, ":/.,_-()")
_NEWLINE, _TAB, _PART_BREAK, _A, _M, _C, _FIRST_RUSSIAN = map(ord, f"\n\t{PART_BREAK}AMcА")
_NON_JOINER = 0x200C
_EMPTY_HASH = -3750763034362895579


def _character_types() -> NDArray[np.uint8]:
    characters = np.arange(_TABLED + 1, dtype=np.uint32).view("U1")
    types = np.zeros(len(characters), np.uint8)
    types[np.strings.isspace(characters)] = _SPACE
    types[np.strings.isdecimal(characters)] = _DIGIT
    types[np.strings.isalpha(characters)] = _LETTER
    types[0x24B6:0x24EA] = types[0x1F130:0x1F14A] = _LETTER  # in circles and squares
    types[np.strings.isupper(characters) & (types == _LETTER)] = CAPITAL
    for code in (*range(0x80, 0x2100), *range(0x3000, 0x3200), *range(0xFB00, 0x10000)):
        if is_invisible(chr(code)):
            types[code] = _INVISIBLE
        elif unicodedata.category(chr(code))[0] == "M":
            types[code] = _MARK
    types[_TABLED] = _INVISIBLE
    types[[0x2139, 0x24C2]] = _OTHER  # ℹ and Ⓜ are emoji
    for signs, sign_type in (("#＃", _HASH), ("@＠", _AT), ("$＄", _DOLLAR), (APOSTROPHES, _APOSTROPHE)):
        types[list(map(ord, signs))] = sign_type
    return types


CHARACTER_TYPES = _character_types()


@compiled
def scan(
    codes: NDArray[np.uint32], ends: NDArray[np.int64], types: NDArray[np.uint8]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8], NDArray[np.int64]]:
    """Return where each text's tokens begin, then each token's start, stop, kind and hash.

    `codes` holds the texts' code points. Text i is followed by a space, at `ends[i]`.
    """
    room = len(codes)
    offsets = np.zeros(len(ends) + 1, np.int64)
    starts, stops = np.empty(room, np.int32), np.empty(room, np.int32)
    kinds, hashes = np.empty(room, np.uint8), np.empty(room, np.int64)
    count = at = 0
    for text in range(len(ends)):
        while at < ends[text]:
            if not _DIGIT <= type_at(codes, at, types) <= CAPITAL:
                at += 1
                continue
            kind = _kind_by_sign(codes, at, types)
            stop, value = _letters_at(codes, at)
            end = stop
            if stop == at or stop > at + LONGEST_WORD or _may_go_on(codes, stop, types):
                end, kind = _token_at(codes, at, kind, types)
                stop = end if kind == LINK else min(end, at + LONGEST_WORD)
                while type_at(codes, stop - 1, types) == _INVISIBLE:
                    stop -= 1
                value = hash_codes(codes, at, stop)
            starts[count], stops[count], kinds[count] = at, stop, kind
            hashes[count] = value + (kind == HANDLE)
            count += 1
            if kind == HASHTAG and _end_of_part(codes, at, stop, types) < stop:
                while at < stop:
                    if _DIGIT <= type_at(codes, at, types) <= CAPITAL:
                        starts[count], stops[count] = at, _end_of_part(codes, at, stop, types)
                        kinds[count], hashes[count] = PART, hash_codes(codes, at, stops[count])
                        at = stops[count] - 1
                        count += 1
                    at += 1
            at = end
        offsets[text + 1] = count
    return offsets, starts[:count], stops[:count], kinds[:count], hashes[:count]


@inner
def type_at(codes: NDArray[np.uint32], at: int, types: NDArray[np.uint8]) -> int:
    return types[min(codes[np.uint64(at)], np.uint32(_TABLED))]  # unsigned, so Numba checks for no wrapping


@inner
def _letters_at(codes: NDArray[np.uint32], at: int) -> tuple[int, int]:
    """Where this run of English or of Russian letters stops, and its hash. Most tokens are no more than that.

    They are hashed in lower case, which spares the lexicon a fifth of its entries.
    """
    first, letters = (_FIRST_RUSSIAN, 32) if codes[np.uint64(at)] >= _FIRST_RUSSIAN else (_A, 26)
    value = _EMPTY_HASH
    while np.uint32(codes[np.uint64(at)] - first) & ~32 < letters:
        at, value = at + 1, _hash_step(value, ((codes[np.uint64(at)] - first) | 32) + first)
    return at, value


@inner
def _is_plain(lowest: int, highest: int) -> bool:
    """Whether a word is all ASCII or all Russian. In both, a capital is 32 below its small letter."""
    return highest < 128 or (lowest >= _FIRST_RUSSIAN and highest < _FIRST_RUSSIAN + 64)


@inner
def _may_go_on(codes: NDArray[np.uint32], at: int, types: NDArray[np.uint8]) -> bool:
    here = type_at(codes, at, types)
    return here != _SPACE and (
        here > _SPACE or codes[at] == _UNDERSCORE or type_at(codes, at + 1, types) != _SPACE
    )


@inner
def _kind_by_sign(codes: NDArray[np.uint32], start: int, types: NDArray[np.uint8]) -> int:
    at = start - 1
    while at >= 0 and type_at(codes, at, types) == _INVISIBLE:
        at -= 1
    sign = type_at(codes, at, types) if at >= 0 else _SPACE
    if sign == _HASH:
        return HASHTAG
    if sign not in (_AT, _DOLLAR) or (at > 0 and _DIGIT <= type_at(codes, at - 1, types) <= _MARK):
        return WORD
    return HANDLE if sign == _AT else WORD if type_at(codes, start, types) == _DIGIT else CASHTAG


@inner
def _token_at(codes: NDArray[np.uint32], start: int, kind: int, types: NDArray[np.uint8]) -> tuple[int, int]:
    stop, letters = start, 0
    while True:
        code, character = codes[stop], type_at(codes, stop, types)
        if character < _DIGIT:
            if character == _SPACE:
                break
            before, after = type_at(codes, stop - 1, types), type_at(codes, stop + 1, types)
            letter_follows = _LETTER <= after <= CAPITAL
            if code == _COLON and codes[stop + 1] == _SLASH and codes[stop + 2] == _SLASH:
                return _end_of_link(codes, stop, types), LINK
            if code == _DOT and letter_follows and kind == WORD and _path_follows(codes, stop, types):
                return _end_of_link(codes, stop, types), LINK
            in_number = code in (_DOT, _COMMA) and before == after == _DIGIT
            in_word = character == _APOSTROPHE and before >= _LETTER and letter_follows and kind == WORD
            if not (in_number or in_word or (code == _UNDERSCORE and kind != WORD)):
                break
        elif code == _NON_JOINER and kind == WORD and 0x600 <= codes[stop - 1] < 0x700:
            break  # Persian puts it before an ending, where others put a space
        letters += _LETTER <= character <= CAPITAL
        stop += 1
    return stop, NUMBER if letters == 0 and kind != HANDLE else kind


@inner
def _end_of_part(codes: NDArray[np.uint32], start: int, stop: int, types: NDArray[np.uint8]) -> int:
    """Split Maple|Bank, NYC|Marathon and Sochi|2014, but not iPhone, McDonalds, NGOs or G20."""
    before = type_at(codes, start, types)
    for at in range(start + 1, stop):
        if codes[at] in (_UNDERSCORE, _PART_BREAK):
            return at
        here = type_at(codes, at, types)
        if here == CAPITAL and before == _LETTER:
            if at > start + 1 and not (at == start + 2 and codes[start] == _M and codes[start + 1] == _C):
                return at
        elif here == CAPITAL:
            if at + 2 < stop and type_at(codes, at + 1, types) == type_at(codes, at + 2, types) == _LETTER:
                return at
        elif here == _DIGIT and before >= _LETTER and at > start + 2:
            return at
        before = here if here < _MARK else before
    return stop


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
    brackets = 0
    while type_at(codes, at, types) != _SPACE and (brackets or codes[at] != _CLOSE):
        brackets += int(codes[at] == _OPEN) - int(codes[at] == _CLOSE)
        at += 1
    return at


@compiled
def gather(
    codes: NDArray[np.uint32], starts: NDArray[np.int32], stops: NDArray[np.int32], types: NDArray[np.uint8]
) -> NDArray[np.uint32]:
    """These words, a line each. Those in plain letters get lower case, and others a tab on each side."""
    lines, count = np.empty(len(starts) * (LONGEST_WORD + 3), np.uint32), 0
    for word in range(len(starts)):
        lowest, highest = _TABLED, 0
        for at in range(starts[word], stops[word]):
            lowest, highest = min(lowest, codes[at]), max(highest, codes[at])
        plain = _is_plain(lowest, highest)
        lines[count] = _TAB
        count += not plain
        for at in range(starts[word], stops[word]):
            lines[count] = codes[at] + 32 * (plain & (type_at(codes, at, types) == CAPITAL))
            count += 1
        lines[count] = _TAB
        count += not plain
        lines[count] = _NEWLINE
        count += 1
    return lines[:count]


@inner
def hash_codes(codes: NDArray[np.uint32], start: int, stop: int) -> int:
    """64-bit FNV-1a over code points."""
    value = _EMPTY_HASH
    for at in range(start, stop):
        value = _hash_step(value, codes[np.uint64(at)])
    return value


@inner
def _hash_step(value: int, code: int) -> int:
    return (value ^ np.int64(code)) * 1099511628211  # type: ignore[return-value]


@compiled
def hash_spans(codes: NDArray[np.uint32], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    hashes = np.empty(len(ends), np.int64)
    start = 0
    for i in range(len(ends)):
        hashes[i] = hash_codes(codes, start, ends[i])
        start = ends[i] + 1
    return hashes
