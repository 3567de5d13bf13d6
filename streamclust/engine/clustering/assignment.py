"""Finding the story that a text belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.clustering.affinity import affinity
from streamclust.engine.clustering.index import NOBODY, RECENT, Index, admit, combine, join, post
from streamclust.engine.clustering.overlap import overlap
from streamclust.engine.facts.window import UNIT
from streamclust.growing import Structs

# A term's vote is the square of its weight, so all of a text's terms together have UNIT squared.
LIGHTEST_VOTER = UNIT // 7
FEWEST_VOTES = UNIT**2 // 10

COUNTERS = np.dtype([("slots", "i8"), ("next_id", "i8"), ("changes", "i8")])
BALLOT = np.dtype([("votes", "i4"), ("voter", "i4")])


class Scratch(NamedTuple):
    """What assignment and upkeep work with, besides the index."""

    weights: Structs  # one row of `affinity.WEIGHTS`
    counters: Structs
    changes: Structs  # merges and splits, as they happen
    parts: Structs  # two stories that exist only to be compared
    ballots: Structs  # for each slot; all zero between searches
    voted: NDArray[np.int32]


@inner
def assign(index: Index, scratch: Scratch, start: int, stop: int) -> None:
    """Give each new message a story."""
    alone = scratch.parts[0]
    for message in range(start, stop):
        if admit(index, message, alone):
            story, score = closest(index, scratch, message)
            join(index, message, alone, story if score > 0 else new_story(index, scratch), NOBODY)
            post(index, message)


@inner
def new_story(index: Index, scratch: Scratch) -> int:
    counters = scratch.counters[0]
    slot = counters.slots
    index.stories[slot].id, index.stories[slot].newest = counters.next_id, NOBODY
    counters.slots += 1
    counters.next_id += 1
    return int(slot)


@inner
def closest(index: Index, scratch: Scratch, message: int) -> tuple[int, float]:
    """The best story other than its own for the text outlined in `parts[0]`, and its affinity.

    Only the two stories with most votes are compared in full: more bring no gain.
    """
    best, best_score = NOBODY, -np.inf
    first, second = _count_votes(scratch, _vote(index, scratch, message), index.members[message].story)
    for result in (first, second):
        votes, story = result >> 32, result & 0xFFFFFFFF
        if votes >= max(FEWEST_VOTES, (first >> 32) // 2):
            shared = overlap(index, message, story)
            score = affinity(scratch.parts[0], index.stories[story], shared, scratch.weights[0])
            if score > best_score:
                best, best_score = story, score
    return best, best_score


@inner
def affinity_to_own(index: Index, scratch: Scratch, message: int) -> float:
    """Of the text outlined in `parts[0]` to the rest of its story."""
    alone, rest, story = scratch.parts[0], scratch.parts[1], index.members[message].story
    shared = overlap(index, message, story)
    scratch.parts[1] = index.stories[story]
    combine(rest, alone, -1)
    rest.square -= min(2 * int(shared.product), rest.square - alone.square) + alone.square
    return affinity(alone, rest, shared, scratch.weights[0])


@inner
def _vote(index: Index, scratch: Scratch, message: int) -> int:
    """Let each term vote for the stories of the latest texts that had it. Return how many got a vote."""
    row, count = index.vectors.rows[message], 0
    for at in range(row.start, row.stop):
        entry = index.vectors.entries[at]
        postings, vote = index.postings[entry.term], np.int64(entry.weight) ** 2
        for i in range(min(postings.count, RECENT) * (entry.weight >= LIGHTEST_VOTER)):
            # Unsigned, so that Numba need not check for an index that counts from the end.
            story = np.uint32(index.members[np.uint32(postings.messages[i])].story)
            ballot = scratch.ballots[story]
            scratch.voted[np.uint32(count)] = story
            count += ballot.voter == 0
            ballot.votes += vote >> (3 * (ballot.voter == at + 1))  # a term's further votes count an eighth
            ballot.voter = at + 1
    return count


@inner
def _count_votes(scratch: Scratch, count: int, own: int) -> tuple[int, int]:
    """Clear the ballots. Return the two best, each as its votes in the high half and its story in the low."""
    first = second = 0
    for i in range(count):
        story = np.uint32(scratch.voted[i])
        ballot = scratch.ballots[story]
        result = (ballot.votes * (story != own)) << 32 | story
        first, second = max(first, result), max(second, min(first, result))
        ballot.votes = ballot.voter = 0
    return first, second
