"""The latest records of a Kafka topic. It joins no group, so no worker notices."""

import time
from collections.abc import Mapping
from contextlib import closing

from kafka import TopicPartition

from streamclust.config import Settings
from streamclust.domain.topic import Record, TopicUnavailable
from streamclust.kafka import client
from streamclust.kafka.consumer import new_consumer
from streamclust.kafka.reader import TIMEOUT_MS, PartitionReader
from streamclust.kafka.registry import Registry


def latest_records(settings: Settings, count: int, most_bytes: int) -> list[Record]:
    """About `count` of them, or fewer if those are too large. Each partition's are in their order."""
    with client.translated():
        with client.connect(settings, request_timeout_ms=TIMEOUT_MS) as admin:
            leaders = client.describe(admin, settings.topic)[1]
        places = [TopicPartition(settings.topic, one) for one, leader in leaders.items() if leader >= 0]
        if not places:
            return []
        with closing(new_consumer(settings, auto_offset_reset="none", fetch_max_wait_ms=50)) as consumer:
            firsts, ends = (
                {place.partition: offset for place, offset in ask(places, TIMEOUT_MS).items()}
                for ask in (consumer.beginning_offsets, consumer.end_offsets)
            )
            reader, deadline = PartitionReader(consumer, settings.topic), time.monotonic() + TIMEOUT_MS / 1000
            while (
                records := _read(reader, _starts(firsts, ends, count), ends, most_bytes, deadline)
            ) is None:
                count //= 4
    if not settings.schema_registry:
        return records
    with closing(Registry(settings)) as registry:
        return list(map(registry.unframe, records))


def _starts(firsts: Mapping[int, int], ends: Mapping[int, int], count: int) -> dict[int, int]:
    """Partitions share the count equally, and what a short one leaves goes to the others."""
    starts, shortest_first = {}, sorted(ends, key=lambda one: ends[one] - firsts[one])
    for done, partition in enumerate(shortest_first):
        if share := min(ends[partition] - firsts[partition], count // (len(ends) - done)):
            starts[partition], count = ends[partition] - share, count - share
    return starts


def _read(
    reader: PartitionReader,
    offsets: dict[int, int],
    ends: Mapping[int, int],
    most_bytes: int,
    deadline: float,
) -> list[Record] | None:
    """Read right up to the ends, since the last record may delete a post.

    None if that is over `most_bytes`.
    """
    records: list[Record] = []
    while offsets:
        if time.monotonic() > deadline:
            raise TopicUnavailable("Kafka did not give the latest records in time")
        for batch in reader.read(offsets, 0.2):
            records += batch.records
            most_bytes -= sum(len(record.value or b"") for record in batch.records)
            offsets[batch.partition] = batch.end
        if most_bytes < 0:
            return None
        offsets = {partition: offset for partition, offset in offsets.items() if offset < ends[partition]}
    return records
