"""How strongly two stories belong together. A message counts as a story of one text.

A fixed cosine joins too much in a stream of many small stories and too little in one of a few large ones,
so the cosine is only the first of several signals. Each lies between 0 and 1, which keeps the score sane
for stories of any size or age. `benchmarks/tune.py` fits their weights.
"""

from typing import NamedTuple

import numpy as np

from streamclust.compiled import inner
from streamclust.engine.clustering.index import TICK, Index, may_have
from streamclust.engine.clustering.sums import weight_in
from streamclust.engine.facts.window import UNIT
from streamclust.growing import Struct, Structs
from streamclust.text.classes import DIMENSIONS

WEIGHTS = {
    "bias": -11.4,
    "words": 12.0,  # the root of the cosine of the two sums
    "meaning": 1.2,  # the cosine of their classes' centres, which sees past wording
    "coverage": 2.5,  # how much of the smaller one's weight is in words that the larger also uses
    "ownership": 3.8,  # how much of the stream's use of those words is in the larger
    "peak": -1.0,  # how much of the likeness rests on a single word
    "lone_word": -4.0,  # the same, while the stream is too young to know which word is its own name
    "bulk": 2.4,  # the larger one's size: the next text is more often about a big story
    "cohesion": 4.6,  # the length of the smaller one's mean vector: 1 if all its texts are alike
    "looseness": -45.0,  # a loose story matches anything a little, which is how giant clusters grow
    "gap": -5.7,  # between their mean times
    "surprise": -3.9,  # that gap, beside how long they have been running
    "age": -5.6,  # takes back the pull of bulk from a story that has dragged on
    # Margins of upkeep, beside the 0 above which a new text joins a story.
    "cue": -1.0,  # a text this near another story has the two compared
    "merge": -0.2,
    "move": 0.0,
    "split": -0.4,
}
LOOSE = 0.37  # the cohesion below which a story is loose
TICKS_A_DAY = 86400 / TICK


def weights_at(granularity: float, texts: int) -> Structs:
    """`WEIGHTS` as one row, for a stream whose terms were weighed by this many texts."""
    weights = np.array([tuple(WEIGHTS.values())], [(name, "f8") for name in WEIGHTS])
    weights["lone_word"] *= 40 / (40 + texts)
    # Broad topics need less likeness than events do, and outlast them.
    weights["bias"] += np.interp(granularity, (0, 0.5, 1), (-7, 0, 3))
    for name in ("gap", "surprise", "age"):
        weights[name] *= np.interp(granularity, (0.5, 1), (1, 0.2))
    return weights


class Overlap(NamedTuple):
    """What a text's terms have in common with a story's. All but `product` are signals of `WEIGHTS`."""

    product: float
    peak: float
    coverage: float
    ownership: float


@inner
def overlap(index: Index, message: int, story: int) -> Overlap:
    """The text itself is left out of the story, if it is there."""
    row, home = index.vectors.rows[message], index.members[message].story
    others = index.stories[story].texts - (home == story)
    product = squares = coverage = ownership = 0.0
    for at in range(row.start, row.stop):
        term, weight = index.vectors.entries[at].term, float(index.vectors.entries[at].weight)
        there = weight_in(index.cells, story, term) if may_have(index.stories[story], term) else 0
        there -= (home == story) * weight
        if there:
            share, everywhere = (weight / UNIT) ** 2, index.postings[term].count - (home >= 0)
            product += weight * there
            squares += (weight * there) ** 2
            coverage += share * there / (there + 0.05 * others * weight)
            ownership += share * min(there / (weight + 1), everywhere) / (everywhere + 1)
    return Overlap(product, squares / (product**2 + 1), coverage, ownership)


@inner
def affinity(smaller: Struct, larger: Struct, shared: Overlap, weights: Struct) -> float:
    lengths = np.sqrt(smaller.square + 1.0), np.sqrt(larger.square + 1.0)
    cosine = min(shared.product / (lengths[0] * lengths[1]), 1.0)
    gap = spread = 0.0
    if smaller.timed and larger.timed:
        gap = abs(smaller.ticks / smaller.timed - larger.ticks / larger.timed)
        spread = np.sqrt(_variance(smaller) + _variance(larger))
    cohesions = lengths[0] / (UNIT * smaller.texts), lengths[1] / (UNIT * larger.texts)
    bulk = 1 - 1 / np.sqrt(np.sqrt(larger.texts))
    return float(
        weights.bias
        + weights.words * np.sqrt(cosine)
        + weights.meaning * _meaning(smaller, larger)
        + weights.coverage * shared.coverage
        + weights.ownership * shared.ownership
        + weights.peak * shared.peak
        + weights.lone_word * max(2 * shared.peak - 1, 0.0)
        + weights.bulk * bulk
        + weights.cohesion * cohesions[0]
        + weights.looseness * max(LOOSE - cohesions[1], 0.0)
        + weights.gap * gap / (gap + 5 * TICKS_A_DAY)
        + weights.surprise * gap / (gap + spread + TICKS_A_DAY)
        + weights.age * bulk * (gap + spread) / (gap + spread + 2 * TICKS_A_DAY)
    )


@inner
def _variance(story: Struct) -> float:
    return float(max(story.square_ticks / story.timed - (story.ticks / story.timed) ** 2, 0.0))


@inner
def _meaning(a: Struct, b: Struct) -> float:
    product = a_square = b_square = np.float32(0)
    for axis in range(DIMENSIONS):
        x, y = np.float32(a.meaning[axis]), np.float32(b.meaning[axis])
        product, a_square, b_square = product + x * y, a_square + x * x, b_square + y * y
    return float(product / np.sqrt(float(a_square) * b_square + 1))
