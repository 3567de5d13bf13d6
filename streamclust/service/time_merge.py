"""Merging partitions into one stream by the messages' own times, whatever order they were read in."""

import heapq
import time
from bisect import bisect_right
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np

# A message is merged by the earliest time among itself and this many after it in its partition. So one
# message with a time in the future does not hold its partition up.
LOOK_AHEAD = 128
SETTLING = 0.25  # seconds that a new message waits for an earlier one to show in a partition that is empty
PATIENCE = 5.0  # seconds that all wait for a partition that has records, but gives none


class Arrival(msgspec.Struct, gc=False):
    """One item that was read from a partition.

    `content` is a message, or None for a rejected post, and `arrived` is its record's time. Behind routers,
    `content` is an unpacked parcel and `arrived` is when it was read.
    """

    partition: int
    offset: int
    arrived: float
    content: Any


class _Queue:
    def __init__(self) -> None:
        self.arrivals: list[Arrival] = []
        self.times, self.reads = list[float](), list[float]()  # each arrival's time, and when it was read
        self.waited = 0.0  # seconds for which the others have waited for this partition

    def keys(self) -> list[float]:
        """What each arrival is merged by: the earliest time within `LOOK_AHEAD` of it."""
        keys, reach = np.array(self.times), 1
        while reach < min(LOOK_AHEAD, len(keys)):
            keys[:-reach], reach = np.fmin(keys[:-reach], keys[reach:]), 2 * reach
        return np.fmax(keys, -np.inf).tolist()  # where none has a time, it goes first

    def drop(self, count: int) -> None:
        self.arrivals = self.arrivals[count:]
        self.times, self.reads = self.times[count:], self.reads[count:]


class TimeMerge:
    """Holds arrivals until their turn. A partition keeps its order, and a record's messages stay together."""

    def __init__(self) -> None:
        self._queues: dict[int, _Queue] = {}
        self._taken = time.monotonic()

    def held(self, partition: int) -> list[Arrival]:
        return self._queues[partition].arrivals if partition in self._queues else []

    def put(self, partition: int, arrivals: list[Arrival], times: list[float], read: float) -> None:
        """`read` is when they came from Kafka, by the monotonic clock."""
        queue = self._queues.setdefault(partition, _Queue())
        queue.arrivals += arrivals
        queue.times += times
        queue.reads += [read] * len(times)
        queue.waited = 0.0

    def clear(self, partition: int) -> None:
        self._queues.pop(partition, None)

    def take(self, partitions: int, unread: Collection[int], *, settle: bool = True) -> list[Arrival]:
        """The arrivals that no later read can come before, in order.

        `partitions` is how many are merged, and the `unread` ones have more records to give.
        """
        now, awaited = time.monotonic(), set()
        for partition in unread if partitions > 1 else ():
            queue = self._queues.setdefault(partition, _Queue())
            if len(queue.arrivals) <= LOOK_AHEAD:
                queue.waited += min(now - self._taken, SETTLING)  # a worker that was busy was not waiting
            if queue.waited < PATIENCE:
                awaited.add(partition)
        self._taken = now
        queues = {partition: queue for partition, queue in self._queues.items() if queue.arrivals}
        if partitions == 1:
            self._queues = {}
            return [arrival for queue in queues.values() for arrival in queue.arrivals]
        if any(len(self.held(partition)) <= LOOK_AHEAD for partition in awaited):
            return []
        return _merged(queues, partitions, awaited, now - SETTLING if settle else now)


def _merged(queues: dict[int, _Queue], partitions: int, awaited: set[int], ripe: float) -> list[Arrival]:
    keys = {partition: queue.keys() for partition, queue in queues.items()}
    settled = {partition: bisect_right(queue.reads, ripe) for partition, queue in queues.items()}
    # Equal times are ordered by offset. If the producer wrote to the partitions in turn, that is its own
    # order.
    heap = sorted(
        (keys[partition][0], queue.arrivals[0].offset, partition, 0) for partition, queue in queues.items()
    )
    merged, taken = list[Arrival](), dict[int, int]()
    while heap:
        _, offset, partition, at = heap[0]
        arrivals = queues[partition].arrivals
        if len(heap) < partitions and at >= settled[partition]:
            break
        while at < len(arrivals) and arrivals[at].offset == offset:
            merged.append(arrivals[at])
            at += 1
        taken[partition] = at
        if partition in awaited and at + LOOK_AHEAD >= len(arrivals):
            break
        if at < len(arrivals):
            heapq.heapreplace(heap, (keys[partition][at], arrivals[at].offset, partition, at))
        else:
            heapq.heappop(heap)
    for partition, count in taken.items():
        queues[partition].drop(count)
    return merged
