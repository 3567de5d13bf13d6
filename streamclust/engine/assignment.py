"""Finding the story that a text belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.affinity import affinity
from streamclust.engine.index import NOBODY, RECENT, Index, combine, count_copy, dot, join, outline, post
from streamclust.text.growing import Records

CANDIDATES = 4  # stories that are compared with a text in full

TALLY = np.dtype([("slots", "i8"), ("next_id", "i8"), ("changes", "i8")])
VOTE = np.dtype([("votes", "f4"), ("voter", "i4")])


class Bench(NamedTuple):
    """What assignment and upkeep work with, besides the index."""

    weights: NDArray[np.float32]  # of the affinity model
    threshold: float  # the affinity at which two things belong together
    tally: Records
    changes: Records  # merges and splits, as they happen
    parts: Records  # stories that exist only to be compared
    votes: Records  # for each slot; all zero between searches
    voted: NDArray[np.int32]
    halves: NDArray[np.int32]  # for each term, its weight in the two halves of a story on trial; else zero


@inner
def assign(index: Index, bench: Bench, start: int, stop: int) -> None:
    """Give each new message a story."""
    alone = bench.parts[0]
    for message in range(start, stop):
        if index.vectors.rows[message].original != message:
            count_copy(index, message)
            continue
        index.members[message].size = 1
        outline(index, message, alone)
        story, score, _ = closest(index, bench, message, NOBODY)
        join(index, message, alone, story if score > bench.threshold else new_story(index, bench))
        post(index, message)


@inner
def new_story(index: Index, bench: Bench) -> int:
    tally = bench.tally[0]
    slot = tally.slots
    index.stories[slot].id, index.stories[slot].newest = tally.next_id, NOBODY
    tally.slots += 1
    tally.next_id += 1
    return int(slot)


@inner
def closest(index: Index, bench: Bench, message: int, own: int) -> tuple[int, float, float]:
    """The best story other than its own for the text outlined in `parts[0]`, its affinity and its cosine."""
    alone = bench.parts[0]
    best, best_score, best_product = NOBODY, -np.inf, 0
    count = _vote(index, bench, message, own)
    for _ in range(min(count, CANDIDATES)):
        story = _take_most_voted(bench, count)
        product = dot(index, message, story)
        score = affinity(alone, index.stories[story], product, bench.weights)
        if score > best_score:
            best, best_score, best_product = story, score, product
    for i in range(count):
        bench.votes[bench.voted[i]].votes = bench.votes[bench.voted[i]].voter = 0
    return best, best_score, best_product


@inner
def affinity_to_own(index: Index, bench: Bench, message: int) -> float:
    """Of the text outlined in `parts[0]` to the rest of its story."""
    alone, rest, story = bench.parts[0], bench.parts[1], index.members[message].story
    if index.stories[story].texts == 1:
        return -np.inf
    product = dot(index, message, story) - alone.square
    bench.parts[1] = index.stories[story]
    combine(rest, alone, -1)
    rest.square -= 2 * product + alone.square
    return affinity(alone, rest, product, bench.weights)


@inner
def _vote(index: Index, bench: Bench, message: int, own: int) -> int:
    """Let each term vote for the stories of the latest texts that had it. Return how many got a vote."""
    row, count = index.vectors.rows[message], 0
    for at in range(row.start, row.stop):
        entry = index.vectors.entries[at]
        if entry.weight < 100:
            continue
        postings = index.postings[entry.term]
        for i in range(min(postings.count, RECENT)):
            story = index.members[postings.messages[i]].story
            ballot = bench.votes[story]
            if story == own:
                continue
            bench.voted[count] = story
            count += ballot.voter == 0
            ballot.votes += entry.weight**2 * (0.15 if ballot.voter == at + 1 else 1.0)
            ballot.voter = at + 1
    return count


@inner
def _take_most_voted(bench: Bench, count: int) -> int:
    best, most = 0, -1.0
    for i in range(count):
        if bench.votes[bench.voted[i]].votes > most:
            best, most = bench.voted[i], bench.votes[bench.voted[i]].votes
    bench.votes[best].votes = -1
    return best
