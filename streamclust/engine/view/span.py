"""When a stream began, and what time it is there now. A few strays move neither."""

from statistics import median

import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.rows import AHEAD, LIVE, UNDATED

_FAR = 30 * DAY
_LOOKED_AT = 512  # of the latest times
_MOST_OVERTAKEN = 50  # strays with times of their own
_MOST_ISOLATED = 20


def span(times: NDArray[np.float64], datings: NDArray[np.int8]) -> tuple[float, float] | None:
    """The first time and "now". `times` must be in the order that their messages came."""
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
    """The latest time, but for a few that lie ahead of the rest."""
    if datings[newest := times.argmax()] == LIVE:
        return float(times[newest])
    latest = np.flatnonzero(times >= np.partition(times, count := -min(_LOOKED_AT, len(times)))[count])
    latest = latest[np.argsort(-times[latest], kind="stable")[:_LOOKED_AT]]
    gaps = -np.diff(times[latest])
    own = datings[latest[:-1]]  # for each gap, the message just ahead of it
    may_stray = ((own == LIVE).cumsum() == 0) & ((own != UNDATED).cumsum() <= _MOST_OVERTAKEN)
    for ahead in (np.flatnonzero((gaps > HOUR / 12) & may_stray) + 1).tolist()[::-1]:
        strays, rest = latest[:ahead], latest[ahead:]
        # Their own times are known to be wrong, or the stream would have had to fall silent as it never has.
        is_apart = (datings[strays] == AHEAD).all() or gaps[ahead - 1] > max(
            HOUR, 2 * gaps[ahead:].max(initial=0)
        )
        if (is_apart and ahead <= min(_MOST_ISOLATED, len(times) / 20)) or _has_gone_on(strays, rest):
            return float(times[rest[0]])
    return float(times[newest])


def _has_gone_on(strays: NDArray[np.int64], rest: NDArray[np.int64]) -> bool:
    """Whether the stream went on from its earlier time after the strays came. `rest` is latest first.

    A backfill does not count, since it starts further back.
    """
    is_after = rest > median(strays.tolist())
    gone_on = len(rest) if is_after.all() else int(is_after.argmin())
    return bool(strays.min() > 0 and gone_on >= min(2 * len(strays) + 2, _MOST_OVERTAKEN))
