"""Upkeep: correcting earlier assignments, by moving texts, merging stories and splitting them."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.clustering.affinity import affinity
from streamclust.engine.clustering.assignment import Scratch, affinity_to_own, closest, new_story
from streamclust.engine.clustering.index import NOBODY, Index, absorb, expect_in, move, outline
from streamclust.engine.clustering.overlap import Overlap, overlap, product_with
from streamclust.engine.facts.story_log import MERGED, SPLIT
from streamclust.engine.facts.window import UNIT

# A text is looked at again this many messages after it came, when its story has taken shape.
DELAYS = (0, 500)
LARGE = 64  # in a story with this many texts, only every eighth is looked at again
SAMPLE = 16  # newest texts that stand for a large story in a comparison
SPLIT_SAMPLE = 64  # newest texts in which a second story is looked for
SMALLEST_SPLIT = 5  # texts


@inner
def upkeep(index: Index, scratch: Scratch, start: int, stop: int) -> None:
    """Follow up the messages from `start` to `stop`, the latest ones."""
    for message in range(start, stop):
        story = index.members[message].story
        if story != NOBODY and index.stories[story].newest == message and _has_grown(index, story, start):
            try_split(index, scratch, story, False)
    for delay in DELAYS:
        for message in range(max(start - delay, 0), stop - delay):
            if _is_worth_a_look(index, message, delay):
                _reconsider(index, scratch, message)


@inner
def _is_worth_a_look(index: Index, message: int, delay: int) -> bool:
    """Skip most texts of a large story, and a lone text, since all later ones could have joined it."""
    story = index.members[message].story
    if story == NOBODY:
        return False
    texts = index.stories[story].texts
    return bool(texts > (delay > 0) and (texts < LARGE or (message + delay) % 8 == 0))


@inner
def merge(index: Index, scratch: Scratch, story: int, survivor: int) -> None:
    _note(index, scratch, MERGED, story, survivor, story)
    absorb(index, survivor, story)
    index.stories[survivor].expired += index.stories[story].expired


@inner
def _note(index: Index, scratch: Scratch, kind: int, story: int, other: int, moved: int) -> None:
    change, stories = scratch.changes[scratch.counters[0].changes], index.stories
    change.kind, change.story, change.other = kind, stories[story].id, stories[other].id
    change.size, change.example = stories[moved].size + stories[moved].expired, stories[moved].newest
    scratch.counters[0].changes += 1


@inner
def _reconsider(index: Index, scratch: Scratch, message: int) -> None:
    alone, own, margins = scratch.parts[0], index.members[message].story, scratch.weights[0]
    story = index.stories[own]
    other, score = closest(index, scratch, message)
    if story.texts == 1:
        if score > max(margins.move, margins.late):
            _merge_smaller(index, scratch, own, other)
        return
    # Many texts would ask for two large stories to be compared, so only a few of them may.
    is_cue = score > margins.cue and message % (1 + min(story.texts, index.stories[other].texts) // 8) == 0
    if is_cue and _between(index, scratch, own, other) > margins.merge:
        _merge_smaller(index, scratch, own, other)
    # A text that, with its copies, is most of its story does not move, since the story's id stands for it.
    elif (
        score > margins.move
        and not story.locked
        and 2 * alone.size <= story.size
        and score > affinity_to_own(index, scratch, message) + margins.move
    ):
        move(index, message, alone, other, NOBODY, NOBODY)


@inner
def release(
    index: Index, scratch: Scratch, messages: NDArray[np.int64], margins: NDArray[np.float64]
) -> None:
    """Assign anew each of these texts whose affinity to its story is below its margin."""
    alone = scratch.parts[0]
    for at in range(len(messages) - 1, -1, -1):  # the newest are the quickest to take out
        message = messages[at]
        story = index.stories[index.members[message].story]
        if story.texts == 1 or story.locked:
            continue
        outline(index, message, alone)
        if affinity_to_own(index, scratch, message) < margins[at]:
            other, score = closest(index, scratch, message)
            move(index, message, alone, other if score > 0 else new_story(index, scratch), NOBODY, NOBODY)


@inner
def _between(index: Index, scratch: Scratch, a: int, b: int) -> float:
    """The affinity of two stories."""
    stories = index.stories
    small, large = (a, b) if stories[a].texts <= stories[b].texts else (b, a)
    message, count = stories[small].newest, min(stories[small].texts, SAMPLE)
    product = peak = name = ownership = conflict = template = 0.0
    for _ in range(count):
        expect_in(index, message, large)
        shared = overlap(index, message, large)
        product += shared.product
        peak += shared.peak * shared.product
        name += shared.name * shared.product
        ownership += shared.ownership
        conflict += shared.conflict
        template += shared.template
        message = index.members[message].older
    whole = product * stories[small].texts / count
    peak, name = peak / (product + 1), name / (product + 1)
    shared = Overlap(whole, peak, name, ownership / count, conflict / count, template / count)
    return affinity(stories[small], stories[large], shared, scratch.weights[0])


@inner
def _merge_smaller(index: Index, scratch: Scratch, a: int, b: int) -> None:
    """The larger keeps its id, or the older if they are equal, unless the other is locked."""
    first, second = index.stories[a], index.stories[b]
    if (first.locked, first.size + first.expired, b) > (second.locked, second.size + second.expired, a):
        a, b = b, a
    if not index.stories[a].locked:
        merge(index, scratch, a, b)


@inner
def _has_grown(index: Index, story: int, start: int) -> bool:
    """Whether the story's size has just passed a power of 1.2. Trying a split only then keeps it cheap."""
    now = before = index.stories[story].texts
    message = index.stories[story].newest
    while message >= start:
        before -= 1
        message = index.members[message].older
    if now < SMALLEST_SPLIT or index.stories[story].locked:
        return False
    return int(4 * np.log2(now)) > int(4 * np.log2(max(before, 1)))


@inner
def try_split(index: Index, scratch: Scratch, story: int, by_cosine: bool) -> None:
    """Grow a second story from an untypical text, by 2-means. Keep it unless the two belong together."""
    stories, part, seed = index.stories, new_story(index, scratch), _untypical(index, story)
    outline(index, seed, scratch.parts[0])
    move(index, seed, scratch.parts[0], part, NOBODY, NOBODY)
    for _ in range(2):
        if not deal(index, scratch, story, part, SPLIT_SAMPLE, by_cosine):
            break
    whole = stories[story].texts + stories[part].texts
    is_sliver = min(stories[story].texts, stories[part].texts) < min(max(whole / 4, 2), 4)
    if is_sliver or _between(index, scratch, story, part) > scratch.weights[0].split:
        absorb(index, story, part)
        scratch.counters[0].slots -= 1  # nobody has seen its id
        scratch.counters[0].next_id -= 1
        return
    deal(index, scratch, story, part, whole, by_cosine)
    if stories[part].size > stories[story].size + stories[story].expired:
        larger, part = part, new_story(index, scratch)
        absorb(index, part, story)
        absorb(index, story, larger)
    _note(index, scratch, SPLIT, story, part, part)


@inner
def _untypical(index: Index, story: int) -> int:
    """The least typical of the few newest texts. Among so few, it is seldom a complete outlier."""
    message = worst = index.stories[story].newest
    least = np.inf
    for _ in range(SMALLEST_SPLIT - 1):
        product = product_with(index, message, story)
        if product < least:
            worst, least = message, product
        message = index.members[message].older
    return int(worst)


@inner
def deal(index: Index, scratch: Scratch, a: int, b: int, count: int, by_cosine: bool) -> bool:
    """Let each of two stories' newest texts go to the one whose other texts it is nearer to. True if any did.

    Nearness is the mean product with the story's texts, which favours a tight story. With `by_cosine` it is
    the cosine, which suits stories of very different sizes.
    """
    stories, alone, has_moved = index.stories, scratch.parts[0], False
    next_a, next_b, newer_a, newer_b = stories[a].newest, stories[b].newest, NOBODY, NOBODY
    for _ in range(min(count, stories[a].texts + stories[b].texts)):
        if next_b > next_a:
            a, b, next_a, next_b, newer_a, newer_b = b, a, next_b, next_a, newer_b, newer_a
        message, next_a = next_a, index.members[next_a].older
        expect_in(index, message, a)
        expect_in(index, message, b)
        here, there = product_with(index, message, a), product_with(index, message, b)
        rest, other = stories[a].texts - 1.0, 1.0 * stories[b].texts
        if by_cosine and rest:
            rest, other = np.sqrt(max(stories[a].square - 2 * here - UNIT**2, 0)), np.sqrt(stories[b].square)
        if there * rest > here * other:
            outline(index, message, alone)
            move(index, message, alone, b, newer_a, newer_b)
            newer_b, has_moved = message, True
        else:
            newer_a = message
    return has_moved
