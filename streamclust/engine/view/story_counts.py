"""The numbers that describe stories, counted for many at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.growing import Structs
from streamclust.numbering import firsts_of

STEPS = 24  # in `Story.activity`


class StoryCounts(NamedTuple):
    """
    Attributes:
        first: The row of its earliest message.
        latest: Its messages in the last step of the timeline, and `lately` those in the last four.
    """

    size: int
    texts: int
    authors: int
    activity: list[int]
    first: int
    last_seen: float | None
    latest: int
    lately: int


def count_stories(
    rows: Structs,
    members: list[NDArray[np.int64]],
    inside: NDArray[np.bool_],
    ages: NDArray[np.float64],
    span: tuple[float, float] | None,
) -> list[StoryCounts]:
    """One for each story's `members`. Size, texts, authors and activity count only rows that are `inside`.

    `ages` are in steps of the timeline.
    """
    if not members:
        return []
    sizes = np.array([len(story) for story in members])
    starts, at, owners = (
        sizes.cumsum() - sizes,
        np.concatenate(members),
        np.arange(len(members)).repeat(sizes),
    )
    times, counted = rows["time"][at], inside[at]

    def count(where: NDArray[np.bool_]) -> list[int]:
        return np.bincount(owners[where], minlength=len(members)).tolist()

    def distinct(keys: NDArray[np.int64]) -> list[int]:
        """0 is no key."""
        keyed = np.flatnonzero(counted & (keys != 0))
        firsts = firsts_of(keys[keyed] + (owners[keyed] << 32))
        return np.bincount(owners[keyed[firsts]], minlength=len(members)).tolist()

    timed = counted & ~np.isnan(times)
    activity = (
        histogram(owners[timed], len(members), times[timed], *span, STEPS)
        if span
        else np.zeros((len(sizes), 0))
    )
    # The first row that is not later than its story's earliest time; without times, that is the first of all.
    earliest = np.fmin.reduceat(times, starts)[owners]
    firsts = np.minimum.reduceat(np.where((times == earliest) | np.isnan(earliest), at, len(rows)), starts)
    columns = (
        count(counted),
        distinct(rows["original"][at].astype(np.int64) + 1),
        distinct(rows["author"][at]),
        activity.tolist(),
        firsts.tolist(),
        [None if time != time else time for time in np.fmax.reduceat(times, starts).tolist()],
        count(ages[at] < 1),
        count(ages[at] < 4),
    )
    return list(map(StoryCounts, *columns))


def histogram(
    lines: NDArray[np.integer],
    count: int,
    times: NDArray[np.number],
    since: float,
    until: float,
    steps: int,
    messages: NDArray[np.integer] | None = None,
) -> NDArray[np.int64]:
    """For each of `count` lines, its messages in equal steps. Each time stands for one, or `messages`."""
    places = np.clip((times - since) * (steps / max(until - since, 1e-3)), 0, steps - 1).astype(np.int64)
    return np.bincount(lines * steps + places, messages, count * steps).astype(np.int64).reshape(count, steps)


@compiled
def by_owner(owners: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The order that sorts numbers below `count`, stably and in linear time."""
    starts, order = np.zeros(count + 1, np.int64), np.empty(len(owners), np.int64)
    for owner in owners:
        starts[owner + 1] += 1
    for owner in range(count):
        starts[owner + 1] += starts[owner]
    for position, owner in enumerate(owners):
        order[starts[owner]] = position
        starts[owner] += 1
    return order
