"""Finding out whether a story's later messages have corrected a sentence, such as a death toll.

A sample of the messages, copies included, is compared with the sentence in order of time. Each gives its own
version of the sentence's numbers, names and negation. If another version has prevailed, its messages are the
correctors.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import Window
from streamclust.engine.view.summaries.hearing import NAME, NUMBER, RESTATED, SAME, SILENT, TERM, WORD, hear
from streamclust.engine.view.summaries.meanings import PLAIN, meanings_for
from streamclust.engine.view.term_table import TermTable, look_up
from streamclust.growing import Structs

_LATEST, _EARLIER = 16, 24  # messages that are compared; the earlier ones are an even sample
_OPENING = 10  # a message is read for this many terms more than the sentence has
# In a story with more messages than this, one message corrects a sentence only if it repeats most of it.
_TINY = 3
_CORRECTORS = 3


def correctors(
    window: Window, members: NDArray[np.int64], terms: NDArray[np.int32], spellings: list[str]
) -> list[int]:
    """The latest rows whose version has prevailed over this sentence's. `members` come oldest first."""
    if len(members) == 1:
        return []
    kinds = bytes([NAME if one[0].isupper() else NUMBER if one[0].isdigit() else WORD for one in spellings])
    arrays = (window.rows.room, window.entries.room, window.terms.room, window.vocabulary.keys)
    return _correctors(*arrays, meanings_for(window.analyzer), members, terms, kinds).tolist()


@compiled
def _correctors(
    rows: Structs,
    entries: Structs,
    terms: Structs,
    keys: NDArray[np.int64],
    meanings: TermTable,
    members: NDArray[np.int64],
    words: NDArray[np.int32],
    kinds: bytes,
) -> NDArray[np.int64]:
    witnesses = members[: _EARLIER + _LATEST].copy()
    if len(witnesses) < len(members):
        for at in range(len(witnesses)):
            spread = at * (len(members) - _LATEST) // _EARLIER
            witnesses[at] = members[spread if at < _EARLIER else at - len(witnesses)]
    room = np.zeros(2 * len(words) + _OPENING, TERM)
    said = room[: len(words)]
    for at, word in enumerate(words):
        said[at].meaning = PLAIN
        if word >= 0:
            said[at].key, said[at].rarity = keys[word], terms[word].rarity
            said[at].meaning = look_up(keys[word], meanings)
    # A line for each term's claim, and the last for the negation.
    versions = np.full((len(words) + 1, len(witnesses)), SILENT, np.int64)
    likeness = np.zeros(len(witnesses))
    for number, row in enumerate(witnesses):
        heard = room[len(words) :][: rows[row].stop - rows[row].start]
        for at in range(len(heard)):
            term = entries[rows[row].start + at].term
            heard[at].key, heard[at].rarity, heard[at].twin = keys[term], terms[term].rarity, -1
            heard[at].meaning = look_up(keys[term], meanings)
        likeness[number] = hear(said, kinds, heard, versions[:, number])
    found = np.zeros(len(witnesses), np.int64)
    for claim in range(len(words), -1, -1):
        count = said[claim].meaning if claim < len(said) else PLAIN
        holder = _prevailing(versions[claim], count)
        if holder != SILENT and holder != SAME and _is_firm(versions[claim], holder, count, likeness):
            taken = 0
            for number in range(len(witnesses) - 1, -1, -1):
                found[taken] = witnesses[number]
                taken += versions[claim, number] == holder
            return found[: min(taken, _CORRECTORS)]
    return found[:0]


@inner
def _is_firm(versions: NDArray[np.int64], holder: int, count: int, likeness: NDArray[np.float64]) -> bool:
    """Whether enough messages support the version that has prevailed.

    `count` is the number that the sentence gives, and is negative if the claim is not a number.
    """
    support, against, closest, was_said, is_downward = 0, 0, 0.0, False, False
    for at, version in enumerate(versions):
        was_said |= version == SAME
        # Count the higher numbers since the sentence was last confirmed. A toll may rise with each report, so
        # they need not agree.
        against = 0 if version == SAME else against + (0 <= count < version)
        if version == holder:
            support, closest, is_downward = support + 1, max(closest, likeness[at]), was_said
    # A lower count is mostly an older one. It corrects only a sentence that it follows and restates.
    if 0 <= holder < count:
        return is_downward and closest >= RESTATED
    return support > 1 or against > 2 or closest >= RESTATED or len(versions) <= _TINY


@inner
def _prevailing(versions: NDArray[np.int64], count: int) -> int:
    """The version that prevails.

    The first holds until others lead by a few messages, and then their commonest.

    Reposts of a report continue after its correction. So more messages are needed to bring back an earlier
    version or to lower a count, and repeats of a count do not outweigh a higher one.
    """
    holder = former = SILENT
    support = lead = since = 0
    is_rising = False
    for at, version in enumerate(versions):
        if version == holder:
            support, lead = support + (version != SILENT), max(lead - (not is_rising), 0)
        elif version != SILENT:
            held, given = count if holder == SAME else holder, count if version == SAME else version
            is_count = count >= 0 and held >= 0
            since, lead, is_rising = since if lead else at, lead + 1, is_count and given > held
            needed = max(min(support, 2 if support < 12 else 3), 2 * (is_count and not is_rising))
            if lead >= needed + 2 * (version == former and not is_rising):
                former = holder
                holder, support = _commonest(versions[since : at + 1], former)
                lead, is_rising = 0, False
    return holder


@inner
def _commonest(versions: NDArray[np.int64], but: int) -> tuple[int, int]:
    """The commonest version other than `but`, and its count. A tie goes to the latest."""
    best = most = 0
    for version in versions:
        count = 0
        for other in versions:
            count += other == version
        if count >= most and version != but and version != SILENT:
            best, most = version, count
    return best, most
