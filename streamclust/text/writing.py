"""How a post is written, whatever its words: its capitals, punctuation and verbs, and whom it answers."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.growing import Struct, Structs
from streamclust.text.cleaning import plain_text
from streamclust.text.scan import hash_codes

OPENING = 160  # characters of a post are read

KINDS = range(12)  # of characters, with punctuation from COMMA on
OTHER, SPACE, LOWER, UPPER, DIGIT, COMMA, STOP, COLON, QUESTION, EXCLAMATION, QUOTE, BRACKET = KINDS
WRITING = np.dtype(
    [
        ("addressee", "i8"),  # the hash of the handle that it opens with, or 0
        ("counts", "u1", len(KINDS)),  # of its characters, without those of handles and links
        ("first", "i1"),  # the kind of its first letter or digit: OTHER in a script without case
        ("verb", "?"),  # a word ends as a Russian or Ukrainian predicate does
        ("cyrillic", "?"),
        ("last", "i1"),  # the kind of its last character
        ("tag_first", "?"),
        ("tag_last", "?"),  # a hashtag, or an agent's initials such as ^JK
        ("is_read", "?"),
    ],
    align=True,
)

_PUNCTUATION = {
    COMMA: ",",
    STOP: ".…",
    COLON: ":;—–|",
    QUESTION: "?",
    EXCLAMATION: "!",
    QUOTE: '"«“„',
    BRACKET: "()",
}
# Verb endings that few nouns share. They help to find junk: a headline or a complaint has a verb, and text
# written for search engines has none.
_VERB_ENDINGS = """
    ил ыл ял ел сла сли шла шли ила или ило яла яли ала али ало вал чал зал дал щал жал мал сал тся лся ась
    ись ось ает яет еет ует юет жет дет ают яют уют ят дут гут нут тит чит сит вит лит нит рит шит пит щит жит
    ає яє ує ює ють аны ано ено ван зит
"""
_AT, _HASH, _CARET, _SLASH, _R, _T = map(ord, "@#^/RT")
_CYRILLIC_BLOCK, _BITS = 4, 8  # a Cyrillic code point is this number, then this many bits for the letter


def _kinds() -> NDArray[np.uint8]:
    characters = np.arange(0x2100, dtype=np.uint32).view("U1")
    kinds = np.zeros(len(characters), np.uint8)
    kinds[np.strings.isspace(characters)] = SPACE
    kinds[np.strings.islower(characters)] = LOWER
    kinds[np.strings.isupper(characters)] = UPPER
    kinds[np.strings.isdecimal(characters)] = DIGIT
    for kind, marks in _PUNCTUATION.items():
        kinds[list(map(ord, marks))] = kind
    return kinds


def _packed(ending: str) -> int:
    return int.from_bytes(bytes(ord(letter) & 0xFF for letter in ending))


_OPENING = np.dtype(f"U{OPENING}")
_KINDS = _kinds()
_ENDINGS = np.array([_packed(ending) for ending in _VERB_ENDINGS.split()], np.int32)


def read_writings(texts: Iterable[str], writings: Structs, places: NDArray[np.int64]) -> None:
    """Fill in the blank `WRITING` at each text's place."""
    cut = [plain_text(one[: 4 * OPENING]) if "&" in one or "<" in one else one for one in texts]
    _read_all(np.array(cut, _OPENING).view(np.uint32), writings, places)


@inner
def _read_all(codes: NDArray[np.uint32], writings: Structs, places: NDArray[np.int64]) -> None:
    for text, place in enumerate(places):
        _read(writings[place], codes[text * OPENING :])
        writings[place].is_read = True


@inner
def _read(writing: Struct, codes: NDArray[np.uint32]) -> None:
    """From `OPENING` code points, padded with zeros. A repost is read as its original."""
    start = slashes = 0
    piece = -2 if codes[0] == _R and codes[1] == _T and codes[3] == _AT else 0
    for at in range(OPENING + 1):
        code = codes[at] if at < OPENING else 0
        slashes += code == _SLASH
        if code and _kind(code) != SPACE:
            continue
        if at > start:
            if codes[start] == _AT and piece == 0:
                writing.addressee = hash_codes(codes, start, at - (_kind(codes[at - 1]) >= COMMA))
            elif codes[start] != _AT and piece >= 0 and slashes < 2:  # two make a link
                _count(writing, codes, start, at)
            piece += 1
        if not code:
            break
        start, slashes = at + 1, 0


@inner
def _kind(code: int) -> int:
    return int(_KINDS[code]) if code < len(_KINDS) else OTHER


@inner
def _count(writing: Struct, codes: NDArray[np.uint32], start: int, stop: int) -> None:
    """Take in what stands between two spaces."""
    writing.tag_first |= codes[start] == _HASH and writing.first == OTHER
    writing.tag_last, writing.last = codes[start] in (_HASH, _CARET), _kind(codes[stop - 1])
    ending = 0
    for at in range(start, stop):
        kind = _kind(codes[at])
        if kind == COMMA and at + 1 < stop and _kind(codes[at + 1]) == DIGIT:
            continue  # it is part of a number
        writing.counts[kind] += 1
        if writing.first == OTHER and LOWER <= kind <= DIGIT:
            writing.first = kind
        if codes[at] >> _BITS == _CYRILLIC_BLOCK:
            ending = ending << _BITS & 0xFFFFFF | codes[at] & 0xFF
    if ending and not writing.verb:
        verb = False
        for at in range(len(_ENDINGS)):
            verb |= (_ENDINGS[at] == ending) | (_ENDINGS[at] == ending & 0xFFFF)
        writing.cyrillic, writing.verb = True, verb
