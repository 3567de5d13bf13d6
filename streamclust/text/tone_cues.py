"""The compiled pass from tokens to the cues that a tone model weighs: words, pairs of neighbours and signs.

Stored tone models are tables of these cues' keys, so a change to a key needs a new format of model.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.growing import Structs
from streamclust.text.scan import CAPITAL, HANDLE, LINK, NUMBER, WORD, type_at

# An entry of the lexicon. `weights` are for positive and negative, and then for the same under a negation.
TONE_WORD = np.dtype(
    [("stem", "u4"), ("weights", "i2", (4,)), ("negates", "?"), ("reposts", "?"), ("met", "?")], align=True
)
STEM, FORM, BEGINNING, ENDING = range(4)  # a word's keys

_BEGINNING, _ENDING = 5, 3  # letters
_NEGATED = 3  # words after a negation, unless a clause ends first
_START, _END, _ALONE, _SHOUT = range(1, 5)  # these stand in a pair as a word or a sign would
_SPACE, _OPEN, _CLOSE, _COLON, _AT, _NINE, _YO, _YE = map(ord, " ():@9ёе")
_CLAUSE_ENDS = tuple(map(ord, ".,!?;:()…—\n"))
_APOSTROPHES = tuple(map(ord, "'’"))
_SKIN_TONES, _VARIATION, _CAPITAL_YO = 0x1F3FB, 0xFE0F, ord("Ё")

Spelled = tuple[NDArray[np.uint32], NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8]]


@inner
def _mixed(first: int, second: int) -> int:
    """A key of 32 bits for two others, in this order."""
    return ((first * 1099511628211 ^ second) * -7046029254386353131 >> 32) & 0xFFFFFFFF


@compiled
def meet_words(
    spelled: Spelled, types: NDArray[np.uint8], entries: NDArray[np.int32], words: Structs
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The entries that were not met before, and their keys. Only a word's `STEM` is left at 0.

    Case, apostrophes and a letter's repeats are ignored, so "Sooo" is "so". All numbers are one word, as are
    all handles and all links.
    """
    codes, starts, stops, kinds = spelled
    new, keys = np.empty(len(entries), np.int32), np.empty((len(entries), 4), np.int64)
    count = 0
    for token, entry in enumerate(entries):
        if words[entry].met:
            continue
        words[entry].met, new[count] = True, entry
        form = beginning = ending = last = letters = 0
        # By its digits, since the same entry may be a part of a hashtag.
        is_number = max(codes[starts[token]], codes[stops[token] - 1]) <= _NINE
        kind = kinds[token] if kinds[token] in (HANDLE, LINK) else NUMBER if is_number else WORD
        is_word = kind == WORD
        for at in range(starts[token], stops[token] if is_word else 0):
            code = codes[at] + 32 * (type_at(codes, at, types) == CAPITAL)
            code = _YE if codes[at] in (_YO, _CAPITAL_YO) else code
            if code != last and code not in _APOSTROPHES:
                form, last, letters = _mixed(form, code), code, letters + 1
                beginning = form if letters <= _BEGINNING else beginning
                ending = (ending << 16 ^ code) & ((1 << 16 * _ENDING) - 1)
        keys[count, STEM] = 0 if is_word else kind << 24
        keys[count, FORM] = _mixed(form, FORM)
        keys[count, BEGINNING] = _mixed(beginning * (letters >= _BEGINNING), BEGINNING)
        keys[count, ENDING] = _mixed(ending * (letters > _ENDING), ENDING)
        count += 1
    return new[:count], keys[:count]


@compiled
def find_cues(
    spelled: Spelled,
    types: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    ends: NDArray[np.int64],
    entries: NDArray[np.int32],
    words: Structs,
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.uint32], NDArray[np.int64]]:
    """Each word as twice its entry, plus 1 if it is negated, and where each text's begin; the same for pairs.

    A pair is the key of two neighbours, be they stems or signs, or of one sign alone.
    """
    codes, starts, stops, kinds = spelled
    said, said_offsets = np.empty(len(entries), np.int32), np.zeros(len(ends) + 1, np.int64)
    pairs, pair_offsets = np.empty(2 * len(codes), np.uint32), np.zeros(len(ends) + 1, np.int64)
    said_count = count = at = 0
    for text in range(len(ends)):
        first, stop = offsets[text], offsets[text + 1]
        if first + 1 < stop and words[entries[first]].reposts and kinds[first + 1] == HANDLE:
            first, at = first + 2, stops[first + 1] + (codes[stops[first + 1]] == _COLON)
        previous, before, negated, in_brackets, shouts = _START, 0, 0, False, False
        for token in range(first, stop + 1):
            until = starts[token] if token < stop else ends[text]
            for place in range(at, until):
                sign = codes[place]
                if sign == _SPACE:
                    continue
                negated *= sign not in _CLAUSE_ENDS
                # Brackets around words are no smiles or frowns.
                if sign == _OPEN and place + 1 == until and token < stop:
                    in_brackets = True
                elif sign == _CLOSE and in_brackets:
                    in_brackets = False
                elif not (sign == previous == before or _says_nothing(sign)):
                    pairs[count] = _mixed(previous, sign)
                    pairs[count + 1] = _mixed(_ALONE, sign)
                    previous, before, count = sign, previous, count + 1 + (sign != previous)
            if token < stop:
                word, at = words[entries[token]], max(at, stops[token])
                said[said_count], pairs[count] = (
                    2 * entries[token] + (negated > 0),
                    _mixed(previous, word.stem),
                )
                previous, said_count, count = word.stem, said_count + 1, count + 1
                negated = _NEGATED if word.negates else max(negated - 1, 0)
                is_long = (
                    (stops[token] - starts[token] > 3) & (kinds[token] != LINK) & (kinds[token] != HANDLE)
                )
                shouts |= is_long & (type_at(codes, stops[token] - 1, types) == CAPITAL)
        pairs[count], count = _mixed(previous, _END), count + 1
        if shouts:
            pairs[count], count = _mixed(_ALONE, _SHOUT), count + 1
        said_offsets[text + 1], pair_offsets[text + 1], at = said_count, count, ends[text] + 1
    return said[:said_count], said_offsets, pairs[:count], pair_offsets


@inner
def _says_nothing(sign: int) -> bool:
    return sign < _SPACE or sign in (_AT, _VARIATION, 0xA0, 0x200D) or _SKIN_TONES <= sign < _SKIN_TONES + 5


@compiled
def add_up(
    said: NDArray[np.int32],
    said_offsets: NDArray[np.int64],
    pairs: NDArray[np.uint32],
    pair_offsets: NDArray[np.int64],
    words: Structs,
    pair_weights: NDArray[np.int8],
) -> NDArray[np.float32]:
    """Each text's sums of weights for positive and for negative."""
    sums, mask = np.empty((len(said_offsets) - 1, 2), np.float32), np.uint32(len(pair_weights) - 1)
    for text in range(len(sums)):
        positive = negative = 0
        for at in range(said_offsets[text], said_offsets[text + 1]):
            word, column = words[said[at] >> 1], 2 * (said[at] & 1)
            positive, negative = positive + word.weights[column], negative + word.weights[column + 1]
        for at in range(pair_offsets[text], pair_offsets[text + 1]):
            slot = pairs[at] & mask
            positive, negative = positive + pair_weights[slot, 0], negative + pair_weights[slot, 1]
        sums[text, 0], sums[text, 1] = positive, negative
    return sums
