"""Comparing one message with a sentence: does it agree on each number, each name and the negation?"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.view.summaries.meanings import DEATH, DENIAL, FROM, INJURY, NOT, PLAIN, TOLL, TRUE
from streamclust.growing import Structs
from streamclust.text.vocabulary import UNKNOWN_RARITY

WORD, NAME, NUMBER = range(3)  # what a term is, by its first character
# A message's version of a claim is SILENT, SAME or OPPOSITE, or else the number or the key of the term that
# it has in the claim's place.
SILENT, SAME, OPPOSITE = -1, -2, -3
# A term of the sentence (`said`) or of the message (`heard`). `twin` is the position of the same term in the
# other, or -1.
TERM = np.dtype([("key", "i8"), ("rarity", "f4"), ("meaning", "i2"), ("twin", "i2")])

_ON_THE_SUBJECT, RESTATED = 0.45, 0.8  # shares of the sentence that a message must have
_FUNCTION_RARITY = 6.0  # words below it, such as "the" and "will", say nothing of a subject
_SCOPE = 3  # terms that a word may govern, as in "no plans to close" and "9 people were killed"


@inner
def hear(said: Structs, kinds: bytes, heard: Structs, versions: NDArray[np.int64]) -> float:
    """Fill in the message's version of each term, and last of the negation.

    Return the share of the sentence that the message repeats.
    """
    whole, shared, early = 0.0, 0.0, 0
    for place in range(len(said)):
        term = said[place]
        term.twin, has_synonyms = -1, term.meaning >= 0 or _is_casualty(term.meaning)
        for at in range(len(heard)):
            if heard[at].key == term.key or (has_synonyms and heard[at].meaning == term.meaning):
                term.twin, heard[at].twin = at, place
        whole, shared = whole + _substance(said, place), shared + _substance(said, place) * (term.twin >= 0)
        early += 0 <= term.twin < len(said) + 2
    if shared <= _ON_THE_SUBJECT * whole:
        return 0.0
    versions[-1] = _polarity(said, heard)
    for place in range(len(said)):
        if said[place].meaning >= 0:
            versions[place] = _count(said, heard, place)
        elif kinds[place] != WORD and said[place].twin >= 0:
            versions[place] = SAME
        # Another name is a correction only if the rest of the sentence is the same.
        elif kinds[place] != WORD and early >= 0.75 * (len(said) - 1):
            versions[place] = _substitute(said, kinds, heard, place)
            shared += _substance(said, place) * (versions[place] != SILENT)
    return shared / whole


@inner
def _substance(terms: Structs, at: int) -> float:
    return min(max(terms[at].rarity - _FUNCTION_RARITY, 0.0), 4.0) if NOT < terms[at].meaning < 0 else 0.0


@inner
def _is_casualty(meaning: int) -> bool:
    return INJURY <= meaning <= DEATH


@inner
def _polarity(said: Structs, heard: Structs) -> int:
    """Whether both negate the same thing. Only a negation of a shared word counts.

    So "no injuries" does not deny an accident.
    """
    is_negated, negations = _negates_a_twin(heard), 0
    if is_negated != _negates_a_twin(said):
        return OPPOSITE
    for at in range(len(said)):
        negations += said[at].meaning <= NOT
    return SAME if is_negated or not negations else SILENT


@inner
def _negates_a_twin(terms: Structs) -> bool:
    found = False
    for at in range(len(terms)):
        if terms[at].meaning <= NOT:
            is_denial, has_object = terms[at].meaning == DENIAL, False
            for near in range(at + 1, min(at + _SCOPE, len(terms))):
                is_denial |= terms[near].meaning == TRUE
                has_object |= _substance(terms, near) > 0
            # These may look back: "the bank denies it", "закрытия не будет".
            start = at - 2 * _SCOPE if is_denial else at if has_object else at - _SCOPE
            for near in range(max(start, 0), min(at + 1 + _SCOPE * (1 + is_denial), len(terms))):
                found |= terms[near].twin >= 0 and _substance(terms, near) > 0
    return found


@inner
def _count(said: Structs, heard: Structs, place: int) -> int:
    """The message's largest toll of the same kind, or else its count that stands by the same word."""
    kind, version = _counted(said, place), SILENT
    for at in range(len(heard) if kind != FROM else 0):
        if heard[at].meaning < 0 or _counted(heard, at) != kind:
            continue
        if kind != PLAIN:
            version = max(version, heard[at].meaning)
        elif heard[at].twin == place:
            return SAME
        for near in range(max(at - 2, 0), min(at + 3, len(heard)) if kind == PLAIN else 0):
            is_beside = heard[near].twin >= 0 and 0 < (heard[near].twin - place) * (near - at) <= 2
            if is_beside and heard[at].twin < 0 and _substance(heard, near):
                version = heard[at].meaning
    return SAME if version == said[place].meaning else version


@inner
def _counted(terms: Structs, at: int) -> int:
    """What a count is of: DEATH, INJURY or PLAIN. FROM if it is a former one, as in "up from 2"."""
    if at and terms[at - 1].meaning == FROM:
        return FROM
    nouns = 0
    for near in range(at + 1, min(at + 1 + _SCOPE, len(terms))):
        if terms[near].meaning >= 0 or nouns > 1:
            break
        if _is_casualty(terms[near].meaning):
            return terms[near].meaning
        nouns += _substance(terms, near) > 0
    kind = PLAIN
    for near in range(at - 1, -1, -1):
        meaning = terms[near].meaning
        if meaning >= 0 and not (near and terms[near - 1].meaning == FROM):
            break
        if kind == PLAIN and _is_casualty(meaning):
            kind = meaning
        # "Kills at least 9", or "the death toll of the fire has risen to 9".
        if kind != PLAIN and (at - near <= _SCOPE or TOLL in (meaning, terms[min(near + 1, at)].meaning)):
            return kind
    return PLAIN


@inner
def _substitute(said: Structs, kinds: bytes, heard: Structs, place: int) -> int:
    """The key of the new term that stands between the same neighbours, or SILENT.

    The following term may have changed too, as a surname does with a first name.
    """
    after = 1 + (place + 1 < len(said) and said[place + 1].twin < 0 and kinds[place + 1] != WORD)
    for at in range(len(heard)):
        if heard[at].twin < 0 and _substance(heard, at) + (heard[at].meaning >= 0) > 0:
            follows = at > 0 and heard[at - 1].twin == place - 1 if place else at == 0
            precedes = at + after < len(heard) and heard[at + after].twin == place + after
            is_figure = kinds[place] == NUMBER and precedes and heard[at].rarity >= UNKNOWN_RARITY
            if is_figure or (follows and (precedes or place + after == len(said))):
                return heard[at].key
    return SILENT
