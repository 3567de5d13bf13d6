"""Checking that each story really belongs to its macro-cluster, since a wrong grouping is worse than none.

A shared name or hashtag is not enough, because those are used for other things too. The story must also be
close to the others in time and in meaning, and have enough words to judge by.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.config import DAY
from streamclust.engine.facts.window import Vectors, Window
from streamclust.text.classes import DIMENSIONS

WEIGHTS = {
    "bias": -1.67,
    "concurrence": 1.45,  # the root of the share of the other stories' texts within `AROUND` of it
    "meaning": 1.7,  # the cosine of its classes' centres with those of the rest
    "words": 0.38,  # the logarithm of its texts' lengths
    "hashtags": -3.6,  # their share of the words
}
AROUND = DAY
_SAMPLE = 32  # texts that stand for a story's meaning


def belong(
    window: Window,
    texts: NDArray[np.int64],
    stories: NDArray[np.int64],
    times: NDArray[np.float64],
    leaders: NDArray[np.int64],
) -> NDArray[np.bool_]:
    """For each story, whether it may stay with its leader. `texts` are rows, with their stories and times."""
    count, shapes = len(leaders), window.shapes.all
    sizes = np.bincount(stories, minlength=count)
    asked = np.flatnonzero((leaders != np.arange(count)) & (sizes > 0))

    def means(values: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.bincount(stories, values, count)[asked] / sizes[asked]

    score = (
        WEIGHTS["bias"]
        + WEIGHTS["concurrence"] * np.sqrt(_concurrence(stories, times, sizes, leaders)[asked])
        + WEIGHTS["meaning"] * _likeness(window.vectors, texts, stories, sizes, leaders)[asked]
        + WEIGHTS["words"] * means(np.log1p(np.minimum((shapes["words"] - shapes["hashtags"])[texts], 20)))
        + WEIGHTS["hashtags"] * means((shapes["hashtags"] / (shapes["words"] + 1))[texts])
    )
    stays = np.ones(count, np.bool_)
    stays[asked] = score > 0
    return stays


def _concurrence(
    stories: NDArray[np.int64],
    times: NDArray[np.float64],
    sizes: NDArray[np.int64],
    leaders: NDArray[np.int64],
) -> NDArray[np.float64]:
    """For each story, the share of the rest of its macro-cluster that came within `AROUND` of it.

    Its own texts are left out, or a large story would vouch for itself.
    """
    count, since = len(leaders), times - times.min(initial=np.inf)
    # The macro-clusters' times are laid end to end on one axis, so that one sorted search serves them all.
    places = leaders[stories] * (since.max(initial=0) + 2 * AROUND + 1) + since
    middles, line = np.bincount(stories, places, count) / np.maximum(sizes, 1), np.sort(places)
    starts, stops = middles - AROUND, middles + AROUND
    own = np.bincount(stories, (starts[stories] <= places) & (places < stops[stories]), count)
    rest = np.bincount(leaders, sizes, count)[leaders] - sizes
    return (line.searchsorted(stops) - line.searchsorted(starts) - own) / np.maximum(rest, 1)


@compiled
def _likeness(
    vectors: Vectors,
    texts: NDArray[np.int64],
    stories: NDArray[np.int64],
    sizes: NDArray[np.int64],
    leaders: NDArray[np.int64],
) -> NDArray[np.float32]:
    """The cosine of each story's meaning with that of the rest of its macro-cluster."""
    members, places, count = np.bincount(leaders), np.full(len(leaders), -1), 0
    for story, leader in enumerate(leaders):
        if members[leader] > 1:
            places[story], count = count, count + 1
    own, seen = np.zeros((count, DIMENSIONS), np.float32), np.zeros(count, np.int64)
    for text, story in zip(texts, stories):  # noqa: B905 - Numba's zip takes no keywords
        place, step = places[story], sizes[story] // _SAMPLE + 1
        if place < 0:
            continue
        seen[place] += 1
        if seen[place] % step == 0:
            for at in range(vectors.rows[text].start, vectors.rows[text].stop):
                entry = vectors.entries[at]
                weight, centre = (
                    np.float32(entry.weight * step),
                    vectors.centres[vectors.terms[entry.term].group],
                )
                for axis in range(DIMENSIONS):
                    own[place, axis] += weight * centre[axis]
    whole, cosines = np.zeros_like(own), np.zeros(len(leaders), np.float32)
    for story in np.flatnonzero(places >= 0):  # type: ignore[assignment]
        for axis in range(DIMENSIONS):
            whole[places[leaders[story]], axis] += own[places[story], axis]
    for story in np.flatnonzero(places >= 0):  # type: ignore[assignment]
        product = square = rest_square = 0.0
        for axis in range(DIMENSIONS):
            x = own[places[story], axis]
            y = whole[places[leaders[story]], axis] - x
            product, square, rest_square = product + x * y, square + x * x, rest_square + y * y
        # Words that no model knows say nothing either way.
        cosines[story] = product / np.sqrt(square * rest_square) if square * rest_square > 1 else 0.5
    return cosines
