"""Signatures: the same words at the end or the start of texts that are about different things.

A channel's "Subscribe to…" or a legal notice would otherwise make one story of all its short posts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.rows import MIX
from streamclust.growing import Structs
from streamclust.numbering import Numbering
from streamclust.text.vocabulary import EVERYDAY_RARITY

# Only uncommon terms are counted here.
_EDGE = 4  # terms. Texts that end in the same so many, or start with them, are looked at as a group
_FEWEST_TEXTS = 5  # in a group
_NEARLY_ALL = 0.8  # of a group's texts have each term of its signature
# The key words of an event are no signature, since other texts have them too, in other places.
_FEWEST_PECULIAR, _PECULIAR = 2, 0.6  # so many of its terms have this share of their uses in the group
# Neither is a headline that people pass on with a remark, or with the same first lines.
FEWEST_OWN = 4  # other terms, in the average text
_MOST_ALIKE = 0.3  # of the uses of those are of terms that a third of the group has


class Signatures(NamedTuple):
    uses: NDArray[np.int32]  # for each term, how many texts have it in a signature
    rows: NDArray[np.int64]  # the texts that have one


def find_signatures(rows: Structs, entries: Structs, terms: Structs) -> Signatures:
    edges = _edges(rows, entries, terms)
    groups = Numbering(len(edges)).add(edges)[0]
    grouped = np.flatnonzero((np.bincount(groups)[groups] >= _FEWEST_TEXTS) & (edges != 0))
    grouped = grouped[groups[grouped].argsort(kind="stable")]
    uses, is_signed = _judge(rows, entries, terms, grouped // 2, groups[grouped])
    return Signatures(uses, np.flatnonzero(is_signed))


@compiled
def _edges(rows: Structs, entries: Structs, terms: Structs) -> NDArray[np.int64]:
    """For each row, a hash of its first terms and one of its last. Both are 0 for a copy or a short text."""
    edges = np.zeros(2 * len(rows), np.int64)
    for at, row in enumerate(rows):
        if row.original == at:
            edges[2 * at] = _edge(entries, terms, row.start, row.stop, 1)
            edges[2 * at + 1] = _edge(entries, terms, row.stop - 1, row.start - 1, -1)
    return edges


@inner
def _edge(entries: Structs, terms: Structs, start: int, stop: int, step: int) -> int:
    value, count = step, 0
    for at in range(start, stop, step):
        if terms[entries[at].term].rarity > EVERYDAY_RARITY:
            value, count = (value + entries[at].term) * MIX + 1, count + 1
            if count == _EDGE:
                return value
    return 0


@compiled
def _judge(
    rows: Structs, entries: Structs, terms: Structs, texts: NDArray[np.int64], groups: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """`texts` are rows, in the order of their `groups`."""
    uses, is_signed = np.zeros(len(terms), np.int32), np.zeros(len(rows), np.bool_)
    counts, used, start = np.zeros(len(terms), np.int32), np.empty(len(terms), np.int32), 0
    for stop in range(1, len(texts) + 1):
        if stop < len(texts) and groups[stop] == groups[start]:
            continue
        size, distinct = stop - start, 0
        for row in texts[start:stop]:
            for entry in entries[rows[row].start : rows[row].stop]:
                if terms[entry.term].rarity > EVERYDAY_RARITY:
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
    peculiar = own = alike = 0
    for term in used:
        if counts[term] >= _NEARLY_ALL * size:
            peculiar += counts[term] >= _PECULIAR * terms[term].texts
        else:
            own += counts[term]
            alike += counts[term] * (counts[term] >= max(size / 3, 3))
    return peculiar >= _FEWEST_PECULIAR and own >= FEWEST_OWN * size and alike <= _MOST_ALIKE * own
