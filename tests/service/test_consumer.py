"""Reading Kafka: transactions, damaged replies, and what a change of leader brings."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import KafkaProducer, TopicPartition, errors
from kafka.structs import OffsetAndMetadata, OffsetAndTimestamp

from streamclust.config import Settings
from streamclust.kafka import consumer
from streamclust.kafka.consumer import KafkaTopic
from streamclust.kafka.topic import Batch, Unavailable
from tests.servers import Relay, Tansu, make_topic, until


def first_batch(topic, start=0):
    [batch] = until(lambda: topic.read("live", {0: start}, 0.05))
    return batch


def produce(kafka, topic, value):
    producer = KafkaProducer(bootstrap_servers=kafka)
    producer.send(topic, value).get(30)
    producer.close()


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
        assert (values, end, source.ends()) == ([b"first", b"second"], 4, {0: 4})
        producer.commit_transaction()
        assert [record.value for record in first_batch(source, end).records] == [b"open"]
    producer.close()


def test_a_damaged_reply_is_fetched_again(tmp_path):
    with Relay() as relay, Tansu(tmp_path, advertised_port=relay.port) as broker:
        relay.target = broker.port
        topic = make_topic(relay.address)
        produce(relay.address, topic, b"precious")
        relay.damage = b"precious"
        with KafkaTopic(Settings(kafka=relay.address), topic, topic) as source, ThreadPoolExecutor() as pool:
            with pytest.raises(Unavailable, match="crc"):
                first_batch(source)
            assert pool.submit(first_batch, source).result(10).records[0].value == b"precious"


def test_a_truncation_is_heeded_whichever_call_reports_it(kafka, topic):
    """The client checks its position with a new leader in the background. No test broker truncates."""
    produce(kafka, topic, b"kept")
    with KafkaTopic(Settings(kafka=kafka), topic, topic) as source:
        first_batch(source)
        fork = {TopicPartition(topic, 0): OffsetAndMetadata(1, "", 0)}
        source._readers["live"]._fetcher._cached_log_truncation = errors.LogTruncationError(fork)
        assert source.read("live", {0: 5}, 0) == [Batch(0, 5, 1, (), lost=True)]


def test_the_end_falls_when_a_partition_becomes_shorter(kafka, topic, monkeypatch):
    """Else its lag would never reach 0 again."""
    produce(kafka, topic, b"dropped")
    with KafkaTopic(Settings(kafka=kafka), topic, topic) as source:
        assert source.ends() == {0: 1}
        emptied = {TopicPartition(topic, 0): OffsetAndTimestamp(0, -1, -1)}
        monkeypatch.setattr(source._admin, "list_partition_offsets", lambda *_: emptied)
        until(lambda: source.ends() == {0: 0}, 15)


def test_it_stays_out_of_the_group_until_a_worker_asks_for_its_share(kafka):
    """Else a start that fails, as on a port that is taken, would take partitions from one that works."""
    settings, topic = Settings(kafka=kafka), make_topic(kafka, 2)
    with KafkaTopic(settings, topic, topic) as failing, KafkaTopic(settings, topic, topic) as working:
        until(lambda: working.share().partitions == {0, 1})
        assert not failing._membership.settled


def test_a_partition_without_a_leader_is_named_as_the_trouble(kafka, topic, monkeypatch):
    def leaderless(*_):
        raise errors.LeaderNotAvailableError("partition 3")

    monkeypatch.setattr(consumer, "_SILENCE", 0.1)
    with KafkaTopic(Settings(kafka=kafka), topic, topic) as source:
        monkeypatch.setattr(source._admin, "list_partition_offsets", leaderless)
        until(lambda: "LeaderNotAvailable" in (source.trouble() or ""), 15)
