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
from streamclust.errors import UserError
from streamclust.kafka import client
from streamclust.kafka.topic import BATCH_RECORDS, Batch, Lane, Share

log = logging.getLogger(__name__)

_TIMEOUT_MS = 5000
_SILENCE = 10.0  # seconds without an answer before the broker counts as away
_ABANDONED = 60.0  # seconds that a worker may go without asking for its share before it gives that up


def _consumer(settings: Settings, **options: Any) -> KafkaConsumer:
    return KafkaConsumer(
        **client.client_options(settings),
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        isolation_level="read_committed",
        metadata_max_age_ms=2000,
        metrics_enabled=False,
        **options,
    )


class _Membership(ConsumerRebalanceListener):
    """A member of the group that reads nothing."""

    def __init__(self, settings: Settings, topic: str, group: str) -> None:
        session_ms = int(seconds(settings.failover) * 1000)
        self.held: frozenset[int] = frozenset()
        self.settled = False
        self.consumer = _consumer(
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
        """The client forgets a join that ends between two polls, so leave no gaps while one is under way."""
        for _ in range(12):
            self.consumer.poll(400)
            if self.settled or closing.is_set():
                break


class KafkaTopic:
    """The `Topic` protocol. While entered, a thread keeps up the membership and watches the partitions."""

    def __init__(self, settings: Settings, name: str, group: str) -> None:
        self.name, self._settings = name, settings
        self._admin = client.connect(settings)
        self._readers: dict[Lane, KafkaConsumer] = {}
        self._read_id = self._id = ""
        self._total = 0
        self._listed: dict[int, int] = {}  # each partition's end, as the broker last gave it
        self._passed: dict[int, int] = {}  # how far it has been read, which may be newer
        self._heard = time.monotonic()
        self._asked = -math.inf  # a start that fails must not take partitions from a worker that works
        self._failure: Exception | None = None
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
        self._watcher.join(5)

    def share(self) -> Share:
        self._asked = time.monotonic()
        topic_id, total = self._id, self._total
        if topic_id != self._read_id:  # what they have read ahead is the old topic's
            self._close_readers()
            self._read_id, self._passed = topic_id, {}
        settled = self._membership.settled
        return Share(topic_id, total, self._membership.held.intersection(range(total)), settled)

    def trouble(self) -> str | None:
        failure = self._failure
        if failure and not isinstance(failure, errors.RetriableError):
            return f"Kafka: {failure}"
        if time.monotonic() - self._heard <= _SILENCE:
            return None
        if isinstance(failure, errors.BrokerResponseError):  # it does answer, as when a leader is missing
            return f"Kafka: {failure}"
        return f"Kafka at {self._settings.kafka} does not answer"

    def ends(self) -> Mapping[int, int]:
        """Never the high watermark of a fetch: that counts open transactions, which cannot be read."""
        return {one: max(end, self._passed.get(one, 0)) for one, end in self._listed.items()}

    def offsets_at(self, partitions: Collection[int], since: float) -> dict[int, int]:
        places = [TopicPartition(self.name, partition) for partition in partitions]
        with client.translated():
            reader = self._reader("backfill")
            if not since:
                return {p.partition: at for p, at in reader.beginning_offsets(places, _TIMEOUT_MS).items()}
            ends = reader.end_offsets(places, _TIMEOUT_MS)  # first, or a record could slip in between
            found = reader.offsets_for_times(dict.fromkeys(places, int(since * 1000)), _TIMEOUT_MS)
        offsets = {place.partition: hit.offset if hit else ends[place] for place, hit in found.items()}
        for place, hit in found.items():
            if hit and hit.timestamp < 0 and ends[place]:
                offsets[place.partition] = self._search_tail(place.partition, ends[place] - 1, since)
        return offsets

    def read(self, lane: Lane, offsets: Mapping[int, int], wait: float) -> list[Batch]:
        starts = {TopicPartition(self.name, partition): start for partition, start in offsets.items()}
        with client.translated():
            try:
                return self._fetch(self._reader(lane), starts, wait)
            except errors.OffsetOutOfRangeError as error:
                return self._resume(starts, dict.fromkeys(error.args[0]))
            except errors.LogTruncationError as error:  # from `position` as well as from `poll`
                return self._resume(starts, error.divergent_offsets)
            except errors.KafkaError:
                self._close_readers()  # after a damaged batch, the client's next poll would never return
                raise

    def _fetch(self, reader: KafkaConsumer, starts: Mapping[TopicPartition, int], wait: float) -> list[Batch]:
        if moved := reader.assignment() != starts.keys():
            reader.assign(list(starts))
        for place, start in starts.items():
            if moved or reader.position(place, 0) != start:
                reader.seek(place, start)
        records, batches = reader.poll(wait * 1000, BATCH_RECORDS), []
        for place, start in starts.items():
            # The position also passes transaction markers and compacted records.
            if (end := reader.position(place, 0)) > start:
                batches.append(Batch(place.partition, start, end, records.get(place, ())))
                self._passed[place.partition] = max(self._passed.get(place.partition, 0), end)
        return batches

    def _resume(
        self, starts: Mapping[TopicPartition, int], lost: Mapping[TopicPartition, Any]
    ) -> list[Batch]:
        """Go on from where a truncated log parts from the one we read, else from the earliest record."""
        earliest = self.offsets_at([place.partition for place in lost], 0)
        batches = []
        for place, fork in lost.items():
            end = self._passed[place.partition] = fork.offset if fork else earliest[place.partition]
            batches.append(Batch(place.partition, starts[place], end, (), lost=True))
        return batches

    def _search_tail(self, partition: int, start: int, since: float) -> int:
        """For a broker that, like Tansu, finds only whole batches, and ends at the start of its last one."""
        while start < self.ends().get(partition, start + 1):
            if not (batches := self.read("backfill", {partition: start}, _TIMEOUT_MS / 1000)):
                break
            if newer := [record.offset for record in batches[0].records if record.timestamp >= since * 1000]:
                return newer[0]
            start = batches[0].end
        return start

    def _reader(self, lane: Lane) -> KafkaConsumer:
        if lane not in self._readers:
            self._readers[lane] = _consumer(self._settings, auto_offset_reset="none", fetch_max_wait_ms=200)
        return self._readers[lane]

    def _close_readers(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close(timeout_ms=1000)

    def _look(self) -> None:
        topic_id, total = client.describe(self._admin, self.name)
        latest = {TopicPartition(self.name, partition): -1 for partition in range(total)}
        ends = self._admin.list_partition_offsets(latest, "read_committed", _TIMEOUT_MS) if total else {}
        self._listed = {place.partition: end.offset for place, end in ends.items()}
        self._id, self._total, self._heard = topic_id, total, time.monotonic()

    def _watch(self) -> None:
        while not self._closing.is_set():
            try:
                if time.monotonic() - self._asked < _ABANDONED:
                    self._membership.keep_up(self._closing)
                else:  # the client leaves the group when it is not polled, and a standby takes over
                    self._closing.wait(0.1)
                self._look()
                self._failure = None
            except Exception as error:  # if this thread ended, nobody would know of any change again
                self._failure = error
                self._closing.wait(0.5)
        with suppress(errors.KafkaError):
            self._membership.consumer.close(timeout_ms=2000)
        self._admin.close()
