"""Many subscriptions, each at its own offsets, served by two reads of one topic."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from streamclust.kafka.topic import Batch, Topic
from streamclust.store.commits import Checkpoint
from streamclust.store.reader import Report
from streamclust.store.subscriptions import Subscription

_WAIT = 0.05  # seconds that a read waits for records


class Picked(NamedTuple):
    """What a batch holds for one subscription, with the offset of each item."""

    offsets: list[int]
    items: list[Any]


class Follower:
    """A subscription while this worker holds it.

    Attributes:
        offsets: The next offset that it needs of each partition that is read for it.
        inbox: What it has been given since the last flush, by partition.
        catching_up: Whether it has been behind the live lane since the last flush.
        unranked: Since when its front page has been behind its stories, in Unix seconds.
        report: The last that Redis took, and `deposed` whether Redis will take no more.
    """

    def __init__(self, subscription: Subscription, place: Checkpoint) -> None:
        self.subscription = subscription
        self.cursors, self.catching_up = place
        self.offsets: dict[int, int] = {}
        self.inbox: dict[int, Picked] = {}
        self.unranked: float | None = None
        self.report: Report | None = None
        self.deposed = False

    def offer(self, batch: Batch, picked: Picked | None) -> None:
        """Take the part of a batch that comes next. This rule is why no record is skipped or taken twice."""
        offset = self.offsets.get(batch.partition, -1)
        if batch.start <= offset < batch.end:
            self.offsets[batch.partition] = batch.end
            if picked:
                seen = bisect_left(picked.offsets, offset)
                held = self.inbox.setdefault(batch.partition, Picked([], []))
                held.offsets.extend(picked.offsets[seen:])
                held.items.extend(picked.items[seen:])
        elif batch.end < batch.start <= offset:  # the partition has become shorter
            self.offsets[batch.partition] = batch.end

    def lag(self, ends: Mapping[int, int]) -> int:
        return sum(max(ends.get(partition, 0) - offset, 0) for partition, offset in self.offsets.items())


class Lanes:
    """The live lane reads at the front of each partition. The backfill lane reads for those behind it.

    They take turns, a batch each, so nobody waits for a backfill to end. Nobody is moved between lanes:
    a follower takes any batch that holds its next offset, and is live once that is at the front.
    """

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._fronts: dict[int, int] = {}

    def arrange(self, followers: Collection[Follower]) -> None:
        """Give each new partition a front: the lowest offset of those who were live, else its end."""
        ends = self._topic.ends()
        fronts = {}
        for partition in {partition for follower in followers for partition in follower.offsets}:
            live = (
                one.offsets[partition]
                for one in followers
                if partition in one.offsets and not one.catching_up
            )
            fronts[partition] = self._fronts.get(partition, min(live, default=ends.get(partition, 0)))
        self._fronts = fronts

    def read(self, followers: Collection[Follower]) -> list[Batch]:
        live: dict[int, int] = {}
        behind: dict[int, int] = {}
        for follower in followers:
            for partition, offset in follower.offsets.items():
                lane = live if offset >= self._fronts[partition] else behind
                follower.catching_up |= lane is behind
                if offset <= lane.get(partition, offset):
                    lane[partition] = offset

        batches = self._topic.read("live", live, 0 if behind else _WAIT) if live else []
        self._fronts |= {batch.partition: batch.end for batch in batches}
        if behind:
            batches += self._topic.read("backfill", behind, 0 if batches else _WAIT)
            ends = self._topic.ends()
            self._fronts |= {partition: ends.get(partition, 0) for partition in behind.keys() - live.keys()}
        return batches
