"""Finding the story that a text belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.affinity import affinity, overlap
from streamclust.engine.index import NOBODY, RECENT, Index, admit, combine, join, post
from streamclust.engine.window import UNIT
from streamclust.text.growing import Records

CANDIDATES = 2  # stories that are compared with a text in full; more bring no gain
LIGHTEST_VOTER = 0.14 * UNIT  # a term's weight in its text
FEWEST_VOTES = 0.1 * UNIT**2  # all of a text's terms together have UNIT squared

TALLY = np.dtype([("slots", "i8"), ("next_id", "i8"), ("changes", "i8")])
VOTE = np.dtype([("votes", "f4"), ("voter", "i4")])


class Bench(NamedTuple):
    """What assignment and upkeep work with, besides the index."""

    weights: Records  # one row of `affinity.WEIGHTS`
    tally: Records
    changes: Records  # merges and splits, as they happen
    parts: Records  # stories that exist only to be compared
    votes: Records  # for each slot; all zero between searches
    voted: NDArray[np.int32]


@inner
def assign(index: Index, bench: Bench, start: int, stop: int) -> None:
    """Give each new message a story."""
    alone = bench.parts[0]
    for message in range(start, stop):
        if admit(index, message, alone):
            story, score = closest(index, bench, message)
            join(index, message, alone, story if score > 0 else new_story(index, bench), NOBODY)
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
def closest(index: Index, bench: Bench, message: int) -> tuple[int, float]:
    """The best story other than its own for the text outlined in `parts[0]`, and its affinity."""
    best, best_score = NOBODY, -np.inf
    count = _vote(index, bench, message)
    for _ in range(CANDIDATES):
        story = _take_most_voted(bench, count)
        if story == NOBODY:
            break
        score = affinity(
            bench.parts[0], index.stories[story], overlap(index, message, story), bench.weights[0]
        )
        if score > best_score:
            best, best_score = story, score
    for i in range(count):
        bench.votes[bench.voted[i]].votes = bench.votes[bench.voted[i]].voter = 0
    return best, best_score


@inner
def affinity_to_own(index: Index, bench: Bench, message: int) -> float:
    """Of the text outlined in `parts[0]` to the rest of its story."""
    alone, rest, story = bench.parts[0], bench.parts[1], index.members[message].story
    shared = overlap(index, message, story)
    bench.parts[1] = index.stories[story]
    combine(rest, alone, -1)
    rest.square -= 2 * int(shared.product) + alone.square
    return affinity(alone, rest, shared, bench.weights[0])


@inner
def _vote(index: Index, bench: Bench, message: int) -> int:
    """Let each term vote for the stories of the latest texts that had it. Return how many got a vote."""
    row, own, count = index.vectors.rows[message], index.members[message].story, 0
    for at in range(row.start, row.stop):
        entry = index.vectors.entries[at]
        if entry.weight < LIGHTEST_VOTER:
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
    best, most = NOBODY, np.float32(FEWEST_VOTES)
    for i in range(count):
        if bench.votes[bench.voted[i]].votes > most:
            best, most = bench.voted[i], bench.votes[bench.voted[i]].votes
    if best != NOBODY:
        bench.votes[best].votes = 0
    return best
