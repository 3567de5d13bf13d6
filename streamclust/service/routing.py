"""Scaling out: routers match the queries and send parcels, and the `run` workers share the subscriptions.

A router stores nothing. It starts from the input offsets in each subscription's last commit, so it may send
a parcel twice; the receiver keeps only what lies past those offsets, and asks again if something is missing.
"""

import logging
import math
import time
import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from streamclust.config import Settings
from streamclust.kafka.client import MAX_RECORD_BYTES, Producer
from streamclust.kafka.topic import Batch, PlainRecord, Share, Topic, Unavailable
from streamclust.message import Message
from streamclust.service.clustering import ClusteringJob, Owned
from streamclust.service.job import Job
from streamclust.service.lanes import Follower, Picked
from streamclust.store import commits
from streamclust.store.commits import Checkpoint, Cursor
from streamclust.store.connection import Client
from streamclust.store.subscriptions import Subscription

log = logging.getLogger(__name__)

NEW_PARTITIONS = 12  # of a routed topic that `route` has to make; the most `run` workers that can share it
_IDLE = 30.0  # seconds between the parcels of a subscription that matches nothing
_CLOCK_SKEW = 600.0  # seconds that a router's clock may be behind the one that made a subscription


class Parcel(msgspec.Struct, array_like=True, tag=1):
    """A subscription's matches in one input partition, from `start` up to `end`. The tag is the format.

    Attributes:
        start: None if these are its first in the partition. Above `end` if the partition became shorter.
        lag: Input records after `end`.
    """

    subscription: str
    created: float
    topic_id: str
    partition: int
    start: int | None
    end: int
    lag: int
    catching_up: bool
    offsets: list[int]
    messages: list[Message]


def home(name: str, partitions: int) -> int:
    """The partition of the routed topic that carries a subscription."""
    return zlib.crc32(name.encode()) % partitions


class Routed(Follower):
    """A subscription as a router sees it. `sent` has each partition's last parcel: end, lag, time."""

    def __init__(self, subscription: Subscription, place: Checkpoint, topic: str) -> None:
        super().__init__(subscription, place)
        self.began = place.cursors.get(topic, Cursor("", {}))
        self.sent: dict[int, tuple[int, int, float]] = {}


class RoutingJob(Job[Routed]):
    """The job of `route`."""

    def __init__(self, client: Client, settings: Settings, producer: Producer) -> None:
        super().__init__(client, settings)
        self._producer = producer
        self._checked = 0.0

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return share.partitions

    def adopt(self, subscription: Subscription) -> Routed | None:
        [place] = commits.places(self.client, [subscription])
        return place and Routed(subscription, place, self.settings.topic)

    def flush(self, followers: Mapping[str, Routed], topic: Topic, last: bool) -> None:
        self.intake.keep_rejects(self.client)
        try:
            total = self._producer.partitions()
            with self.metrics.commit.time():
                for name, routed in followers.items():
                    for parcel in self._parcels(routed, topic):
                        for value in self._encoded(parcel):
                            self._producer.send(value, home(name, total), name.encode())
                        self.metrics.routed.inc(len(parcel.messages))
                self._producer.flush()
        except Unavailable:
            for routed in followers.values():  # what was stored is unknown, so go back to the last commits
                routed.deposed = True
            raise
        self._heed_requests(list(followers.values()))

    def _parcels(self, routed: Routed, topic: Topic) -> Iterator[Parcel]:
        subscription, topic_id = routed.subscription, routed.cursors[topic.name].topic_id
        ends, now = topic.ends(), time.monotonic()
        began = routed.began.offsets if routed.began.topic_id == topic_id else {}
        for partition, end in routed.offsets.items():
            picked = routed.inbox.pop(partition, None)
            lag = max(ends.get(partition, 0) - end, 0)
            start, told_lag, when = routed.sent.get(partition, (began.get(partition), 0, -math.inf))
            if picked or (told_lag and not lag) or end < (start or 0) or now - when > _IDLE:
                routed.sent[partition] = (end, lag, now)
                span = (topic_id, partition, start, end, lag, routed.catching_up)
                yield Parcel(subscription.name, subscription.created, *span, *(picked or ([], [])))

    def _encoded(self, parcel: Parcel) -> list[bytes]:
        """One Kafka record, or as many as its size calls for. They part between input records."""
        value, offsets, replace = msgspec.msgpack.encode(parcel), parcel.offsets, msgspec.structs.replace
        if len(value) <= getattr(self._producer, "max_bytes", MAX_RECORD_BYTES):
            return [value]
        if offsets[0] == offsets[-1]:
            record = PlainRecord(offsets[0], 0, msgspec.json.encode(parcel.messages))
            self.intake.reject("too_large", self.settings.topic, parcel.partition, record)
            return self._encoded(replace(parcel, offsets=[], messages=[]))
        cut = max(offsets[len(offsets) // 2], offsets[0] + 1)
        at = bisect_left(offsets, cut)
        first = replace(parcel, end=cut, offsets=offsets[:at], messages=parcel.messages[:at])
        second = replace(parcel, start=cut, offsets=offsets[at:], messages=parcel.messages[at:])
        return self._encoded(first) + self._encoded(second)

    def _heed_requests(self, followers: list[Routed]) -> None:
        if time.monotonic() - self._checked < 2:
            return
        found = commits.places(self.client, [routed.subscription for routed in followers])
        for routed, place in zip(followers, found, strict=True):
            cursor = place and place.cursors.get(self.settings.topic)
            routed.deposed |= bool(cursor and cursor.resend > routed.began.resend)
        self._checked = time.monotonic()


class RoutedClusteringJob(ClusteringJob):
    """The job of `run` behind routers: it holds the subscriptions whose partitions the group gave it."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._decode = msgspec.msgpack.Decoder(Parcel).decode

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return share.partitions & {home(name, share.total)} if share.total else ()

    def since(self, subscription: Subscription) -> float:
        return subscription.created - _CLOCK_SKEW

    def pick(self, batch: Batch) -> dict[str, Picked]:
        picked: dict[str, Picked] = {}
        for record in batch.records:
            try:
                parcel = self._decode(record.value or b"")
            except (ValueError, RecursionError):
                self.intake.reject("not_routed", str(self.settings.routed_topic), batch.partition, record)
                continue
            offsets, parcels = picked.setdefault(parcel.subscription, Picked([], []))
            offsets.append(record.offset)
            parcels.append(parcel)
        return picked

    def messages(self, owned: Owned) -> Iterable[list[Message]]:
        found: dict[int, list[Message]] = {}
        for picked in owned.inbox.values():
            for parcel in picked.items:
                if parcel.created == owned.subscription.created:
                    found.setdefault(parcel.partition, []).extend(self._open(parcel, owned))
        return found.values()

    def _open(self, parcel: Parcel, owned: Owned) -> list[Message]:
        """The messages that come next, if any; the input offset moves past them."""
        cursor = owned.cursors.setdefault(self.settings.topic, Cursor(parcel.topic_id, {}))
        if parcel.start is None and cursor.topic_id != parcel.topic_id:
            cursor.topic_id, cursor.offsets = parcel.topic_id, {}
        done = cursor.offsets.get(parcel.partition, -1) if cursor.topic_id == parcel.topic_id else -1
        start = -1 if parcel.start is None else parcel.start
        if parcel.end < start and done >= 0:
            cursor.offsets[parcel.partition] = min(done, parcel.end)
        elif start <= done:
            cursor.offsets[parcel.partition] = max(done, parcel.end)
            owned.unrouted[parcel.partition] = parcel.lag
            owned.catching_up |= parcel.catching_up
            return parcel.messages[bisect_left(parcel.offsets, done) :]
        elif time.time() - cursor.resend > _IDLE:
            cursor.resend = time.time()
            log.warning(
                "Routed records are missing; asking again.", extra={"subscription": parcel.subscription}
            )
        return []
