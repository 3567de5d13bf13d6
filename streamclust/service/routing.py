"""The job of `route`: matching the queries, and sending parcels to the `run` workers behind it.

A router stores nothing. It starts from the input offsets in each subscription's last commit, so it may send
a parcel twice; the receiver keeps only what lies past those offsets, and asks again if something is missing.
"""

import math
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.domain.topic import PlainRecord, Share, Topic, TopicUnavailable
from streamclust.kafka.producer import Producer
from streamclust.service.holding import HeldSubscription
from streamclust.service.job import Flush, Job
from streamclust.service.parcels import IDLE, Parcel, home, query_sum
from streamclust.service.position import Position
from streamclust.store import commits
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.subscriptions import Subscription, UnknownSubscription

NEW_PARTITIONS = 12  # of a routed topic that `route` has to make; the most `run` workers that can share it


class _Sent(NamedTuple):
    end: int | None
    lag: int = 0
    catching_up: bool = False
    when: float = -math.inf


class RoutedSubscription(HeldSubscription):
    """A subscription that a router holds.

    `saved` is its cursor from when it was taken up, and `sent` describes each partition's last parcel.
    """

    def __init__(self, subscription: Subscription, position: Position, saved: Cursor, share: Share) -> None:
        super().__init__(subscription, position)
        self.saved, self.share = saved, share
        self.sent: dict[int, _Sent] = {}


class RoutingJob(Job[RoutedSubscription]):
    def __init__(self, client: Client, settings: Settings, producer: Producer) -> None:
        super().__init__(client, settings)
        self._producer = producer
        self._checked = 0.0

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return share.partitions

    def adopt(self, subscription: Subscription, topic: Topic, share: Share) -> RoutedSubscription:
        [checkpoint] = commits.checkpoints(self.client, [subscription])
        if not checkpoint:
            raise UnknownSubscription(subscription.name)
        saved = checkpoint.cursors.get(self.settings.topic)
        cursor = self.start(subscription, saved, topic, share, subscription.since)
        position = Position(cursor.offsets, checkpoint.report.catching_up)
        return RoutedSubscription(subscription, position, saved or Cursor("", {}), share)

    def flush(self, held: Mapping[str, RoutedSubscription], topic: Topic, flush: Flush) -> bool:
        self.keep_rejects()
        try:
            total, ends = self._producer.partitions(), topic.ends()
            with self.metrics.commit.time():
                for name, routed in held.items():
                    for parcel in _parcels(routed, ends):
                        for value in self._encoded(parcel):
                            self._producer.send(value, home(name, total), name.encode())
                        self.metrics.routed.inc(
                            sum(bool(post and not post.deleted) for *_, post in parcel.posts)
                        )
                self._producer.flush()
        except TopicUnavailable:
            for routed in held.values():  # what was stored is unknown, so go back to the last commits
                routed.deposed = True
            raise
        self._heed_requests(list(held.values()))
        return True

    def _encoded(self, parcel: Parcel) -> list[bytes]:
        """A parcel as one Kafka record. One that is too large is split between input records."""
        if len(value := msgspec.msgpack.encode(parcel)) <= self._producer.max_bytes:
            return [value]
        offsets = [offset for offset, _, _ in parcel.posts]
        if offsets[0] == offsets[-1]:
            record = PlainRecord(
                offsets[0], 0, msgspec.json.encode([message for *_, message in parcel.posts])
            )
            self.rejects.add(["too_large"] * len(offsets), self.settings.topic, parcel.partition, record)
            return [
                msgspec.msgpack.encode(
                    replace(parcel, posts=[(offsets[0], 0.0, None)] * min(len(offsets), 10_000))
                )
            ]
        cut = max(offsets[len(offsets) // 2], offsets[0] + 1)
        at = bisect_left(offsets, cut)
        first = replace(parcel, end=cut, lag=parcel.lag + parcel.end - cut, posts=parcel.posts[:at])
        return self._encoded(first) + self._encoded(replace(parcel, start=cut, posts=parcel.posts[at:]))

    def _heed_requests(self, held: list[RoutedSubscription]) -> None:
        """Drop the subscriptions whose worker has missed a parcel, so that they restart from its commit."""
        if time.monotonic() - self._checked < 2:
            return
        found = commits.checkpoints(self.client, [routed.subscription for routed in held])
        for routed, checkpoint in zip(held, found, strict=True):
            cursor = checkpoint and checkpoint.cursors.get(self.settings.topic)
            routed.deposed |= bool(cursor and cursor.resend > routed.saved.resend)
        self._checked = time.monotonic()


def _parcels(routed: RoutedSubscription, ends: Mapping[int, int]) -> Iterator[Parcel]:
    subscription, share, inbox, now = (
        routed.subscription,
        routed.share,
        routed.position.take(),
        time.monotonic(),
    )
    about = (
        subscription.name,
        subscription.created,
        query_sum(subscription.query),
        share.topic_id,
        share.total,
    )
    saved, posts = routed.saved.offsets if routed.saved.topic_id == share.topic_id else {}, defaultdict(list)
    for one in inbox.arrivals:
        posts[one.partition].append((one.offset, one.arrived, one.content))
    for partition, end in routed.position.offsets.items():
        lag = max(ends.get(partition, 0) - end, 0)
        start, told_lag, told_catching_up, when = routed.sent.get(partition) or _Sent(saved.get(partition))
        # The worker holds the other partitions back for one that is catching up, until it hears otherwise.
        has_caught_up = told_lag and (not lag or (told_catching_up and not inbox.catching_up))
        if partition in posts or has_caught_up or end < (start or 0) or now - when > IDLE:
            routed.sent[partition] = _Sent(end, lag, inbox.catching_up, now)
            yield Parcel(*about, partition, start, end, lag, inbox.catching_up, posts[partition])
