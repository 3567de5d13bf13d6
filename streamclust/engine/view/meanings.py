"""The terms that negate, count or name a toll, in a table that compiled code can read."""

from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.text.analyzer import Analyzer
from streamclust.text.function_words import FOREIGN
from streamclust.text.negation import DENIALS, NEGATIONS
from streamclust.text.vocabulary import Vocabulary

PLAIN, TRUE, FROM, TOLL, DEATH, INJURY, NOT, DENIAL = range(-1, -9, -1)  # that of a count is its value

_LARGEST_COUNT = 1899  # above it come the years
_NUMERALS = (  # each from 2
    "two three four five six seven eight nine ten eleven twelve",
    "два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать",
    "двое трое четверо пятеро шестеро семеро",
    "двух трех четырех",
)
_WORDS = {
    TRUE: "true correct accurate правда соответствует",  # "not true" is a denial
    FROM: "from с",
    TOLL: "toll number число количество cifra número bilancio",
    DEATH: "dead death die dies died kill fatalities погиб погибли погибших жертв умер скончались "
    "muertos fallecidos mortos morti vittime morts tote",
    INJURY: "injured injuries hurt wounded пострадал пострадали пострадавших ранены раненых "
    "heridos feridos feriti blessés verletzte",
}
_ROOM = 1 << 14


class Meanings(NamedTuple):
    """An open hash table of terms' keys."""

    keys: NDArray[np.int64]
    values: NDArray[np.int16]


_KNOWN = WeakKeyDictionary[Vocabulary, Meanings]()


def meanings_for(analyzer: Analyzer) -> Meanings:
    """They follow from its models alone."""
    return _KNOWN.get(analyzer.vocabulary) or _KNOWN.setdefault(analyzer.vocabulary, _tabled(analyzer))


def _tabled(analyzer: Analyzer) -> Meanings:
    words = {str(count): count for count in range(_LARGEST_COUNT + 1)}
    words |= {word: count for line in _NUMERALS for count, word in enumerate(line.split(), 2)}
    words |= {word: DENIAL if word in DENIALS else NOT for word in sorted(NEGATIONS)}
    words |= {word: meaning for meaning, line in _WORDS.items() for word in line.split()}
    offsets, found, *_ = analyzer(list(words))
    starts, is_one_term = offsets[:-1], np.diff(offsets) == 1
    terms = zip(
        found["key"][starts[is_one_term]].tolist(), compress(words.values(), is_one_term), strict=True
    )
    keys, values = [0] * _ROOM, [PLAIN] * _ROOM
    for term, meaning in terms:
        for key in (term, term ^ FOREIGN) if meaning == NOT else (term,):
            slot = key % _ROOM
            while keys[slot] not in (0, key):
                slot = (slot + 1) % _ROOM
            keys[slot], values[slot] = key, meaning
    return Meanings(np.array(keys, np.int64), np.array(values, np.int16))


@inner
def meaning_of(key: int, keys: NDArray[np.int64], values: NDArray[np.int16]) -> int:
    slot = key % _ROOM
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) % _ROOM
    return values[slot]
