"""How strongly two stories belong together. A message counts as a story of one text.

A fixed cosine joins too much in a stream of many small stories and too little in one of a few large ones,
so the cosine is only the first of several signals. Each lies between 0 and 1, which keeps the score sane
for stories of any size or age. `benchmarks/tune.py` fits their weights.
"""

import numpy as np

from streamclust.compiled import inner
from streamclust.engine.clustering.index import TICKS_A_DAY, time_variance
from streamclust.engine.clustering.overlap import Overlap
from streamclust.engine.facts.window import UNIT
from streamclust.growing import Struct, Structs
from streamclust.text.classes import DIMENSIONS

WEIGHTS = {
    "bias": -8.85,
    "youth": -1.7,  # of the stream
    # Their words.
    "words": 12.0,  # the root of the cosine of the two sums
    "meaning": 0.6,  # the cosine of their classes' centres, which also matches other wordings
    "ownership": 9.5,  # the larger story's share of all uses of the shared words at that time
    "conflict": -3.9,  # how much of the smaller is in words that only other stories use
    "peak": -0.7,  # how much of the likeness rests on a single word
    "lone_word": -4.0,  # the same, while the stream is too young to tell which word is the brand
    "name": -8.0,  # in its first texts, how much rests on a name of several words
    "template": -14.0,  # they are one template, filled in with different names
    # Across alphabets, the same event shares fewer terms, and each says more.
    "foreign": -1.4,
    "foreign_words": 5.5,
    "foreign_meaning": 6.2,
    # Their sizes.
    "bulk": 3.4,  # the size of the larger, since a new text is more often about a big story
    "lone_text": 1.1,  # the larger has a single text, and so few words to match
    "share": -5.6,  # the larger story's share of the stream
    "both_large": -2.0,  # the bulk of the smaller
    "cohesion": 3.2,  # the length of the smaller one's mean vector: 1 if all its texts are alike
    "looseness": -45.0,  # a loose story matches anything a little, which is how giant clusters grow
    # Their times, where both have any.
    "gap": -1.0,  # between their mean times
    "surprise": -5.1,  # that gap, relative to how long the stories have been running
    "surprising_words": -6.9,  # the same words much later are mostly a recurring subject
    "age": -6.3,  # cancels the gain from "bulk" for a story that has run for long
    "timed_meaning": 2.1,  # with time to tell events apart, their meaning can be trusted more
    # The scores at which upkeep acts. A new text joins a story at a score above 0.
    "cue": -1.8,  # a text this near another story makes upkeep compare the two stories
    "merge": -0.5,
    "late": 0.9,  # a text that is still alone joins a story
    "move": 0.0,
    "split": -0.75,
    "release": -1.5,  # a text leaves a story that a signature held together
}
LOOSE = 0.37  # the cohesion below which a story is loose


def weights_at(granularity: float, texts: int) -> Structs:
    """`WEIGHTS` as one row, for a stream whose terms were weighed by this many texts."""
    weights = np.array([tuple(WEIGHTS.values())], [(name, "f8") for name in WEIGHTS])
    youth = 40 / (40 + texts)
    # Until a stream has several stories, the first owns every word, even the subscription's own name.
    weights["bias"] += weights["youth"] * youth
    weights["lone_word"] *= youth
    # Broad topics need less likeness than events do, and outlast them.
    weights["bias"] += np.interp(granularity, (0, 0.5, 1), (-7, 0, 3))
    for name in ("gap", "surprise", "surprising_words", "age"):
        weights[name] *= np.interp(granularity, (0.5, 1), (1, 0.2))
    return weights


@inner
def affinity(smaller: Struct, larger: Struct, shared: Overlap, weights: Struct) -> float:
    lengths = np.sqrt(smaller.square + 1.0), np.sqrt(larger.square + 1.0)
    words, meaning = np.sqrt(min(shared.product / (lengths[0] * lengths[1]), 1.0)), _meaning(smaller, larger)
    foreign = abs(smaller.not_latin / smaller.texts - larger.not_latin / larger.texts)
    lone_word, name = max(2 * shared.peak - 1, 0.0), max(3 * shared.name - 2, 0.0) * words
    score = (
        weights.bias
        + weights.words * words
        + weights.meaning * meaning
        + weights.ownership * shared.ownership
        + weights.conflict * shared.conflict
        + weights.peak * shared.peak
        + min(weights.lone_word * lone_word, weights.name * name)
        + weights.template * shared.template
        + foreign * (weights.foreign + weights.foreign_words * words + weights.foreign_meaning * meaning)
        + weights.bulk * _bulk(larger)
        + weights.lone_text * (larger.texts == 1)
        + weights.share * np.sqrt(larger.texts / (larger.newest + 100))
        + weights.both_large * _bulk(smaller)
        + weights.cohesion * lengths[0] / (UNIT * smaller.texts)
        + weights.looseness * max(LOOSE - lengths[1] / (UNIT * larger.texts), 0.0)
    )
    if smaller.timed and larger.timed:
        gap = abs(smaller.ticks / smaller.timed - larger.ticks / larger.timed) / TICKS_A_DAY
        spread = np.sqrt(time_variance(smaller) + time_variance(larger)) / TICKS_A_DAY
        score += (
            weights.gap * gap / (gap + 5)
            + (weights.surprise + weights.surprising_words * words) * gap / (gap + spread + 1)
            + weights.age * _bulk(larger) * (gap + spread) / (gap + spread + 2)
            + weights.timed_meaning * meaning
        )
    return float(score)


@inner
def _bulk(story: Struct) -> float:
    return float(1 - 1 / np.sqrt(np.sqrt(np.float32(story.texts))))


@inner
def _meaning(a: Struct, b: Struct) -> float:
    product = a_square = b_square = np.float32(0)
    for axis in range(DIMENSIONS):
        x, y = np.float32(a.meaning[axis]), np.float32(b.meaning[axis])
        product, a_square, b_square = product + x * y, a_square + x * x, b_square + y * y
    return float(product / np.sqrt(float(a_square) * b_square + 1))
