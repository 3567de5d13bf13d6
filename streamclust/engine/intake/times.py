"""A message's place in time. It depends on nothing but the message and when its record was written."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.domain.message import SECONDS_END, Message
from streamclust.engine.facts.rows import AHEAD, BORROWED, DATED, LIVE, UNDATED
from streamclust.growing import Structs

EARLIEST = 631_152_000  # 1990: in a record, an earlier time is a zero or a wrong unit
LATEST = 4_102_444_800  # 2100
_AHEAD = 86_400  # seconds that a time may be ahead of its record's, as a wrong time zone makes it
_SKEW = 300  # seconds by which two clocks may differ
_PROMPT = 3600  # seconds within which a message that was written live reaches its topic


def own_times(messages: Sequence[Message], arrived: NDArray[np.float64]) -> NDArray[np.float64]:
    """In seconds. NaN for a message with no time, or with one that is later than its record."""
    own = _believed(np.array([message.ts for message in messages], np.float64), arrived)
    return np.where(own <= arrived + _SKEW, np.minimum(own, arrived), np.nan)


def _believed(given: NDArray[np.float64], arrived: NDArray[np.float64] | None) -> NDArray[np.float64]:
    times = given.copy()
    if (times >= SECONDS_END).any():
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            times[times >= SECONDS_END] /= 1000
    earliest, latest = (0, LATEST) if arrived is None else (EARLIEST, arrived + _AHEAD)
    return np.where((times >= earliest) & (times <= latest), times, np.nan)


def place(messages: Sequence[Message], rows: Structs, arrived: NDArray[np.float64] | None) -> list[Message]:
    """Set the rows' `time` and `dating`, and return the messages with the times that they are to show."""
    given = np.array([message.ts for message in messages], np.float64)
    own, placed = _believed(given, arrived), list(messages)
    undated = np.isnan(own)
    rows["time"] = own if arrived is None else np.fmin(own, arrived)
    rows["dating"] = np.where(undated, UNDATED, DATED)
    if arrived is not None:
        rows["dating"][arrived - own < _PROMPT] = LIVE
        rows["dating"][own > arrived + _SKEW] = AHEAD
    for at in np.flatnonzero(own != given).tolist():
        message = messages[at]
        if not undated[at]:
            placed[at] = replace(message, ts=float(own[at]))
        elif message.near is not None and 0 <= message.near < LATEST:
            rows["time"][at], rows["dating"][at] = np.fmin(message.near, rows["time"][at]), BORROWED
            placed[at] = replace(message, ts=None, near=None)
        elif arrived is not None or message.ts is not None:
            placed[at] = replace(message, ts=None if arrived is None else float(arrived[at]), near=None)
    return placed
