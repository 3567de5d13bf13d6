"""Finding the story that a text belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.clustering.affinity import affinity
from streamclust.engine.clustering.index import (
    NOBODY,
    RECENT,
    Index,
    admit,
    combine,
    expect_in,
    expect_meanings,
    expect_terms,
    join,
    outline,
    post,
)
from streamclust.engine.clustering.overlap import overlap
from streamclust.engine.facts.window import UNIT, entries_of
from streamclust.growing import Structs

# To find candidate stories quickly, each term of a text votes for the stories of the latest texts that had
# it. A vote is the square of the term's weight, so all of a text's votes add up to UNIT squared.
LIGHTEST_VOTER = UNIT // 7
FEWEST_VOTES = UNIT**2 // 10

COUNTERS = np.dtype([("slots", "i8"), ("next_id", "i8"), ("changes", "i8")])
VOTE = np.dtype([("message", "i4"), ("voter", "i2"), ("weight", "i2")])
BALLOT = np.dtype([("votes", "i4"), ("voter", "i4")])


class Scratch(NamedTuple):
    """What assignment and upkeep work with, besides the index."""

    weights: Structs  # one row of `affinity.WEIGHTS`
    counters: Structs
    changes: Structs  # merges and splits, as they happen
    parts: Structs  # two stories that exist only to be compared
    votes: Structs  # those of one search
    ballots: Structs  # for each slot; all zero between searches
    voted: NDArray[np.int32]


@inner
def assign(index: Index, scratch: Scratch, start: int, stop: int) -> None:
    """Give each new message a story."""
    alone = scratch.parts[0]
    for message in range(start, stop):
        if admit(index, message):
            expect_terms(index, min(message + 1, stop - 1))
            story, score = closest(index, scratch, message)
            if score <= 0:
                story = new_story(index, scratch)
                expect_in(index, message, story)
            post(index, message)
            join(index, message, alone, story, NOBODY)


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
    """The best story other than its own for a text, and its affinity. It outlines the text in `parts[0]`.

    Only the two stories with most votes are compared in full: more bring no gain.
    """
    best, best_score = NOBODY, -np.inf
    expect_meanings(index, message)
    candidates = _add_up(index, scratch, _vote(index, scratch, message))
    first, second = _count_votes(scratch, candidates, index.members[message].story)
    enough = max(FEWEST_VOTES, (first >> 32) // 2)
    for result in (first, second):
        if result >> 32 >= enough:
            expect_in(index, message, result & 0xFFFFFFFF)
    outline(index, message, scratch.parts[0])
    for result in (first, second):
        votes, story = result >> 32, result & 0xFFFFFFFF
        if votes >= enough:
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
    """Let each term vote for the latest texts that had it. Return how many votes there are."""
    count = 0
    for at, entry in enumerate(entries_of(index.vectors, message)):
        postings = index.postings[np.uint32(entry.term)]
        # Always write all RECENT votes, and count only the real ones. That is faster than a loop whose length
        # varies.
        for i in range(RECENT):
            vote = scratch.votes[np.uint32(count + i)]  # unsigned, so Numba checks for no wrapping
            vote.message, vote.voter, vote.weight = postings.messages[i], at + 1, entry.weight
        count += min(postings.count, RECENT) * (entry.weight >= LIGHTEST_VOTER)
    return count


@inner
def _add_up(index: Index, scratch: Scratch, votes: int) -> int:
    """Put the votes on the ballots of those texts' stories. Return how many stories got one."""
    count = 0
    for vote in scratch.votes[:votes]:
        story = np.uint32(index.members[np.uint32(vote.message)].story)
        ballot = scratch.ballots[story]
        scratch.voted[np.uint32(count)] = story
        count += ballot.voter == 0
        # A term's further votes count an eighth.
        ballot.votes += vote.weight * vote.weight >> (3 * (ballot.voter == vote.voter))
        ballot.voter = vote.voter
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
