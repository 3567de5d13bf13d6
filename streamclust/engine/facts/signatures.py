"""Signatures: the same several words in texts that are about different things.

A channel's "Subscribe to…", a legal notice or the labels of a review form would otherwise make one story of
all the short posts that have them.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.rows import MIX
from streamclust.growing import Struct, Structs
from streamclust.numbering import Numbering
from streamclust.text.vocabulary import EVERYDAY_RARITY

# Only uncommon terms count towards these.
_SHORTEST = 4  # terms in a signature
_FEWEST_TEXTS = 5  # in a group that may have one
_NEARLY_ALL = 0.8  # of the group's texts have each of its terms
# The key words of an event are no signature, since other texts have them too.
_FEWEST_PECULIAR, _PECULIAR = 2, 0.6  # so many of its terms have this share of their uses in the group
# Neither is a headline that people pass on with a remark, or with the same first lines.
FEWEST_OWN = 4  # other terms, in the average text
_MOST_ALIKE = 0.3  # of the uses of those are of terms that a third of the group has
_LEAST_WEIGHT = 0.05  # the share of its weight that is left to a term of a signature
_KEYS = 3  # by which each text is grouped


def discount_signatures(rows: Structs, entries: Structs, terms: Structs) -> NDArray[np.int64]:
    """Lower the weights of the terms in these texts' signatures. Return the rows that have one."""
    keys = _keys(rows, entries, terms, bool(np.count_nonzero(terms["floor"]) >= _SHORTEST))
    groups = Numbering(len(keys)).add(keys)[0]
    grouped = np.flatnonzero((np.bincount(groups)[groups] >= _FEWEST_TEXTS) & (keys != 0))
    grouped = grouped[groups[grouped].argsort(kind="stable")]
    uses, is_signed = judge_groups(rows, entries, terms, grouped // _KEYS, groups[grouped])
    _discount(rows, entries, terms, uses, signed := np.flatnonzero(is_signed))
    return signed


@compiled
def _keys(rows: Structs, entries: Structs, terms: Structs, has_chorus: bool) -> NDArray[np.int64]:
    """Texts are grouped by their first terms, by their last, and by having many that fill the stream.

    A key of 0 is in no group.
    """
    keys = np.zeros(_KEYS * len(rows), np.int64)
    for at, row in enumerate(rows):
        if row.original == at:
            keys[_KEYS * at], keys[_KEYS * at + 1] = edges_of(row, entries, terms)
            filling = 0
            for entry in entries[row.start : row.stop if has_chorus else 0]:
                filling += terms[entry.term].floor > 0
            keys[_KEYS * at + 2] = filling >= _SHORTEST
    return keys


@inner
def edges_of(row: Struct, entries: Structs, terms: Structs) -> tuple[int, int]:
    """A hash of a text's first terms and one of its last, or zeros if it is short."""
    first = _edge(entries, terms, row.start, row.stop, 1)
    return first, _edge(entries, terms, row.stop - 1, row.start - 1, -1)


@inner
def _edge(entries: Structs, terms: Structs, start: int, stop: int, step: int) -> int:
    value, count = step, 0
    for at in range(start, stop, step):
        if terms[entries[at].term].rarity > EVERYDAY_RARITY:
            value, count = (value + entries[at].term) * MIX + 1, count + 1
            if count == _SHORTEST:
                return value
    return 0


@compiled
def judge_groups(
    rows: Structs, entries: Structs, terms: Structs, texts: NDArray[np.int64], groups: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """How often each term is used in a signature, and which rows have one. `texts` are sorted by `groups`."""
    uses, is_signed = np.zeros(len(terms), np.int32), np.zeros(len(rows), np.bool_)
    counts, used, start = np.zeros(len(terms), np.int32), np.empty(len(terms), np.int32), 0
    for stop in range(1, len(texts) + 1):
        if stop < len(texts) and groups[stop] == groups[start]:
            continue
        size, distinct = stop - start, 0
        for row in texts[start:stop]:
            for entry in entries[rows[row].start : rows[row].stop]:
                if not counts[entry.term]:
                    used[distinct], distinct = entry.term, distinct + 1
                counts[entry.term] += 1
        is_signature = _is_signature(terms, counts, used[:distinct], size)
        for term in used[:distinct]:
            uses[term] += counts[term] * (is_signature and counts[term] >= _NEARLY_ALL * size)
            counts[term] = 0
        for row in texts[start:stop]:
            is_signed[row] |= is_signature
        start = stop
    return uses, is_signed


@inner
def _is_signature(terms: Structs, counts: NDArray[np.int32], used: NDArray[np.int32], size: int) -> bool:
    """`counts` says how many of a group's texts have each of the terms that are `used` in it."""
    length = peculiar = own = alike = 0
    for term in used:
        if terms[term].rarity <= EVERYDAY_RARITY:
            continue
        if counts[term] >= _NEARLY_ALL * size:
            length, peculiar = length + 1, peculiar + (counts[term] >= _PECULIAR * terms[term].texts)
        else:
            own += counts[term]
            alike += counts[term] * (counts[term] >= max(size / 3, 3))
    says_much_else = own >= FEWEST_OWN * size and alike <= _MOST_ALIKE * own
    return length >= _SHORTEST and peculiar >= _FEWEST_PECULIAR and says_much_else


@compiled
def _discount(
    rows: Structs, entries: Structs, terms: Structs, uses: NDArray[np.int32], signed: NDArray[np.int64]
) -> None:
    """What else fills the signed texts, such as their authors' names, is no sign of one event either."""
    counts = np.zeros(len(terms), np.int32)
    for row in signed:
        for entry in entries[rows[row].start : rows[row].stop]:
            term, counts[entry.term] = terms[entry.term], counts[entry.term] + 1
            if counts[entry.term] == 1:
                term.weight *= max(1 - uses[entry.term] / term.texts, _LEAST_WEIGHT)
            if 2 * counts[entry.term] > term.texts:
                term.floor = min(term.floor, 1)  # not 0, since it still fills the stream
