"""The terms that negate, count or name a toll, in a table that compiled code can read."""

from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from streamclust.engine.view.term_table import ABSENT, TermTable, term_table
from streamclust.text.analyzer import Analyzer
from streamclust.text.function_words import FOREIGN
from streamclust.text.negation import DENIALS, NEGATIONS
from streamclust.text.vocabulary import Vocabulary

# The meanings of terms. That of a count is its own value, and any term that is not in the table is PLAIN.
PLAIN, TRUE, FROM, TOLL, DEATH, INJURY, NOT, DENIAL = range(ABSENT, ABSENT - 8, -1)

_LARGEST_COUNT = 1899  # above it come the years
_NUMERALS = (  # each line counts up from 2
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

_KNOWN = WeakKeyDictionary[Vocabulary, TermTable]()


def meanings_for(analyzer: Analyzer) -> TermTable:
    """The table for this analyzer. It depends only on the class models, so it is cached by them."""
    if analyzer.vocabulary not in _KNOWN:
        _KNOWN[analyzer.vocabulary] = _tabled(analyzer)
    return _KNOWN[analyzer.vocabulary]


def _tabled(analyzer: Analyzer) -> TermTable:
    words = {str(count): count for count in range(_LARGEST_COUNT + 1)}
    words |= {word: count for line in _NUMERALS for count, word in enumerate(line.split(), 2)}
    words |= {word: DENIAL if word in DENIALS else NOT for word in sorted(NEGATIONS)}
    words |= {word: meaning for meaning, line in _WORDS.items() for word in line.split()}
    offsets, found, *_ = analyzer(list(words))
    starts, is_one_term = offsets[:-1], np.diff(offsets) == 1
    terms = zip(
        found["key"][starts[is_one_term]].tolist(), compress(words.values(), is_one_term), strict=True
    )
    return term_table(
        (key, meaning)
        for term, meaning in terms
        for key in ((term, term ^ FOREIGN) if meaning == NOT else (term,))
    )
