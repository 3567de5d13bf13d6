"""Which messages expire, and which arrive too late to be kept.

The stream's time is one that many messages, its witnesses, have reached. So a few wrong times cannot make
others expire.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.rows import UNDATED
from streamclust.growing import Structs

WITNESSES = 200  # messages that must have reached a time before it counts as the stream's
FEWEST_WITNESSES = 10  # are enough in a small stream, if they are also the last to have arrived
# Expiry costs a rebuild, so it waits until the oldest message is this many times `retention` old.
SLACK = 1.25
_NEARLY_FULL = 0.95
CHARACTERS = 2000  # for each message of capacity, so that long texts are bounded too
_LEAST_CHARACTERS = 100_000_000


class Retention:
    """The oldest by time go first. `rows` are always those of a window, in the order that they came."""

    def __init__(self, seconds: float, capacity: int, history: float) -> None:
        self.seconds, self.history = seconds, history
        self._capacity, self._most_characters = capacity, max(CHARACTERS * capacity, _LEAST_CHARACTERS)
        self.reset(None)

    def reset(self, rows: Structs | None) -> None:
        self._count = self._characters = 0
        self._oldest, self._newest = np.inf, -np.inf
        if rows is not None:
            self.add(rows)

    def add(self, rows: Structs) -> None:
        self._count, self._characters, self._oldest, self._newest = self._with(rows)

    def is_at_stake(self, coming: Structs, expired_until: float | None) -> bool:
        """A quick check of whether taking these could make any message expire, or be too old."""
        count, characters, oldest, newest = self._with(coming)
        fullness, earliest = self._fullness(count, characters), np.fmin.reduce(coming["time"], initial=np.inf)
        is_crowded_out = earliest < _floor(fullness, self._oldest, expired_until)
        return fullness >= 1 or is_crowded_out or newest - oldest > SLACK * self.seconds

    def too_old(self, rows: Structs, coming: Structs, expired_until: float | None) -> NDArray[np.bool_]:
        """Which of the `coming` messages are older than all that can be kept."""
        times, fullness = rows["time"].copy(), self._fullness(len(rows) + 1, int(rows["length"].sum()))
        floor = _floor(fullness, float(np.fmin.reduce(times, initial=np.inf)), expired_until)
        now = _by_witnesses(rows, times, coming, lambda witnesses: _latest(witnesses, WITNESSES))
        return (coming["time"] < floor) | (coming["time"] < now - SLACK * self.seconds)

    def expiring(self, rows: Structs) -> NDArray[np.bool_]:
        times, few = rows["time"].copy(), min(max(len(rows) // 10, FEWEST_WITNESSES), WITNESSES)
        now = _by_witnesses(
            rows, times, rows, lambda ones: max(_latest(ones, WITNESSES), _latest(ones[-few:], few))
        )
        overdue = (times < now - SLACK * self.seconds).any()
        return self._beyond_capacity(rows, np.nan_to_num(times, nan=-np.inf)) | (
            overdue & (times < now - self.seconds)
        )

    def _beyond_capacity(self, rows: Structs, order: NDArray[np.number]) -> NDArray[np.bool_]:
        """The rows to drop if the window is full: the third of them that comes first in this order."""
        leaving = np.zeros(len(rows), np.bool_)
        if self._fullness(len(rows), self._characters) >= 1:
            newest_first = order.argsort(kind="stable")[::-1]
            fitting = rows["length"][newest_first].cumsum().searchsorted(self._most_characters * 2 // 3) + 1
            # If a backfill of old messages has filled the window, only old ones go, even if that frees less
            # room.
            newer = np.count_nonzero(order > np.median(order[-FEWEST_WITNESSES:]))
            staying = max(min(self._capacity * 2 // 3, fitting), min(newer, int(len(rows) * _NEARLY_FULL)))
            leaving[newest_first[staying:]] = True
        return leaving

    def _fullness(self, count: int, characters: int) -> float:
        return max(count / self._capacity, characters / self._most_characters)

    def _with(self, rows: Structs) -> tuple[int, int, float, float]:
        return (
            self._count + len(rows),
            self._characters + int(rows["length"].sum()),
            float(np.fmin.reduce(rows["time"], initial=self._oldest)),
            float(np.fmax.reduce(rows["time"], initial=self._newest)),
        )


class Rotation(Retention):
    """The retention of a file. Nothing is too old, and when the window is full the first to come go first."""

    def __init__(self, capacity: int) -> None:
        super().__init__(np.inf, capacity, history=0)

    def too_old(self, rows: Structs, coming: Structs, expired_until: float | None) -> NDArray[np.bool_]:
        return np.zeros(len(coming), np.bool_)

    def expiring(self, rows: Structs) -> NDArray[np.bool_]:
        return self._beyond_capacity(rows, rows["serial"])


def _floor(fullness: float, oldest: float, expired_until: float | None) -> float:
    """The time before which capacity has no room for a message."""
    if fullness >= _NEARLY_FULL:
        return oldest
    return min(expired_until, oldest) if fullness >= 2 / 3 and expired_until is not None else -np.inf


def _by_witnesses(
    rows: Structs,
    times: NDArray[np.float64],
    judged: Structs,
    reached: Callable[[NDArray[np.float64]], float],
) -> NDArray[np.float64]:
    """The stream's time, as it applies to each of the `judged`.

    A dated message is judged only by other dated ones. Undated ones have their records' times, which in a
    replay are far later.
    """
    by_all, by_dated = reached(times[times > 0]), reached(times[rows["dating"] != UNDATED])
    return np.where(judged["dating"] == UNDATED, by_all, by_dated)


def _latest(times: NDArray[np.float64], count: int) -> float:
    """The latest time that at least `count` of these have reached."""
    return float(np.partition(times, -count)[-count]) if len(times) >= count else -np.inf
