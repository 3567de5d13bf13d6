"""Macro-clusters: the stories of one larger event, grouped by the clues that they share and by time."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.config import DAY
from streamclust.engine.facts.window import Window
from streamclust.engine.view.macro.belonging import belong
from streamclust.engine.view.macro.clues import Groups, clues_of
from streamclust.engine.view.membership import by_owner

# For each round: the similarity needed, and the fewest texts that a group needs to take part. Strong links
# are made first, so that weak ones join whole groups. Lone texts, which are most of the work, take part only
# in the first round.
ROUNDS = ((0.045, 1), (0.029, 2))
# A large group is likely to be an event of its own, so it needs up to this many times more similarity to join
# another.
LARGE_GROUP = 5.0
# A small leader shares a word or two with others by chance, so its similarity counts half at this size.
SMALL_LEADER = 60  # texts
NEAR = 3 * DAY  # the similarity of two short-lived stories halves when they are twice this far apart
_LEADERS_PER_CLUE = 16


def leaders(
    window: Window,
    texts: NDArray[np.int64],
    owners: NDArray[np.int64],
    times: NDArray[np.float64],
    messages: NDArray[np.int64],
) -> NDArray[np.int64]:
    """For each story, the largest story of its macro-cluster.

    `texts` are the rows that are no copies, with their stories and times. `messages` has each story's size.
    """
    count, stories = len(messages), owners
    groups, clues = clues_of(window, texts, owners, count)
    macro_of, next_groups = np.arange(count), owners
    for threshold, smallest in ROUNDS:
        groups, owners = _summed(groups, next_groups, count, clues), macro_of[stories]
        sizes = np.bincount(owners, minlength=count)
        means = np.bincount(owners, times, count) / np.maximum(sizes, 1)
        spreads = np.bincount(owners, np.abs(times - means[owners]), count) / np.maximum(sizes, 1)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= smallest)]
        thresholds = threshold * (1 + LARGE_GROUP * sizes / (sizes + 130))
        trust = 1 / (1 + np.sqrt(SMALL_LEADER / np.maximum(sizes, 1)))
        next_groups = _follow(groups, order, sizes, means, spreads + NEAR / 2, thresholds, trust, clues)
        macro_of = next_groups[macro_of]
    by_size = np.argsort(-messages, kind="stable")
    largest = np.empty(count, np.int64)
    macros, firsts = np.unique(macro_of[by_size], return_index=True)
    largest[macros] = by_size[firsts]
    found = largest[macro_of]
    return np.where(belong(window, texts, stories, times, found), found, np.arange(count))


@compiled
def _summed(groups: Groups, owners: NDArray[np.int64], count: int, clues: int) -> Groups:
    """Add up the vectors that have the same owner."""
    sums = Groups(np.zeros(count + 1, np.int64), np.empty_like(groups.clues), np.empty_like(groups.weights))
    places, filled, owner = np.full(clues, -1, np.int32), 0, 0
    for group in by_owner(owners, count):
        while owner < owners[group]:
            owner += 1
            sums.offsets[owner] = filled
        for at in range(groups.offsets[group], groups.offsets[group + 1]):
            clue, weight = groups.clues[at], groups.weights[at]
            if places[clue] >= sums.offsets[owner]:
                sums.weights[places[clue]] += weight
            elif weight > 0:
                places[clue], sums.clues[filled], sums.weights[filled] = filled, clue, weight
                filled += 1
    sums.offsets[owner + 1 :] = filled
    return Groups(sums.offsets, sums.clues[:filled], sums.weights[:filled])


@compiled
def _follow(
    groups: Groups,
    order: NDArray[np.int64],
    sizes: NDArray[np.int64],
    times: NDArray[np.float64],
    reaches: NDArray[np.float64],
    thresholds: NDArray[np.float64],
    trust: NDArray[np.float64],
    clues: int,
) -> NDArray[np.int64]:
    """From the largest down, each group follows the leader most like it, or becomes a leader itself."""
    leader_of, products = np.arange(len(sizes)), np.zeros(len(sizes), np.float32)
    met, strong = np.empty(len(sizes) + 1, np.uint32), np.empty(clues + 1, np.uint32)
    # The leaders that have a clue, and its weight in each, lie from `starts[clue]` to `stops[clue]`.
    room = np.minimum(np.bincount(groups.clues, minlength=clues), _LEADERS_PER_CLUE)
    starts = room.cumsum() - room
    stops, holders, held = starts.copy(), np.empty(room.sum(), np.uint32), np.empty(room.sum(), np.float32)
    units = np.empty(len(groups.clues), np.float32)
    for group in order:
        count, found = _strongest(groups, group, sizes[group], units, strong), 0
        for at in strong[:count]:
            for post in range(np.uint32(starts[groups.clues[at]]), np.uint32(stops[groups.clues[at]])):
                leader = met[np.uint32(found)] = holders[post]
                found += products[leader] == 0
                products[leader] += units[at] * held[post]
        best = thresholds[group]
        for leader in met[:found]:
            product, products[leader] = products[leader], 0
            if product > best:
                distance = (times[group] - times[leader]) / (2 * (reaches[group] + reaches[leader]))
                if product / (1 + distance**2) > best:
                    best, leader_of[group] = product / (1 + distance**2), leader
        for at in strong[: count if leader_of[group] == group else 0]:
            clue = groups.clues[at]
            if stops[clue] < starts[clue] + room[clue]:
                holders[stops[clue]], held[stops[clue]] = group, units[at] * trust[group]
                stops[clue] += 1
    return leader_of


@inner
def _strongest(
    groups: Groups, group: int, size: int, units: NDArray[np.float32], strong: NDArray[np.uint32]
) -> int:
    """Scale a group's weights into `units`, list in `strong` those that matter, and count them."""
    square, count = 0.15 + (0.2 * size) ** 2, 0  # a group with weak or scattered clues gets a short vector
    least = max(0.015, 0.1 / np.sqrt(size))  # only in a large group do many faint clues add up
    for at in range(groups.offsets[group], groups.offsets[group + 1]):
        square += groups.weights[at] ** 2
    for at in range(groups.offsets[group], groups.offsets[group + 1]):
        units[at], strong[count] = groups.weights[at] / np.sqrt(square), at
        count += units[at] > least
    return count
