"""When a stream began, and what time it is there now. A few strays move neither."""

import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.rows import DATED, LIVE

_FAR = 30 * DAY
_LOOKED_AT = 512  # of the latest times
_MOST_OVERTAKEN = 50  # strays with times of their own
_MOST_ISOLATED = 20


def span(times: NDArray[np.float64], datings: NDArray[np.int8]) -> tuple[float, float] | None:
    """The times are in the order that their messages came."""
    if (is_untimed := np.isnan(times)).any():
        times, datings = times[~is_untimed], datings[~is_untimed]
    if not len(times):
        return None
    first, now = float(times.min()), _now(times, datings)
    if now - first > _FAR:
        low, high = np.quantile(times[:: len(times) // 4096 + 1], [0.02, 0.98], method="nearest")
        first = min(float(times[times >= low - max(high - low, _FAR)].min()), now)
    return first, now


def _now(times: NDArray[np.float64], datings: NDArray[np.int8]) -> float:
    """The latest time, but for a few that lie ahead of a replay. In a live stream none can."""
    if datings[newest := times.argmax()] == LIVE:
        return float(times[newest])
    latest = np.flatnonzero(times >= np.partition(times, count := -min(_LOOKED_AT, len(times)))[count])
    latest = latest[np.argsort(-times[latest], kind="stable")[:_LOOKED_AT]]
    gaps = -np.diff(times[latest])
    for ahead in (np.flatnonzero(gaps > HOUR / 12) + 1).tolist()[::-1]:
        strays = latest[:ahead]
        # The stream would have had to fall silent for far longer than it lately has.
        is_isolated = ahead <= min(_MOST_ISOLATED, len(times) / 20) and gaps[ahead - 1] > max(
            HOUR, 2 * gaps[ahead:].max()
        )
        # Or it went on, in the past, after they came.
        since = np.count_nonzero(latest[ahead:] > np.median(strays))
        is_overtaken = np.count_nonzero(datings[strays] == DATED) <= _MOST_OVERTAKEN and since >= min(
            2 * ahead + 2, 50
        )
        if (is_isolated or is_overtaken) and LIVE not in datings[strays]:
            return float(times[latest[ahead]])
    return float(times[newest])
