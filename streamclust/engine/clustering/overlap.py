"""What a text's terms have in common with a story's."""

from typing import NamedTuple

import numpy as np

from streamclust.compiled import inner
from streamclust.engine.clustering.index import TICK, TICKS_A_DAY, Index, held_by, time_variance
from streamclust.engine.clustering.shared_name import name_product
from streamclust.engine.clustering.templates import is_other_event, is_plain
from streamclust.engine.facts.window import UNIT, entries_of


class Overlap(NamedTuple):
    """All but `product` are signals of `affinity.WEIGHTS`."""

    product: float
    peak: float
    name: float
    ownership: float
    conflict: float
    template: float


@inner
def overlap(index: Index, message: int, story: int) -> Overlap:
    """Compare a text's terms with a story's. If the text is in the story, it is left out of it."""
    entries, home = entries_of(index.vectors, message), index.members[message].story
    meanwhile = _meanwhile(index, message, story)
    product = squares = ownership = conflict = np.float32(0)
    new_names = new_words = 0
    for entry in entries:
        weight, everywhere = (
            np.float32(entry.weight),
            np.float32(index.postings[np.uint32(entry.term)].count - (home >= 0)),
        )
        share = weight * weight * np.float32(1 / UNIT**2)
        there = np.float32(held_by(index, story, entry.term) - (home == story) * entry.weight)
        # Every term is added to every sum, as 0 where it does not apply. That is faster than a branch.
        is_new, texts = there == 0, min(there / (weight + np.float32(1)), everywhere)
        product += weight * there
        squares += (weight * there) * (weight * there)
        ownership += share * texts / (texts + np.float32(1) + (everywhere - texts) * meanwhile)
        conflict += share * everywhere / (everywhere + np.float32(3)) * np.float32(is_new)
        new_names += is_new & entry.named
        new_words += is_new & is_plain(index.vectors, entry)
    is_close = new_names > 0 and 8 * new_words <= 8 + len(entries)
    template = is_close and is_other_event(index, message, story)
    peak = squares / (product * product + np.float32(1))
    name = np.float32(name_product(index, message, story)) / (product + np.float32(1))
    return Overlap(product, peak, name, ownership, conflict, np.float32(template))  # type: ignore[arg-type]


@inner
def product_with(index: Index, message: int, story: int) -> int:
    """Only the `product` of `overlap`, which is quicker."""
    is_home, product = index.members[message].story == story, 0
    for entry in entries_of(index.vectors, message):
        product += entry.weight * (held_by(index, story, entry.term) - is_home * entry.weight)
    return product


@inner
def _meanwhile(index: Index, message: int, story: int) -> np.float32:
    """The share of the stream's duration that the text and the story span.

    Only that share of a word's other uses counts against the story's ownership of it.
    """
    time, sums = index.vectors.rows[message].time, index.stories[story]
    if not (time > 0 and sums.timed):
        return np.float32(1)
    ticks = abs(time / TICK - sums.ticks / sums.timed) + np.sqrt(time_variance(sums)) + TICKS_A_DAY
    return np.float32(min(1.5 * ticks / (index.duration / TICK + TICKS_A_DAY), 1.0))
