"""Which messages go, and which come too late. A few wrong times decide neither."""

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.rows import UNDATED
from streamclust.growing import Structs

WITNESSES = 200  # messages that must have reached a time before it counts as the stream's
FEWEST_WITNESSES = 10  # in a small stream, if they are also the latest to arrive
SLACK = 1.25  # messages go in bulk, since that costs a rebuild: at this many times `retention`, back to it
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

    def is_at_stake(self, coming: Structs) -> bool:
        """Whether anything could expire or be too old while these are taken. Only this check is quick."""
        count, characters, oldest, newest = self._with(coming)
        fullness = self._fullness(count, characters)
        return (
            fullness >= 1
            or (fullness >= 2 / 3 and oldest < self._oldest)
            or newest - oldest > SLACK * self.seconds
        )

    def horizon(self, rows: Structs) -> float:
        """A message from before this time would be the first to go, so it is not taken."""
        times = rows["time"].copy()
        witnessed = _latest(_witnesses(rows, times), WITNESSES) - SLACK * self.seconds
        is_full = self._fullness(len(rows) + 1, int(rows["length"].sum())) >= 2 / 3
        return max(witnessed, float(np.fmin.reduce(times, initial=np.inf)) if is_full else -np.inf)

    def expiring(self, rows: Structs) -> NDArray[np.bool_]:
        times = np.nan_to_num(rows["time"], nan=-np.inf)
        witnesses = _witnesses(rows, times)
        few = min(max(len(rows) // 10, FEWEST_WITNESSES), WITNESSES)
        now = max(_latest(witnesses, WITNESSES), _latest(witnesses[-few:], few))
        overdue = (rows["time"] < now - SLACK * self.seconds).any()
        return self._beyond_capacity(rows, times) | (overdue & (rows["time"] < now - self.seconds))

    def _beyond_capacity(self, rows: Structs, order: NDArray[np.number]) -> NDArray[np.bool_]:
        """Once the window is full, all but the two thirds that come last in this order."""
        leaving = np.zeros(len(rows), np.bool_)
        if self._fullness(len(rows), self._characters) >= 1:
            newest_first = order.argsort(kind="stable")[::-1]
            fitting = rows["length"][newest_first].cumsum().searchsorted(self._most_characters * 2 // 3) + 1
            leaving[newest_first[min(self._capacity * 2 // 3, fitting) :]] = True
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
    """For a file, which ends by itself: nothing is too old, and the first to come are the first to go."""

    def __init__(self, capacity: int) -> None:
        super().__init__(np.inf, capacity, history=0)

    def horizon(self, rows: Structs) -> float:
        return -np.inf

    def expiring(self, rows: Structs) -> NDArray[np.bool_]:
        return self._beyond_capacity(rows, rows["serial"])


def _witnesses(rows: Structs, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """A record's time says little of a stream whose messages bring their own: it may be a replay."""
    dated = rows["dating"] != UNDATED
    return times[dated if 2 * np.count_nonzero(dated) > len(rows) else times > 0]


def _latest(times: NDArray[np.float64], count: int) -> float:
    """The time that this many have reached."""
    return float(np.partition(times, -count)[-count]) if len(times) >= count else -np.inf
