"""The engine's door: it turns away repeated ids and keeps the stream's clock."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.growing import Growing, Structs
from streamclust.message import Message
from streamclust.numbering import Numbering
from streamclust.text.tokens import hash_strings

# The clock is the median of this many latest times and never goes back, so a few wild ones cannot move it.
CLOCK_SAMPLE = 9

# One for each message taken: the hash of its id, 0 if it has none, and the clock when it came.
ARRIVAL = np.dtype([("id", "<i8"), ("clock", "<f8")])


def times_of(messages: Sequence[Message]) -> NDArray[np.float64]:
    """NaN for a message with no time, or with one that is not from 1970 to 2100."""
    times = np.array([message.ts for message in messages], np.float64)
    return np.where((times >= 0) & (times < 4_102_444_800), times, np.nan)


class Clock(msgspec.Struct):
    """`now` is 0 until enough messages have had a time, and `started` is its first reading after that."""

    now: float = 0.0
    started: float = 0.0
    sample: list[float] = []


class Intake:
    """Remembers an id for `retention` seconds, unless `most` messages come sooner."""

    def __init__(self, retention: float, most: int, clock: Clock, arrivals: Structs, first: int) -> None:
        self.retention, self.most, self.clock = retention, most, clock
        self.first = first  # the serial number of the oldest arrival remembered
        self.arrivals = Growing(ARRIVAL)
        self.arrivals.extend(arrivals)
        self._ids: Numbering | None = None  # built when first needed, which for a reader is never
        self._latest = Growing(np.int32)  # for each id, one more than the position of its last arrival

    def admit(self, messages: Sequence[Message]) -> tuple[list[Message], NDArray[np.float64]]:
        """Return the messages to take, and the clock as each one came."""
        ids = hash_strings([str(message.id) for message in messages])
        ids[[message.id is None for message in messages]] = 0
        times = times_of(messages)
        numbers = self._number(ids)
        clock, count = self.clock, len(self.arrivals)
        sample = np.array([np.nan] * (CLOCK_SAMPLE - len(clock.sample)) + clock.sample)
        self.arrivals.reserve(len(messages))
        limits = (self.retention, self.most)
        taken, clock.now, clock.started = _admit(
            ids,
            numbers,
            times,
            self._latest.room,
            self.arrivals.room,
            count,
            sample,
            clock.now,
            clock.started,
            *limits,
        )
        clock.sample = sample[~np.isnan(sample)].tolist()
        clocks = self.arrivals.grow(len(taken))["clock"].copy()
        return list(messages) if len(taken) == len(messages) else [messages[i] for i in taken], clocks

    def forget(self) -> None:
        """Free the arrivals that can no longer turn a message away, once they are a fifth of all."""
        arrivals, horizon = self.arrivals.all, self.clock.now - self.retention
        stale = int(arrivals["clock"].searchsorted(horizon)) if self.clock.started < horizon else 0
        stale = max(stale, len(arrivals) - self.most)
        if stale > len(arrivals) // 5:
            self.arrivals.drop(stale)
            self._ids = None
            self.first += stale

    def _number(self, ids: NDArray[np.int64]) -> NDArray[np.int32]:
        if self._ids is None:
            self._ids, self._latest = Numbering(), Growing(np.int32)
            numbers, _ = self._ids.add(self.arrivals.all["id"].copy())
            np.maximum.at(
                self._latest.grow(len(self._ids)), numbers, np.arange(1, len(numbers) + 1, dtype=np.int32)
            )
        numbers, firsts = self._ids.add(ids)
        self._latest.grow(len(firsts))
        return numbers


@compiled
def _admit(
    ids: NDArray[np.int64],
    numbers: NDArray[np.int32],
    times: NDArray[np.float64],
    latest: NDArray[np.int32],
    arrivals: Structs,
    count: int,
    sample: NDArray[np.float64],
    now: float,
    started: float,
    retention: float,
    most: int,
) -> tuple[NDArray[np.int64], float, float]:
    taken, first = np.empty(len(ids), np.int64), count
    for i in range(len(ids)):
        before = latest[numbers[i]] - 1
        remembered = ids[i] != 0 and before >= 0 and count - before <= most
        if remembered and max(arrivals[before].clock, started) >= now - retention:
            continue
        if not np.isnan(times[i]):
            now = max(now, _push_and_take_median(sample, times[i]))
            started = started or now
        arrivals[count].id, arrivals[count].clock = ids[i], now
        taken[count - first] = i
        count += 1
        latest[numbers[i]] = count
    return taken[: count - first], now, started


@inner
def _push_and_take_median(sample: NDArray[np.float64], time: float) -> float:
    for i in range(CLOCK_SAMPLE - 1):
        sample[i] = sample[i + 1]
    sample[-1] = time
    median = 0.0
    if not np.isnan(sample[0]):
        for i in range(CLOCK_SAMPLE):
            not_earlier = 0
            for j in range(CLOCK_SAMPLE):
                not_earlier += sample[j] >= sample[i]
            if not_earlier > CLOCK_SAMPLE // 2:
                median = max(median, sample[i])
    return median
