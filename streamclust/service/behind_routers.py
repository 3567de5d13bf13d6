"""The job of `run` behind routers: it holds the subscriptions whose partitions the group gave it."""

import logging
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.topic import BATCH_RECORDS, RecordBatch, Share, Topic
from streamclust.service.clustered_subscription import ClusteredSubscription
from streamclust.service.clustering import ClusteringJob, rewound
from streamclust.service.parcels import IDLE, Parcel, home, query_sum
from streamclust.service.picking import merge_times
from streamclust.service.position import Inbox
from streamclust.service.time_merge import Arrival, TimeMerge
from streamclust.store.claimed import Claimed
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.subscriptions import Subscription

log = logging.getLogger(__name__)

_CLOCK_SKEW = 600.0  # seconds that a router's clock may be behind the one that made a subscription


class Unpacked(NamedTuple):
    """A parcel, with its posts as arrivals and the times by which they are merged."""

    parcel: Parcel
    arrivals: list[Arrival]
    times: list[float]


class ParcelledSubscription(ClusteredSubscription):
    """A subscription whose messages come in parcels. It merges the input partitions by time itself."""

    def __init__(
        self,
        subscription: Subscription,
        claimed: Claimed,
        cursors: dict[str, Cursor],
        settings: Settings,
        catching_up: bool,
    ) -> None:
        super().__init__(subscription, claimed, cursors, str(settings.routed_topic), catching_up)
        self._input_topic = settings.topic
        self._input = cursors.get(settings.topic)  # its offsets in the input topic, after all opened parcels
        self._merge, self._partitions = TimeMerge(), 1
        self._unrouted: dict[int, int] = {}  # the routers' lag in each input partition
        self._is_behind: dict[int, bool] = {}  # whether a partition lags so far that the others must wait
        self._opened: deque[tuple[int, int, int]] = deque()  # each held parcel's offset, partition and end

    @property
    def has_arrivals(self) -> bool:
        return super().has_arrivals or bool(self._opened)

    def lag(self, ends: Mapping[int, int]) -> int:
        return super().lag(ends) + sum(self._unrouted.values()) + len(self._opened)

    def _take(self) -> Inbox:
        inbox = super()._take()
        self._catching_up = inbox.catching_up or bool(self._opened and self._catching_up)
        for arrival in inbox.arrivals:
            parcel, subscription = arrival.content.parcel, self.subscription
            if (parcel.created, parcel.query) == (subscription.created, query_sum(subscription.query)):
                self._open(arrival.content, arrival.offset, arrival.arrived)
        heard = self._input.offsets if self._input else {}
        unread = [one for one in range(self._partitions) if one not in heard or self._is_behind.get(one)]
        arrivals = self._merge.take(self._partitions, unread) if self._opened else []
        while self._opened and not self._is_held(*self._opened[0][1:]):
            self._opened.popleft()
        self._hold_cursors_back()
        return Inbox(arrivals, self._catching_up)

    def _hold_cursors_back(self) -> None:
        """Keep the offsets before what the merge still holds, so that a next owner reads it again."""
        if self._opened:
            routed = self._cursors[self._topic]
            routed.offsets = dict.fromkeys(routed.offsets, self._opened[0][0])
        if self._input:
            held = {one: first[0].offset for one in self._input.offsets if (first := self._merge.held(one))}
            self._cursors[self._input_topic] = replace(self._input, offsets=self._input.offsets | held)

    def _reread(self) -> Mapping[int, int]:
        return self._input.reread if self._input else {}

    def _is_held(self, partition: int, end: int) -> bool:
        return bool((held := self._merge.held(partition)) and held[0].offset < end)

    def _open(self, unpacked: Unpacked, offset: int, read: float) -> None:
        """Take the parcel's posts that follow the input offset. If a parcel is missing, ask for it again."""
        parcel, arrivals, times = unpacked
        cursor = self._input = self._input or Cursor(parcel.topic_id, {})
        if parcel.start is None and cursor.topic_id != parcel.topic_id:
            cursor = self._input = Cursor(parcel.topic_id, {}, cursor.resend)
        done = cursor.offsets.get(parcel.partition, -1) if cursor.topic_id == parcel.topic_id else -1
        start = -1 if parcel.start is None else parcel.start
        if parcel.end < start and done >= 0:
            cursor.offsets[parcel.partition] = min(done, parcel.end)
        elif start <= done:
            cursor.offsets[parcel.partition] = max(done, parcel.end)
            self._unrouted[parcel.partition], self._partitions = parcel.lag, parcel.partitions
            self._catching_up |= parcel.catching_up
            # A live router always lags a little, and a quiet subscription must not wait on that.
            slight = 0 if parcel.catching_up else BATCH_RECORDS
            self._is_behind[parcel.partition] = self._catching_up and parcel.lag > slight
            first = bisect_left(arrivals, done, key=lambda one: one.offset)
            self._merge.put(parcel.partition, arrivals[first:], times[first:], read)
            if first < len(arrivals):
                self._opened.append((offset, parcel.partition, parcel.end))
        elif time.time() - cursor.resend > IDLE:
            cursor.resend = time.time()
            log.warning(
                "Routed records are missing; asking again.", extra={"subscription": parcel.subscription}
            )


class RoutedClusteringJob(ClusteringJob):
    merges_by_time = False

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._decode = msgspec.msgpack.Decoder(Parcel).decode

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return share.partitions & {home(name, share.total)} if share.total else ()

    def adopt(self, subscription: Subscription, topic: Topic, share: Share) -> ParcelledSubscription:
        claimed = self.claim(subscription)
        cursors, engine = dict(claimed.checkpoint.cursors), claimed.engine
        cursors[topic.name] = self.start(
            subscription, cursors.get(topic.name), topic, share, subscription.created - _CLOCK_SKEW
        )
        is_requeried = engine.query not in (None, subscription.query)
        if is_requeried and (cursor := rewound(cursors.get(self.settings.topic))):
            cursors[self.settings.topic] = replace(cursor, resend=time.time())
        if engine.query != subscription.query:
            engine.change_query(subscription.query)  # only the routers know what the input topic still has
        catching_up = is_requeried or claimed.checkpoint.report.catching_up
        return ParcelledSubscription(subscription, claimed, cursors, self.settings, catching_up)

    def decode(self, batch: RecordBatch) -> tuple[list[Arrival], NDArray[np.float64]]:
        arrivals, now = [], time.monotonic()
        for record in batch.records:
            try:
                parcel = self._decode(record.value or b"")
                posts = [Arrival(parcel.partition, *post) for post in parcel.posts]
                arrivals.append(Arrival(batch.partition, record.offset, now, Unpacked(parcel, posts, [])))
            except (ValueError, RecursionError):
                self.rejects.add(["not_routed"], str(self.settings.routed_topic), batch.partition, record)
        # In one call, because most parcels have only a post or two.
        times = iter(merge_times([post for one in arrivals for post in one.content.arrivals]).tolist())
        for one in arrivals:
            one.content.times.extend(islice(times, len(one.content.arrivals)))
        return arrivals, np.zeros(len(arrivals))

    def pick(self, arrivals: list[Arrival]) -> dict[str, list[Arrival]]:
        picked: dict[str, list[Arrival]] = {}
        for arrival in arrivals:
            picked.setdefault(arrival.content.parcel.subscription, []).append(arrival)
        if len(picked) > 1:
            self.prepare((post.content for one in arrivals for post in one.content.arrivals), len(picked))
        return picked
