"""The compiled way through a batch of records gives what the client's own way does."""

import random
import struct

import pytest
from kafka import TopicPartition, errors
from kafka.consumer.fetcher import Fetcher
from kafka.record import MemoryRecords
from kafka.record.default_records import DefaultRecordBatchBuilder

from streamclust.kafka.fetches import Fetch


def batch(rng, base, count, *, is_logged=False):
    builder = DefaultRecordBatchBuilder(2, rng.choice([0, 1, 3]), False, -1, -1, -1, 1 << 22)
    offset = 0
    for _ in range(count):
        key, value = (rng.choice([None, b"", rng.randbytes(rng.choice([1, 63, 64, 9000]))]) for _ in "kv")
        headers = [("h", rng.choice([None, b"v"]))] * rng.randrange(3)
        builder.append(offset, 1_700_000_000_000 + rng.randint(-(10**12), 10**12), key, value, headers)
        offset += rng.choice([1, 1, 200])  # as compaction leaves them
    data = builder.build()
    struct.pack_into(">q", data, 0, base)
    data[22] |= 8 * is_logged
    return bytes(data), base + offset


def taken(kind, data, start, step):
    fetch, seen = kind(start, TopicPartition("t", 0), MemoryRecords(data), check_crcs=False), []
    while fetch:
        records = fetch.take(step)
        seen.append(([(one.offset, one.timestamp, one.value) for one in records], fetch.next_fetch_offset))
    return seen


@pytest.mark.parametrize("seed", range(30))
def test_records_and_positions_are_the_clients(seed):
    rng, data, end = random.Random(seed), b"", 0
    for _ in range(rng.randint(1, 4)):
        more, end = batch(rng, end, rng.choice([1, 4, 5, 6, 40]), is_logged=rng.random() < 0.3)
        data += more
    start, step = rng.choice([0, rng.randrange(end)]), rng.choice([1, 7, 1000])
    assert taken(Fetch, data, start, step) == taken(Fetcher.PartitionRecords, data, start, step)


@pytest.mark.parametrize("count", [19, 21, 2**31 - 1])
def test_a_batch_that_miscounts_its_records_is_refused(count):
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1 << 20)
    for offset in range(20):
        builder.append(offset, 0, None, b"a value of some length", [])
    data = builder.build()
    struct.pack_into(">i", data, 57, count)
    with pytest.raises(errors.CorruptRecordError):
        taken(Fetch, bytes(data), 0, 1000)
