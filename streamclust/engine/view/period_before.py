"""The period with which another is compared, by the brief and the categories alike."""

import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR

_ZONE_STEP = HOUR / 4  # midnight in every time zone is a multiple of it


def start_before(times: NDArray[np.float64], since: float, until: float) -> float:
    """The start of the equally long period that ends just before `since`.

    Messages with a date but no time of day all lie at midnight. A period includes both its ends, so 24 hours
    may hold two days of them. The period before is then made to hold as many days.
    """
    start = since - (until - since)
    midnights = _midnights(times, start - 3 * DAY, until + DAY)
    first, end = np.searchsorted(midnights, since), np.searchsorted(midnights, until, side="right")
    if first == end:
        return start
    wanted = first - (end - first)
    return start if np.searchsorted(midnights, start) == wanted else float(midnights[wanted])


def _midnights(times: NDArray[np.float64], since: float, until: float) -> NDArray[np.float64]:
    """Every midnight of a stretch whose messages lie whole days apart, and none for any other stretch."""
    times = times[(times >= since) & (times <= until)]
    if (times % _ZONE_STEP).any() or len(times := np.unique(times)) < 2:
        return np.zeros(0)
    days = ((times - times[0]) / DAY).round().astype(np.int64)
    # Where the clocks change, midnight moves by an hour.
    if (abs(times - times[0] - days * DAY) > HOUR).any() or not np.diff(days).all():
        return np.zeros(0)
    every = np.arange((since - times[0]) // DAY, (until - times[0]) // DAY + 2)
    return every * DAY + np.interp(every, days, times - days * DAY)
