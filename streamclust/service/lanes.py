"""Reading one topic for many subscriptions, each of which may be at its own offsets.

A lane is one read of the topic, shared by the subscriptions that are at about the same place.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.topic import BATCH_RECORDS, Lane, RecordBatch, Topic
from streamclust.service.position import MergedRun, Position
from streamclust.service.time_merge import LOOK_AHEAD, Arrival, TimeMerge

_WAIT = 0.05  # seconds that a read waits for records
_MOST_HELD, _MOST_HELD_BYTES = 20_000, 4 << 20  # of one partition, while it waits for the others

# It gives a batch's arrivals, and for each the time by which it is merged.
Decode = Callable[[RecordBatch], tuple[list[Arrival], NDArray[np.float64]]]


class _LaneReader:
    """Reads ahead in each partition as far as it must to merge them."""

    def __init__(self, topic: Topic, lane: Lane, decode: Decode, by_time: bool) -> None:
        self._topic, self._lane, self._decode, self._by_time = topic, lane, decode, by_time
        self._merge = TimeMerge()
        self._read: dict[int, int] = {}  # the next offset to read
        self._bytes: dict[int, float] = {}  # the mean size of an arrival in the last batch
        self.is_drained = False

    def read(self, starts: Mapping[int, int], wait: float) -> MergedRun:
        """The next run from these offsets."""
        for partition in self._read.keys() | starts.keys():
            if self._passed(partition) != starts.get(partition):
                self._merge.clear(partition)
                self._read.pop(partition, None)
        self._read = dict(starts) | self._read
        wanted = {partition: offset for partition, offset in self._read.items() if self._has_room(partition)}
        batches = self._topic.read(self._lane, wanted, wait) if wanted else []
        for batch in batches:
            if not batch.lost:
                self._put(batch)
        gaps = {batch.partition: batch for batch in batches if batch.lost}
        # Arrivals from before a gap are given out first. A later read meets the gap again and reports it.
        if lost := {one: (gap.start, gap.end) for one, gap in gaps.items() if not self._merge.held(one)}:
            return MergedRun(lost, [], self._lane == "live", lost=True)

        ends = self._topic.ends()
        unread = [one for one, offset in self._read.items() if offset < ends.get(one, 0) and one not in gaps]
        self.is_drained = not unread and sum(len(batch.records) for batch in batches) < BATCH_RECORDS
        # A lane that is behind holds nothing back at the end, or it would never catch up with the live lane.
        settle = self._lane == "live" or not self.is_drained
        arrivals = self._merge.take(len(starts) if self._by_time else 1, unread, settle=settle)
        spans = {
            one: (start, end) for one, start in starts.items() if (end := self._passed(one) or 0) > start
        }
        return MergedRun(spans, arrivals, self._lane == "live")

    def _put(self, batch: RecordBatch) -> None:
        arrivals, times = self._decode(batch)
        self._merge.put(batch.partition, arrivals, times.tolist(), time.monotonic())
        self._read[batch.partition] = batch.end
        if len(self._read) > 1 and arrivals:
            size = sum([len(one.value or b"") for one in batch.records])
            self._bytes[batch.partition] = size / len(arrivals)

    def _passed(self, partition: int) -> int | None:
        """The offset of the first record that has not been given out yet."""
        return held[0].offset if (held := self._merge.held(partition)) else self._read.get(partition)

    def _has_room(self, partition: int) -> bool:
        held = len(self._merge.held(partition))
        return held <= LOOK_AHEAD or (
            held < _MOST_HELD and held * self._bytes.get(partition, 0) < _MOST_HELD_BYTES
        )


class Lanes:
    """Three lanes: "live" reads the newest records, and "catch-up" and "backfill" read older ones.

    The lanes take turns, so a live subscription never waits for a backfill to end. Before each read, every
    subscription is put in a lane by its lag. A partition's front is the offset that the live lane has reached
    there.
    """

    def __init__(self, topic: Topic, decode: Decode, *, by_time: bool = True) -> None:
        self._topic, self._open = topic, lambda lane: _LaneReader(topic, lane, decode, by_time)
        self._readers: dict[Lane, _LaneReader] = {}
        self._fronts: dict[int, int] = {}

    def arrange(self, positions: Collection[Position]) -> None:
        """Set each new partition's front: the lowest offset of a live subscription, or else its end."""
        ends, live = self._topic.ends(), _lowest([one for one in positions if not one.inbox.catching_up])
        self._fronts = {
            one: self._fronts.get(one, live.get(one, ends.get(one, 0))) for one in _lowest(positions)
        }
        if not positions:
            self._readers = {}

    def read(self, positions: Collection[Position]) -> Iterator[tuple[MergedRun, list[Position]]]:
        """Yield a run for each lane in use, with the positions to offer it to before the next is read."""
        lanes, is_idle = self._sort(positions), True
        self._readers = {lane: self._readers.get(lane) or self._open(lane) for lane in lanes}
        for number, (lane, in_lane) in enumerate(lanes.items(), 1):
            reader = self._readers[lane]
            run = reader.read(starts := _lowest(in_lane), _WAIT if is_idle and number == len(lanes) else 0)
            is_idle &= not run.spans
            yield run, in_lane
            reached = starts | {partition: end for partition, (_, end) in run.spans.items()}
            if lane == "live":
                self._fronts |= reached
            else:  # in a partition that no live subscription reads, the front is the end
                unheld = reached.keys() - _lowest(lanes.get("live", [])).keys()
                ends = reached if reader.is_drained else self._topic.ends()
                self._fronts |= {partition: ends.get(partition, 0) for partition in unheld}
                if reader.is_drained and "live" not in lanes:
                    return

    def _sort(self, positions: Collection[Position]) -> dict[Lane, list[Position]]:
        lags = {position: position.lag(self._fronts) for position in positions}
        near = 2 * min(filter(None, lags.values()), default=0) + BATCH_RECORDS
        near = near if max(lags.values(), default=0) > near else 0
        lanes: dict[Lane, list[Position]] = {"live": [], "catch-up": [], "backfill": []}
        for position, lag in lags.items():
            lanes["live" if not lag else "catch-up" if lag <= near else "backfill"].append(position)
        return {lane: in_lane for lane, in_lane in lanes.items() if in_lane}


def _lowest(positions: Collection[Position]) -> dict[int, int]:
    lowest: dict[int, int] = {}
    for position in positions:
        for partition, offset in position.offsets.items():
            if offset <= lowest.get(partition, offset):
                lowest[partition] = offset
    return lowest
