"""A Kafka topic as a worker reads it.

The consumer group only decides who holds which partitions. Records come through consumers of their own,
from the offsets that Redis keeps, so a rebalance never waits for a batch and never moves a position.
"""

import logging
import math
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, Self

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor

from streamclust.config import Settings, seconds
from streamclust.domain.topic import Lane, RecordBatch, Share, TopicUnavailable
from streamclust.errors import UserError
from streamclust.kafka import client
from streamclust.kafka.reader import TIMEOUT_MS, PartitionReader
from streamclust.kafka.registry import Registry

log = logging.getLogger(__name__)

_SILENCE = 10.0  # seconds without an answer before the broker counts as away
_ABANDONED = 60.0  # seconds that a worker may go without asking for its share before it gives that up


def new_consumer(settings: Settings, **options: Any) -> KafkaConsumer:
    return KafkaConsumer(
        **client.client_options(settings),
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        isolation_level="read_committed",
        metrics_enabled=False,
        **options,
    )


class _Membership(ConsumerRebalanceListener):
    """A member of the consumer group. It only learns which partitions are ours, and reads no records."""

    def __init__(self, settings: Settings, topic: str, group: str) -> None:
        session_ms = int(seconds(settings.failover) * 1000)
        self.held: frozenset[int] = frozenset()
        self.settled = False
        self.consumer = new_consumer(
            settings,
            group_id=group,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(session_ms // 4, 1000),
            max_poll_interval_ms=max(session_ms, 20_000),
            partition_assignment_strategy=[StickyPartitionAssignor],
        )
        self.consumer.subscribe([topic], listener=self)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        for partition in assigned:
            self.consumer.seek(partition, 0)
            self.consumer.pause(partition)
        self.held = frozenset(partition.partition for partition in assigned)
        self.settled = True

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        """Work goes on through a rebalance: most partitions come back, and Redis refuses a former owner."""
        self.settled = False

    def on_partitions_lost(self, lost: Collection[TopicPartition]) -> None:
        self.held, self.settled = frozenset(), False

    def keep_up(self, closing: threading.Event) -> None:
        """Poll until a rebalance is over. The client discards a join that ends between two polls."""
        coordinator = self.consumer._coordinator
        for _ in range(12):
            # If a poll ends during a join that new partitions have caused, the client would never finish it.
            if coordinator.rejoining:
                coordinator.request_rejoin()
            self.consumer.poll(400)
            if self.settled or closing.is_set():
                break

    def leave(self) -> None:
        with suppress(errors.KafkaError):
            self.consumer.close(timeout_ms=2000)


class KafkaTopic:
    """The `Topic` protocol. While entered, a thread keeps up the membership and watches the partitions."""

    def __init__(self, settings: Settings, name: str, group: str) -> None:
        self.name, self._settings, self._group = name, settings, group
        self._registry = Registry(settings) if settings.schema_registry else None
        self._admin = client.connect(settings, request_timeout_ms=TIMEOUT_MS)
        self._readers: dict[Lane, PartitionReader] = {}
        self._refusals: dict[Lane, client.Refusal] = {}
        self._read_id = self._id = ""
        self._total = 0
        self._answered: dict[int, float] = {}  # when each partition's leader last answered
        self._away: frozenset[int] = frozenset()  # those with no leader, or a silent one
        self._listed: dict[int, int] = {}  # each partition's end, as its leader last gave it
        self._passed: dict[int, int] = {}  # how far it has been read, which may be newer
        self._heard = time.monotonic()
        # It joins the group only once the worker asks for its share, so a worker that fails to start takes no
        # partitions from a healthy one.
        self._asked = -math.inf
        self._failure: Exception | None = None
        self._reconnected = threading.Event()
        self._closing = threading.Event()
        try:
            self._look()
            self._membership = _Membership(settings, name, group)
        except errors.KafkaError as error:
            self._admin.close()
            raise UserError(f"cannot read the topic {name!r}: {error}") from None
        if not self._total:
            log.warning("The topic does not exist yet; waiting for it.", extra={"topic": name})
        self._watcher = threading.Thread(target=self._watch, name="kafka-group", daemon=True)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._close_readers()
        if self._registry:
            self._registry.close()
        self._watcher.join(5)

    def share(self) -> Share:
        self._asked = time.monotonic()
        topic_id, total, membership = self._id, self._total, self._membership
        if topic_id != self._read_id:  # what they have read ahead is the old topic's
            self._close_readers()
            self._read_id, self._passed = topic_id, {}
        settled = membership.settled
        return Share(topic_id, total, membership.held.intersection(range(total)), settled)

    def trouble(self) -> str | None:
        """Why the topic cannot be read, or None.

        A leaderless partition is no trouble if another can be read.
        """
        failure = self._failure
        if isinstance(failure, TopicUnavailable):
            return f"Kafka does not answer: {failure}"
        if failure and not isinstance(failure, errors.RetriableError):
            return f"Kafka: {failure}"
        if time.monotonic() - self._heard > _SILENCE:
            return f"Kafka at {self._settings.kafka} does not answer"
        if self._total and len(self._away) == self._total:
            return f"Kafka: no partition of {self.name!r} has a leader that answers"
        return next(filter(None, [one.reason() for one in list(self._refusals.values())]), None)

    def ends(self) -> Mapping[int, int]:
        """The ends of only the partitions that have a leader, so that nobody waits for the others.

        Never the high watermark of a fetch: that counts open transactions, which cannot be read.
        """
        return {one: max(end, self._passed.get(one, 0)) for one, end in self._listed.items()}

    def offsets_at(self, partitions: Collection[int], since: float) -> dict[int, int]:
        if missing := self._away.intersection(partitions):
            raise TopicUnavailable(
                f"Kafka: partitions {sorted(missing)} of {self.name!r} have no leader that answers"
            )
        places = [TopicPartition(self.name, partition) for partition in partitions]
        with client.translated():
            consumer = self._reader("backfill").consumer
            if not since:
                return {p.partition: at for p, at in consumer.beginning_offsets(places, TIMEOUT_MS).items()}
            ends = consumer.end_offsets(places, TIMEOUT_MS)  # first, or a record could slip in between
            found = consumer.offsets_for_times(dict.fromkeys(places, int(since * 1000)), TIMEOUT_MS)
        offsets = {place.partition: hit.offset if hit else ends[place] for place, hit in found.items()}
        for place, hit in found.items():
            if hit and hit.timestamp < 0 and ends[place]:
                offsets[place.partition] = self._search_tail(place.partition, ends[place] - 1, since)
        return offsets

    def read(self, lane: Lane, offsets: Mapping[int, int], wait: float) -> list[RecordBatch]:
        try:
            with client.translated():
                batches = self._reader(lane).read(offsets, wait)
            if self._registry:
                unframe = self._registry.unframe
                batches = [batch._replace(records=[*map(unframe, batch.records)]) for batch in batches]
        except TopicUnavailable as error:
            self._refusals[lane] = client.Refusal(str(error))
            raise
        for batch in batches:
            self._refusals.pop(lane, None)
            passed = 0 if batch.lost else self._passed.get(batch.partition, 0)
            self._passed[batch.partition] = max(passed, batch.end)
        return batches

    def _search_tail(self, partition: int, start: int, since: float) -> int:
        """Find the first offset at or after `since` by reading from `start`.

        Some brokers, such as Tansu, look times up only by whole batches, and so miss one inside the last
        batch.
        """
        while start < self.ends().get(partition, start + 1):
            if not (batches := self.read("backfill", {partition: start}, TIMEOUT_MS / 1000)):
                break
            if newer := [record.offset for record in batches[0].records if record.timestamp >= since * 1000]:
                return newer[0]
            start = batches[0].end
        return start

    def _reader(self, lane: Lane) -> PartitionReader:
        if self._reconnected.is_set():
            for reader in self._readers.values():
                reader.move_to(self._fetcher())
            self._reconnected.clear()
        if lane not in self._readers:
            self._readers[lane] = PartitionReader(self._fetcher(), self.name)
        return self._readers[lane]

    def _fetcher(self) -> KafkaConsumer:
        return new_consumer(self._settings, auto_offset_reset="none", fetch_max_wait_ms=200)

    def _close_readers(self) -> None:
        while self._readers:
            self._readers.popitem()[1].consumer.close(timeout_ms=1000)

    def _look(self) -> None:
        """Refresh the topic's id, its partitions and their ends."""
        topic_id, leaders = client.describe(self._admin, self.name)
        ends = dict(self._listed) if topic_id == self._id else {}
        for leader in set(leaders.values()) - {-1}:
            latest = {TopicPartition(self.name, one): -1 for one in leaders if leaders[one] == leader}
            # A broker that has just died is still named as the leader until its session ends.
            with suppress(errors.RetriableError, errors.UnknownBrokerIdError):
                for place, end in self._admin.list_partition_offsets(latest, "read_committed", 1000).items():
                    ends[place.partition], self._answered[place.partition] = end.offset, time.monotonic()
        now = time.monotonic()
        away = frozenset(
            one for one in leaders if leaders[one] < 0 or now - self._answered.setdefault(one, now) > _SILENCE
        )
        if away - self._away:
            log.warning("Partitions %s have no leader that answers; reading any others.", sorted(away))
        self._listed = {one: end for one, end in ends.items() if one in leaders and one not in away}
        self._id, self._total, self._away, self._heard = topic_id, len(leaders), away, now

    def _reconnect(self) -> None:
        """Start again from the addresses in the settings: a client knows only the brokers it last met."""
        stale, self._admin = self._admin, client.connect(self._settings, request_timeout_ms=TIMEOUT_MS)
        stale.close()
        self._look()
        former, self._membership = self._membership, _Membership(self._settings, self.name, self._group)
        self._reconnected.set()
        former.leave()

    def _watch(self) -> None:
        while not self._closing.is_set():
            try:
                if self._failure and time.monotonic() - self._heard > _SILENCE:
                    self._reconnect()
                if time.monotonic() - self._asked < _ABANDONED:
                    self._membership.keep_up(self._closing)
                else:  # the client leaves the group when it is not polled, and a standby takes over
                    self._closing.wait(0.1)
                self._look()
                self._failure = None
            except Exception as error:  # if this thread ended, nobody would know of any change again
                self._failure = error
                self._closing.wait(0.5)
        self._membership.leave()
        self._admin.close()
