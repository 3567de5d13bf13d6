"""Macro-clusters: the stories of one larger affair.

An affair shows itself as a burst: for a while, many different stories use the same names, classes of words,
links and places. What the stream uses all the time, such as the subscription's own name, counts for nothing,
and that is what keeps a brand's stories from running together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.figures import by_owner
from streamclust.engine.ranking import DAY
from streamclust.engine.window import Vectors, Window
from streamclust.text.analyzer import UNKNOWN_RARITY
from streamclust.text.numbering import Numbering

THRESHOLDS = (0.2, 0.12, 0.08)  # a round for each: clear links first, so that weak ones join whole groups
NEAR = 2 * DAY  # the similarity of two short-lived stories halves when they are twice this far apart
CLASS_WEIGHT, CONTEXT_WEIGHT = 0.3, 0.7  # beside a rare word's 1
WORD_RARITIES = (5, UNKNOWN_RARITY)  # at which a word is worth 0 and 1
_LEADERS_PER_CLUE = 32


class Groups(NamedTuple):
    """Sparse vectors: group i has `clues[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    clues: NDArray[np.int32]
    weights: NDArray[np.float32]


def leaders(window: Window, slots: NDArray[np.int32], count: int) -> NDArray[np.int64]:
    """For each of `count` stories, the largest story of its macro-cluster."""
    rows = window.rows.all[: len(slots)]
    texts = np.flatnonzero(rows["original"] == np.arange(len(rows)))
    groups, worth = _clues(window, texts)
    owners = slots[texts].astype(np.int64)
    _weigh(groups, worth * _burstiness(groups, owners, count, len(worth)))
    times = np.where(np.isnan(rows["time"]), rows["clock"], rows["time"])[texts]
    macro_of, next_groups = np.arange(count), owners
    for threshold in THRESHOLDS:
        groups, owners = _summed(groups, next_groups, count, len(worth)), macro_of[slots[texts]]
        sizes = np.bincount(owners, minlength=count)
        means = np.bincount(owners, times, count) / np.maximum(sizes, 1)
        spreads = np.bincount(owners, np.abs(times - means[owners]), count) / np.maximum(sizes, 1)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        next_groups = _follow(groups, order, sizes, means, spreads, threshold, len(worth))
        macro_of = next_groups[macro_of]
    by_size = np.argsort(-np.bincount(slots, minlength=count), kind="stable")
    largest = np.empty(count, np.int64)
    macros, firsts = np.unique(macro_of[by_size], return_index=True)
    largest[macros] = by_size[firsts]
    return largest[macro_of]


def _clues(window: Window, texts: NDArray[np.int64]) -> tuple[Groups, NDArray[np.float32]]:
    """Each text's terms, their classes, and its link, place and source, with what each clue is worth."""
    rows, classes = window.rows.all, len(window.analyzer.centres)
    context = np.stack([window.shapes.all["link"][texts], rows["geo"][texts], rows["source"][texts]], axis=1)
    numbers = np.full(context.shape, -1, np.int32)
    numbers[context != 0], firsts = Numbering().add(context[context != 0])
    worth = np.concatenate(
        [
            np.interp(window.terms.all["rarity"], WORD_RARITIES, (0, 1)),
            np.full(classes, CLASS_WEIGHT),
            np.full(len(firsts), CONTEXT_WEIGHT),
        ]
    )
    return Groups(*_gather(window.vectors, texts, numbers)), worth.astype(np.float32)


@compiled
def _gather(
    vectors: Vectors, texts: NDArray[np.int64], context: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    rows, entries, terms, centres = vectors
    offsets, clues = np.zeros(len(texts) + 1, np.int64), np.empty(2 * len(entries) + context.size, np.int32)
    count = 0
    for i in range(len(texts)):
        for at in range(rows[texts[i]].start, rows[texts[i]].stop):
            term = entries[at].term
            clues[count], clues[count + 1] = term, len(terms) + terms[term].group
            count += 1 + (terms[term].group > 0)
        for column in range(context.shape[1]):
            if context[i, column] >= 0:
                clues[count] = len(terms) + len(centres) + context[i, column]
                count += 1
        offsets[i + 1] = count
    return offsets, clues[:count], np.ones(count, np.float32)


@compiled
def _burstiness(texts: Groups, owners: NDArray[np.int64], count: int, clues: int) -> NDArray[np.float32]:
    """From 0 for a clue that stories take up at an even pace, to 1 for one that they take up all at once."""
    is_first, users = np.zeros(len(texts.clues), np.bool_), np.zeros(clues, np.float32)
    latest = np.full(clues, -1, np.int32)
    for text in by_owner(owners, count):
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            is_first[at] = latest[texts.clues[at]] != owners[text]
            latest[texts.clues[at]] = owners[text]
            users[texts.clues[at]] += is_first[at]
    # Each wait for the next story is set against the wait that chance would give, which averages 1 - 1/e.
    waits, uptakes = np.zeros(clues, np.float32), texts.clues[is_first]
    latest[:] = -1
    for now, clue in enumerate(uptakes):
        if latest[clue] >= 0:
            waits[clue] += min(1.0, (now - latest[clue]) * users[clue] / len(uptakes))
        latest[clue] = now
    for clue in range(clues):
        evenness = (waits[clue] / (1 - 1 / np.e) + 4) / (users[clue] + 3)  # four even waits are assumed
        waits[clue] = max(0.0, 1 - evenness / 0.95)
    return waits


@compiled
def _weigh(texts: Groups, worth: NDArray[np.float32]) -> None:
    """A text with few clues gets a short vector, and so has little say."""
    for text in range(len(texts.offsets) - 1):
        square = 0.3
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            square += worth[texts.clues[at]] ** 2
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            texts.weights[at] = worth[texts.clues[at]] / np.sqrt(square)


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
    spreads: NDArray[np.float64],
    threshold: float,
    clues: int,
) -> NDArray[np.int64]:
    """From the largest down, each group follows the leader most like it, or becomes a leader itself."""
    leader_of, products = np.arange(len(sizes)), np.zeros(len(sizes), np.float32)
    met, strong = np.empty(len(sizes) + 1, np.int32), np.empty(clues + 1, np.int32)
    # For each clue, a chain through `posts` of the leaders that have it.
    heads, lengths = np.full(clues, -1, np.int32), np.zeros(clues, np.int32)
    earlier, posts = np.empty(len(groups.clues), np.int32), np.empty(len(groups.clues), np.int32)
    units = np.empty(len(groups.clues), np.float32)
    for group in order:
        count, found = _strongest(groups, group, sizes[group], units, strong), 0
        for at in strong[:count]:
            post = heads[groups.clues[at]]
            while post >= 0:
                met[found] = posts[post]
                found += products[posts[post]] == 0
                products[posts[post]] += units[at] * units[post]
                post = earlier[post]
        best = threshold
        for leader in met[:found]:
            distance = (times[group] - times[leader]) / (2 * (NEAR + spreads[group] + spreads[leader]))
            similarity, products[leader] = products[leader] / (1 + distance**2), 0
            if similarity > best:
                best, leader_of[group] = similarity, leader
        for at in strong[: count if leader_of[group] == group else 0]:
            clue = groups.clues[at]
            if lengths[clue] < _LEADERS_PER_CLUE:
                earlier[at], posts[at], heads[clue] = heads[clue], group, at
                lengths[clue] += 1
    return leader_of


@inner
def _strongest(
    groups: Groups, group: int, size: int, units: NDArray[np.float32], strong: NDArray[np.int32]
) -> int:
    """Scale a group's weights into `units`, list in `strong` those that matter, and count them."""
    square, count = 0.15 + (0.2 * size) ** 2, 0  # a group with weak clues, or little in common, stays short
    for at in range(groups.offsets[group], groups.offsets[group + 1]):
        square += groups.weights[at] ** 2
    for at in range(groups.offsets[group], groups.offsets[group + 1]):
        units[at], strong[count] = groups.weights[at] / np.sqrt(square), at
        count += units[at] > 0.015
    return count
