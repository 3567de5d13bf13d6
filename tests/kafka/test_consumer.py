"""Reading Kafka: transactions, damaged replies, and partitions that are left out for a while."""

import random
import time

import pytest
from kafka import KafkaProducer

from streamclust.config import Settings
from streamclust.domain.topic import BATCH_RECORDS, TopicUnavailable
from streamclust.kafka.consumer import KafkaTopic
from streamclust.kafka.producer import Producer
from tests.kafka.brokers import cluster
from tests.servers import Relay, make_topic, until


def first_batch(topic, start=0):
    [batch] = until(lambda: topic.read("live", {0: start}, 0.05))
    return batch


def fill(kafka, topic, count):
    """Each partition with `count` records that hold their own offsets, uncompressed."""
    with Producer(Settings(kafka=kafka, topic=topic, kafka_compression="none")) as producer:
        for partition in range(producer.partitions()):
            for offset in range(count):
                producer.send(b"%d of %d" % (offset, partition), partition)


class Reading:
    """Checks that every record comes once, and in order."""

    def __init__(self, source, partitions):
        self.source, self.offsets = source, dict.fromkeys(range(partitions), 0)

    def read(self, partitions):
        batches = self.source.read("live", {one: self.offsets[one] for one in partitions}, 0.05)
        for partition, start, end, records, lost in batches:
            assert (partition in partitions, start, lost) == (True, self.offsets[partition], False)
            assert [one.value for one in records] == [
                b"%d of %d" % (at, partition) for at in range(start, end)
            ]
            self.offsets[partition] = end
        return [batch.partition for batch in batches]


@pytest.fixture(scope="module")
def relayed(tmp_path_factory):
    """A broker that is reached only through this relay."""
    with Relay() as relay, cluster(tmp_path_factory.mktemp("relayed"), relay=relay):
        yield relay


def test_markers_are_passed_and_an_open_transaction_is_no_lag(kafka, topic):
    """Else a producer that always has one open would keep a worker unhealthy, and its alerts off."""
    producer = KafkaProducer(bootstrap_servers=kafka, transactional_id=topic)
    producer.init_transactions()
    for value in (b"first", b"second", b"open"):
        producer.begin_transaction()
        producer.send(topic, value).get(30)
        if value != b"open":
            producer.commit_transaction()
    with KafkaTopic(Settings(kafka=kafka), topic, topic) as source:
        values, end = [], 0
        while end < 4:
            batch = first_batch(source, end)
            values, end = values + [record.value for record in batch.records], batch.end
        time.sleep(1)  # for the broker to be asked for the end
        assert (values, end, source.ends()) == ([b"first", b"second"], 4, {0: 4})
        producer.commit_transaction()
        assert [record.value for record in first_batch(source, end).records] == [b"open"]
    producer.close()


def test_partitions_left_out_at_random_lose_nothing_and_are_fetched_once(relayed):
    topic, count, chance = make_topic(relayed.address, 4), 5 * BATCH_RECORDS, random.Random(1)
    fill(relayed.address, topic, count)
    with KafkaTopic(Settings(kafka=relayed.address), topic, topic) as source:
        relayed.watch = b"%d of 0" % (count - 1)
        reading = Reading(source, 4)
        until(lambda: reading.read(chance.sample(range(4), 2)) and set(reading.offsets.values()) == {count})
        assert relayed.seen <= 1  # none, if it fell between two packets


def test_a_partition_that_is_asked_for_again_does_not_wait_for_the_backlog_of_the_others(apache_kafka):
    topic = make_topic(apache_kafka, 3)
    fill(apache_kafka, topic, 8 * BATCH_RECORDS + 1)
    with KafkaTopic(Settings(kafka=apache_kafka), topic, topic) as source:
        reading = Reading(source, 3)
        until(lambda: reading.read([0]))
        until(lambda: reading.read([1, 2]))
        assert 0 in [partition for _ in range(3) for partition in reading.read([0, 1, 2])]


@pytest.mark.timeout(180)
def test_a_damaged_reply_is_fetched_again_even_if_its_partition_is_left_out_meanwhile(relayed):
    topic = make_topic(relayed.address, 2)
    with Producer(Settings(kafka=relayed.address, topic=topic, kafka_compression="none")) as producer:
        for offset in range(2):
            producer.send(b"%d of 0" % offset)
            producer.flush()
    with KafkaTopic(Settings(kafka=relayed.address), topic, topic) as source:
        relayed.damage = b"0 of 0"
        with pytest.raises(TopicUnavailable, match="crc"):
            first_batch(source)
        assert "crc" in source.trouble()

        relayed.damage, reading = b"1 of 0", Reading(source, 2)
        until(lambda: reading.read([0]))
        assert (reading.offsets[0], source.trouble()) == (1, None)
        reading.read([1])
        until(lambda: reading.read([0]))
        assert reading.offsets[0] == 2


def test_it_stays_out_of_the_group_until_a_worker_asks_for_its_share(kafka):
    """Else a start that fails, as on a port that is taken, would take partitions from one that works."""
    settings, topic = Settings(kafka=kafka), make_topic(kafka, 2)
    with KafkaTopic(settings, topic, topic) as failing, KafkaTopic(settings, topic, topic) as working:
        until(lambda: working.share().partitions == {0, 1})
        time.sleep(2)
        assert working.share().partitions == {0, 1}
        assert not failing.share().partitions


def test_reading_works_with_an_old_version_given(apache_kafka, topic):
    fill(apache_kafka, topic, 3)
    with KafkaTopic(Settings(kafka=apache_kafka, kafka_version="2.3"), topic, topic) as source:
        assert first_batch(source).end == 3
