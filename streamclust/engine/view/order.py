"""Sorting in compiled code."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.growing import Structs


@compiled
def sorted_by(values: NDArray[np.float64], items: NDArray[np.int64]) -> NDArray[np.int64]:
    """The items in the order of their values. Equals keep their order.

    It is a merge sort, which Numba's own takes seconds longer to compile. Runs in order are passed over.
    """
    order, left, width = np.arange(len(items)), np.empty(len(items), np.int64), 1
    while width < len(order):
        for middle in range(width, len(order), 2 * width):
            if values[order[middle]] < values[order[middle - 1]]:
                for at in range(width):
                    left[at] = order[middle - width + at]
                taken, right, stop = 0, middle, min(middle + width, len(order))
                while taken < width:
                    is_right = right < stop and values[order[right]] < values[left[taken]]
                    order[right - width + taken] = order[right] if is_right else left[taken]
                    taken, right = taken + (not is_right), right + is_right
        width *= 2
    for at in range(len(order)):
        order[at] = items[order[at]]
    return order


@compiled
def oldest_first(rows: Structs, posts: NDArray[np.int64]) -> NDArray[np.int64]:
    """These rows by their times, and last those that have none."""
    times = np.empty(len(posts))
    for at, post in enumerate(posts):
        times[at] = np.inf if np.isnan(rows[post].time) else rows[post].time
    return sorted_by(times, posts)
