"""Second thoughts: moving texts to better stories, merging stories and splitting them."""

import numpy as np

from streamclust.compiled import inner
from streamclust.engine.affinity import affinity
from streamclust.engine.assignment import Bench, affinity_to_own, closest, new_story
from streamclust.engine.index import NOBODY, Index, absorb, clear, combine, dot, join, leave, outline

# A text is looked at again this many messages after it came, when its story has taken shape.
DELAYS = (0, 400, 3000)
SAMPLE = 32  # texts that stand for a large story
SMALLEST_SPLIT = 8  # texts

MERGED, SPLIT = range(2)
# `story` was merged into `other`, or `other` was split from it. `size` and `example` describe the part that moved.
CHANGE = np.dtype(
    [
        ("kind", "<i8"),
        ("story", "<i8"),
        ("other", "<i8"),
        ("size", "<i8"),
        ("example", "<i8"),
        ("serial", "<i8"),
    ]
)


@inner
def upkeep(index: Index, bench: Bench, start: int, stop: int) -> None:
    """Follow up the messages from `start` to `stop`, the latest ones."""
    for delay in DELAYS:
        for message in range(max(start - delay, 0), stop - delay):
            if index.vectors.rows[message].original == message:
                _reconsider(index, bench, message)
    for message in range(start, stop):
        story = index.members[message].story
        if index.stories[story].newest == message and _has_doubled(index, story, start):
            _try_split(index, bench, story)


@inner
def merge(index: Index, bench: Bench, story: int, survivor: int) -> None:
    _note(index, bench, MERGED, story, survivor, story)
    absorb(index, survivor, story)


@inner
def _note(index: Index, bench: Bench, kind: int, story: int, other: int, moved: int) -> None:
    change, stories = bench.changes[bench.tally[0].changes], index.stories
    change.kind, change.story, change.other = kind, stories[story].id, stories[other].id
    change.size, change.example = stories[moved].size, stories[moved].newest
    bench.tally[0].changes += 1


@inner
def _reconsider(index: Index, bench: Bench, message: int) -> None:
    alone, own = bench.parts[0], index.members[message].story
    outline(index, message, alone)
    other, score, _ = closest(index, bench, message, own)
    # A text that is near two stories is the cue to compare them.
    if score > bench.threshold - 1 and _belong_together(index, bench, own, other):
        _merge_smaller(index, bench, own, other)
        return
    story = index.stories[own]
    # A text that is most of its story, through its copies, takes the id wherever it is: it stays.
    if story.locked or 2 * alone.size > story.size or story.texts == 1:
        return
    staying = affinity_to_own(index, bench, message)
    if score > max(staying, bench.threshold):
        leave(index, message, alone)
        join(index, message, alone, other)
    elif staying < bench.threshold - 1:
        leave(index, message, alone)
        join(index, message, alone, new_story(index, bench))


@inner
def _belong_together(index: Index, bench: Bench, a: int, b: int) -> bool:
    stories = index.stories
    small, large = (a, b) if stories[a].texts <= stories[b].texts else (b, a)
    message, product, count = stories[small].newest, 0, 0
    while message != NOBODY and count < SAMPLE:
        product += dot(index, message, large)
        count += 1
        message = index.members[message].older
    estimate = product * (stories[small].texts / count)
    return affinity(stories[small], stories[large], estimate, bench.weights) > bench.threshold


@inner
def _merge_smaller(index: Index, bench: Bench, a: int, b: int) -> None:
    """The larger keeps its id, unless the smaller is locked."""
    first, second = index.stories[a], index.stories[b]
    if first.locked and second.locked:
        return
    if first.locked or (not second.locked and (first.size, b) > (second.size, a)):
        merge(index, bench, b, a)
    else:
        merge(index, bench, a, b)


@inner
def _has_doubled(index: Index, story: int, start: int) -> bool:
    """Whether the latest texts took the story past a power of two, which keeps trials cheap on average."""
    now = before = index.stories[story].texts
    message = index.stories[story].newest
    while message >= start:
        before -= 1
        message = index.members[message].older
    return bool(now >= SMALLEST_SPLIT and (now ^ before) > before and not index.stories[story].locked)


@inner
def _try_split(index: Index, bench: Bench, story: int) -> None:
    pass
