"""Noticing a signature that has come since terms were last weighed, by the story that it gathers."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.clustering.index import NOBODY, Index
from streamclust.engine.facts.signatures import edges_of, judge_groups

SAMPLE = 8  # texts. A story is looked at whenever it has gained so many


@compiled
def has_new_signature(index: Index, start: int, stop: int) -> bool:
    """Whether a story that these messages have joined seems to be held together by one."""
    rows, _, entries, terms, _ = index.vectors
    members, sample, groups = index.members, np.empty(SAMPLE, np.int64), np.zeros(SAMPLE, np.int32)
    for message in range(start, stop):
        slot = members[message].story
        if slot == NOBODY or index.stories[slot].newest != message:
            continue
        now, gained, text = index.stories[slot].texts, 0, message
        while text >= start:
            gained, text = gained + 1, members[text].older
        if now // SAMPLE == (now - gained) // SAMPLE:
            continue
        # The terms' counts are still those of the last weighing, so only new terms can pass as peculiar.
        if _sample(index, message, sample) and judge_groups(rows, entries, terms, sample, groups)[1].any():
            return True
    return False


@inner
def _sample(index: Index, newest: int, sample: NDArray[np.int64]) -> bool:
    """Fill it with texts of a story that begin or end as its newest does. False if few do."""
    rows, _, entries, terms, _ = index.vectors
    first, last = edges_of(rows[newest], entries, terms)
    text, count, misses = newest, 0, 0
    while first and text != NOBODY and count < SAMPLE and misses <= 4 * count:
        its_first, its_last = edges_of(rows[text], entries, terms)
        is_alike, sample[count] = its_first == first or its_last == last, text
        count, misses, text = count + is_alike, misses + (not is_alike), index.members[text].older
    return count == SAMPLE
