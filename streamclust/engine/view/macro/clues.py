"""The clues that tie stories into one macro-cluster: words, links, places and sources.

A large event shows as a burst: for a while, many different stories use the same clues. A clue that the stream
uses all the time, such as the subscription's own name, counts for almost nothing. That keeps all of a brand's
stories from becoming one macro-cluster.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.facts.window import UBIQUITOUS, Vectors, Window
from streamclust.engine.view.membership import by_owner
from streamclust.numbering import Numbering

WORD_RARITIES = (9.1, 10.4)  # the rarities at which a word's worth is 0 and 1
CONTEXT_WORTH = 0.7
# The share of all stories at which a clue loses half its worth, even if it came in a burst.
COMMONPLACE = 0.12
# An uncommon word keeps this much of its worth: two stories are too few to make a burst.
WITHOUT_BURST = 0.05


class Groups(NamedTuple):
    """Sparse vectors: group i has `clues[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    clues: NDArray[np.int32]
    weights: NDArray[np.float32]


def clues_of(
    window: Window, texts: NDArray[np.int64], stories: NDArray[np.int64], count: int
) -> tuple[Groups, int]:
    """A vector for each of these rows, which are in these of `count` stories, and the number of clues."""
    rows, terms = window.rows.all, window.terms.all
    context = np.stack([window.shapes.all["link"][texts], rows["geo"][texts], rows["source"][texts]], axis=1)
    numbers = np.full(context.shape, -1, np.int32)
    numbers[context != 0], firsts = Numbering().add(context[context != 0])
    words = np.interp(terms["rarity"], WORD_RARITIES, (0, 1))
    worth = np.concatenate([words, np.full(len(firsts), CONTEXT_WORTH)], dtype=np.float32)
    offsets, clues, uses = _gather(window.vectors, texts, numbers, worth)
    groups = Groups(offsets, clues, np.empty(len(clues), np.float32))
    floors = np.zeros(len(worth), np.float32)
    floors[: len(terms)] = WITHOUT_BURST / (1 + (uses[: len(terms)] / max(len(texts), 1) / UBIQUITOUS) ** 2)
    _weigh(groups, worth * _burstiness(groups, stories, count, floors))
    return groups, len(worth)


@compiled
def _gather(
    vectors: Vectors, texts: NDArray[np.int64], context: NDArray[np.int32], worth: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
    """The texts' clues that are worth anything, and how many texts have each."""
    rows, entries = vectors.rows, vectors.entries
    offsets, clues = np.zeros(len(texts) + 1, np.int64), np.empty(len(entries) + context.size + 1, np.int32)
    count, uses = 0, np.zeros(len(worth), np.int32)
    for i in range(len(texts)):
        for at in range(rows[texts[i]].start, rows[texts[i]].stop):
            term = clues[count] = entries[at].term
            uses[term] += 1
            count += worth[term] > 0
        for column in range(context.shape[1]):
            clues[count] = len(vectors.terms) + context[i, column]
            count += context[i, column] >= 0
        offsets[i + 1] = count
    return offsets, clues[:count], uses


@compiled
def _burstiness(
    texts: Groups, owners: NDArray[np.int64], count: int, floors: NDArray[np.float32]
) -> NDArray[np.float32]:
    """For each clue, from 0 if stories start to use it at an even pace, to 1 if they all do at once."""
    clues = len(floors)
    is_first, users = np.zeros(len(texts.clues), np.bool_), np.zeros(clues, np.float32)
    latest = np.full(clues, -1, np.int32)
    for text in by_owner(owners, count):
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            is_first[at] = latest[texts.clues[at]] != owners[text]
            latest[texts.clues[at]] = owners[text]
            users[texts.clues[at]] += is_first[at]
    # Compare each gap between two stories that use a clue with the gap that chance would give. Capped at 1,
    # that ratio averages 1 - 1/e for an even pace.
    waits, uptakes = np.zeros(clues, np.float32), texts.clues[is_first]
    latest[:] = -1
    for now, clue in enumerate(uptakes):
        if latest[clue] >= 0:
            waits[clue] += min(1.0, (now - latest[clue]) * users[clue] / len(uptakes))
        latest[clue] = now
    for clue in range(clues):
        evenness = (waits[clue] / (1 - 1 / np.e) + 4) / (users[clue] + 3)  # smoothed with four even gaps
        waits[clue] = max(floors[clue], 1 - evenness / 0.95) * (users[clue] > 1)
        waits[clue] /= 1 + (users[clue] / (COMMONPLACE * (count + 20))) ** 4
    return waits


@compiled
def _weigh(texts: Groups, worth: NDArray[np.float32]) -> None:
    """Scale each text's vector. One with few clues stays short, and so counts for little."""
    for text in range(len(texts.offsets) - 1):
        square = 0.3
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            square += worth[texts.clues[at]] ** 2
        for at in range(texts.offsets[text], texts.offsets[text + 1]):
            texts.weights[at] = worth[texts.clues[at]] / np.sqrt(square)
