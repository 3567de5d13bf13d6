"""The compiled pass from tokens to the cues that a tone model weighs: words, pairs of neighbours and signs.

Stored tone models are tables of these cues' keys, so a change to a key needs a new format of model.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner, prefetch
from streamclust.growing import Structs
from streamclust.text.scan import CAPITAL, HANDLE, LINK, NUMBER, WORD, type_at
from streamclust.text.wording import REPOST, Spelled

# An entry of the lexicon. `weights` are for positive and negative, and then for the same under a negation.
TONE_WORD = np.dtype([("stem", "u4"), ("weights", "i2", (4,)), ("negates", "?"), ("met", "?")], align=True)
TONE_KEY = np.dtype([("weights", "i1", (4,)), ("negates", "?")])  # what a model knows of one key
STEM, FORM, BEGINNING, ENDING = range(4)  # a word's keys

_BEGINNING, _ENDING = 5, 3  # letters
_NEGATED = 3  # words after a negation, unless a clause ends first
_START, _END, _ALONE, _SHOUT = range(1, 5)  # these stand in a pair as a word or a sign would
_SPACE, _OPEN, _CLOSE, _COLON, _NINE, _APOSTROPHE, _CURLY_APOSTROPHE = map(ord, " ():9'’")
_YO, _CAPITAL_YO, _YE = map(ord, "ёЁе")
_CLAUSE_ENDS = tuple(map(ord, ".,!?;:()…—\n"))
_UNSEEN = tuple(map(ord, "@\xa0\u200d\ufe0f"))  # a handle is a word already, and the rest show nothing
_SKIN_TONES = 0x1F3FB
_AHEAD = np.uint64(32)  # pairs


def stem_keys(stems: NDArray[np.int64]) -> NDArray[np.int64]:
    """The 32 bits by which a tone model knows each of these hashes of stems."""
    return (stems ^ stems >> 32) & 0xFFFFFFFF


_REPOST = int(stem_keys(np.array([REPOST]))[0])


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
    new, count = np.empty(len(entries), np.int32), 0
    for token in range(len(entries)):  # with no branch, which the processor would often guess wrong
        word, new[count] = words[np.uint32(entries[token])], token
        count, word.met = count + (not word.met), True
    keys = np.empty((count, 4), np.int64)
    for row, token in enumerate(new[:count]):
        # By its digits, since the same entry may be a part of a hashtag.
        is_number = max(codes[starts[token]], codes[stops[token] - 1]) <= _NINE
        kind = kinds[token] if kinds[token] in (HANDLE, LINK) else NUMBER if is_number else WORD
        form = beginning = ending = last = letters = 0
        for at in range(np.uint32(starts[token]), np.uint32(stops[token] * (kind == WORD))):
            code = codes[at] + 32 * (type_at(codes, at, types) == CAPITAL)
            code = _YE if (codes[at] == _YO) | (codes[at] == _CAPITAL_YO) else code
            if (code != last) & (code != _APOSTROPHE) & (code != _CURLY_APOSTROPHE):
                form, last, letters = _mixed(form, code), code, letters + 1
                beginning = form if letters <= _BEGINNING else beginning
                ending = (ending << 16 ^ code) & ((1 << 16 * _ENDING) - 1)
        new[row], keys[row, STEM] = entries[token], (kind != WORD) * kind << 24
        keys[row, FORM] = _mixed(form, FORM)
        keys[row, BEGINNING] = _mixed(beginning * (letters >= _BEGINNING), BEGINNING)
        keys[row, ENDING] = _mixed(ending * (letters > _ENDING), ENDING)
    return new[:count], keys


@inner
def weigh_words(
    entries: NDArray[np.int32],
    keys: NDArray[np.int64],
    rows: NDArray[np.int32],
    table: Structs,
    words: Structs,
) -> None:
    """Fill in these entries. Each of their keys has a row of the model's `table`."""
    for at in range(len(entries)):
        word = words[np.uint32(entries[at])]
        stem, form = table[rows[at, STEM]], table[rows[at, FORM]]
        beginning, ending = table[rows[at, BEGINNING]], table[rows[at, ENDING]]
        word.stem, word.negates = keys[at, STEM], form.negates
        for column in range(4):
            word.weights[column] = (
                stem.weights[column]
                + form.weights[column]
                + beginning.weights[column]
                + ending.weights[column]
            )


@compiled
def find_cues(
    spelled: Spelled,
    types: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    ends: NDArray[np.int64],
    entries: NDArray[np.int32],
    words: Structs,
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.uint32], NDArray[np.int64]]:
    """Each word as twice its entry, plus 1 if it is negated, and where each text's begin; the same for pairs.

    A pair is the key of two neighbours, be they stems or signs, or of one sign alone.
    """
    codes, starts, stops, kinds = spelled
    said, said_offsets = np.empty(len(entries), np.uint32), np.zeros(len(ends) + 1, np.int64)
    pairs, pair_offsets = np.empty(2 * len(codes), np.uint32), np.zeros(len(ends) + 1, np.int64)
    said_count = count = at = 0
    for text in range(len(ends)):
        first, stop = offsets[text], offsets[text + 1]
        # A repost has the tone of its original.
        if first + 1 < stop and words[entries[first]].stem == _REPOST and kinds[first + 1] == HANDLE:
            first, at = first + 2, stops[first + 1] + (codes[stops[first + 1]] == _COLON)
        previous, before, negated, in_brackets, shouts = _START, 0, 0, False, False
        for number in range(first, stop + 1):
            token = np.uint64(number)  # unsigned, so that Numba checks for no wrapping
            until = starts[token] if number < stop else ends[text]
            at += codes[np.uint64(min(at, until))] == _SPACE  # which is all that stands between most words
            for place in range(at, until):
                sign = codes[np.uint64(place)]
                if sign == _SPACE:
                    continue
                negated *= sign not in _CLAUSE_ENDS
                # Brackets around words are no smiles or frowns.
                if sign == _OPEN != previous and number < stop and codes[place + 1] not in (_SPACE, _OPEN):
                    in_brackets = True
                elif sign == _CLOSE and in_brackets:
                    in_brackets = False
                elif not (sign == previous == before or _says_nothing(sign)):
                    pairs[count], pairs[count + 1] = _mixed(previous, sign), _mixed(_ALONE, sign)
                    previous, before, count = sign, previous, count + 1 + (sign != previous)
            if number < stop:
                entry, end, kind = np.uint32(entries[token]), stops[token], kinds[token]
                word, at = words[entry], max(at, end)
                said[np.uint64(said_count)] = 2 * entry + (negated > 0)
                pairs[np.uint64(count)] = _mixed(previous, word.stem)
                previous, said_count, count = word.stem, said_count + 1, count + 1
                negated = _NEGATED if word.negates else max(negated - 1, 0)
                is_long = (end - until > 3) & (kind != LINK) & (kind != HANDLE)
                shouts |= is_long & (type_at(codes, end - 1, types) == CAPITAL)
        pairs[count], count = _mixed(previous, _END), count + 1
        if shouts:
            pairs[count], count = _mixed(_ALONE, _SHOUT), count + 1
        said_offsets[text + 1], pair_offsets[text + 1], at = said_count, count, ends[text] + 1
    return said[:said_count], said_offsets, pairs[:count], pair_offsets


@inner
def _says_nothing(sign: int) -> bool:
    return sign < _SPACE or sign in _UNSEEN or _SKIN_TONES <= sign < _SKIN_TONES + 5


@compiled
def add_up(
    said: NDArray[np.uint32],
    said_offsets: NDArray[np.int64],
    pairs: NDArray[np.uint32],
    pair_offsets: NDArray[np.int64],
    words: Structs,
    pair_weights: NDArray[np.int8],
) -> NDArray[np.float32]:
    """Each text's sums of weights for positive and for negative."""
    sums, mask = np.empty((len(said_offsets) - 1, 2), np.float32), np.uint32(len(pair_weights) - 1)
    flat, last_pair = pair_weights.reshape(-1), np.uint64(len(pairs) - 1)
    for text in range(len(sums)):
        positive = negative = 0
        for at in range(np.uint64(said_offsets[text]), np.uint64(said_offsets[text + 1])):
            weights, column = words[np.uint32(said[at] >> 1)].weights, np.uint32(2 * (said[at] & 1))
            positive, negative = positive + weights[column], negative + weights[np.uint32(column + 1)]
        for at in range(np.uint64(pair_offsets[text]), np.uint64(pair_offsets[text + 1])):
            prefetch(flat, 2 * (pairs[min(at + _AHEAD, last_pair)] & mask))
            slot = pairs[at] & mask
            positive, negative = positive + pair_weights[slot, 0], negative + pair_weights[slot, 1]
        sums[text, 0], sums[text, 1] = positive, negative
    return sums
