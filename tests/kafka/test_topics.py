"""What a broker does to a topic while a worker reads it. Every count is exact."""

import random
import time

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from kafka.coordinator.consumer import ConsumerCoordinator
from kafka.record.default_records import DefaultRecordBatch

from streamclust.config import Settings
from streamclust.kafka.consumer import KafkaTopic
from streamclust.kafka.producer import Producer
from tests.kafka.brokers import cluster
from tests.servers import make_topic, until
from tests.service.harness import Service, posts, value


@pytest.fixture
def admin(apache_kafka):
    with KafkaAdminClient(bootstrap_servers=apache_kafka) as admin:
        yield admin


@pytest.fixture
def serve(apache_kafka, redis_url, tmp_path):
    def serve(topic, kafka=apache_kafka, **more):
        service = Service(Settings(kafka=kafka, topic=topic, redis=redis_url, **more), tmp_path)
        service.subscribe()
        return service

    return serve


def transactional(kafka, name):
    producer = KafkaProducer(bootstrap_servers=kafka, transactional_id=name, transaction_timeout_ms=600_000)
    producer.init_transactions()
    return producer


def begin(producer, topic, records, partitions=1):
    producer.begin_transaction()
    for post in records:
        producer.send(topic, value(post), b"%d" % (post["id"] % 100), partition=post["id"] % partitions)
    producer.flush()


def earliest(admin, topic):
    [found] = admin.list_partition_offsets({TopicPartition(topic, 0): -2}).values()
    return found.offset


def test_aborted_transactions_are_not_counted(apache_kafka, serve):
    topic = make_topic(apache_kafka, 2)
    kept, dropped = (transactional(apache_kafka, f"{topic}-{name}") for name in ("kept", "dropped"))
    with serve(topic) as service:
        service.start()
        for first in range(0, 600, 200):  # their records lie between each other's
            begin(dropped, topic, posts(100, first + 100), 2)
            begin(kept, topic, posts(100, first), 2)
            kept.commit_transaction()
            dropped.abort_transaction()
            service.counts_exactly(first // 2 + 100)
        service.subscribe("late")
        service.counts_exactly(300, "late")
        assert sorted(service.stories()) == [number for number in range(600) if number % 200 < 100]
    kept.close()
    dropped.close()


def stored_batches(folder):
    """Of a partition's files, which the cleaner may be replacing."""
    batches = []
    for file in folder.glob("*.log"):
        try:
            data = file.read_bytes()
        except FileNotFoundError:
            continue
        while len(data) >= (size := 12 + int.from_bytes(data[8:12])):
            batches.append(DefaultRecordBatch(data[:size]))
            data = data[size:]
    return batches


def test_a_compacted_topic_with_emptied_markers(serve, tmp_path):
    """The cleaner keeps the marker that began a producer's epoch, but without its record."""
    eager = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "1"}
    with cluster(tmp_path) as [node]:
        topic = make_topic(node.address, configs=eager | {"segment.ms": "100"})
        producer = transactional(node.address, topic)
        begin(producer, topic, posts(100))
        producer.commit_transaction()
        begin(producer, topic, posts(100, 200))
        transactional(node.address, topic).close()  # its successor, which aborts what it left open
        producer.close()

        def is_compacted():
            writer.send(value(last), key=b"99")  # each starts a segment, and so a round of cleaning
            writer.flush()
            time.sleep(0.2)
            batches = stored_batches(node.directory / f"data/{topic}-0")
            emptied = [batch.is_control_batch for batch in batches if not batch.records_count]
            return any(emptied) and not any(batch.records_count for batch in batches if not batch.base_offset)

        with Producer(Settings(kafka=node.address, topic=topic)) as writer:
            *newer, last = posts(100, 100)
            for post in newer:
                writer.send(value(post), key=b"%d" % (post["id"] % 100))
            until(is_compacted, 120)
        with serve(topic, node.address) as service:
            worker = service.start()
            service.wait(lambda: service.status().matched >= 100 and not service.status().lag)
            assert sorted(service.stories()) == [*range(100, 200)]
            assert worker.metrics()["lost_offsets_total"] == 0


def test_retention_passes_the_stored_offset(apache_kafka, serve, admin):
    def keep(milliseconds):
        admin.alter_configs([ConfigResource("topic", topic, {"retention.ms": str(milliseconds)})])

    topic = make_topic(apache_kafka)
    with serve(topic) as service:
        worker = service.start()
        service.send_more(100)
        service.counts_exactly(100)
        worker.terminate()
        worker.wait()
        service.send_more(250)
        keep(1)
        until(lambda: earliest(admin, topic) == 350, 400)  # five minutes, on a broker with the defaults
        keep(-1)
        worker = service.start()
        worker.logged("Kafka no longer has offset 100")
        service.send_more(50)
        service.counts_exactly(150)
        metrics = worker.metrics()
        assert (metrics["lost_offsets_total"], metrics["lost_records_total"]) == (1, 250)


def test_partitions_are_added_under_load(apache_kafka, serve, admin):
    topic = make_topic(apache_kafka)
    with serve(topic) as service:
        service.start()
        with service.under_load():
            service.advances()
            admin.create_partitions({topic: 3})
            until(lambda: len(admin.describe_topics([topic])[0]["partitions"]) == 3)
            for partition in (1, 2):
                service.send(posts(100, -100 * partition), partition)
        service.counts_exactly(service.sent + 200)


def test_a_rebalance_that_outlasts_a_poll_is_finished(apache_kafka, admin, monkeypatch):
    assign = ConsumerCoordinator._perform_assignment

    def assign_slowly(*arguments):
        assignment = assign(*arguments)
        time.sleep(0.5)
        return assignment

    name = make_topic(apache_kafka)
    with KafkaTopic(Settings(kafka=apache_kafka), name, name) as topic:
        until(lambda: topic.share().settled)
        monkeypatch.setattr(ConsumerCoordinator, "_perform_assignment", assign_slowly)
        admin.create_partitions({name: 3})
        until(lambda: (share := topic.share()).settled and share.partitions == {0, 1, 2}, 30)


def test_a_router_sends_smaller_records_to_a_topic_that_refuses_large_ones(apache_kafka, serve):
    routed = make_topic(apache_kafka, configs={"max.message.bytes": "40000"})
    with serve(make_topic(apache_kafka), routed_topic=routed) as service:
        service.send_more(1500)
        service.send([{"text": random.Random(1).randbytes(30_000).hex()}])  # no part of it would fit
        service.send_more(100)
        router = service.start("route")
        service.start()
        service.counts_exactly(1600)
        assert "MessageSizeTooLarge" in router.log()
        service.wait(lambda: router.metrics()["rejected_total too_large"] == 1)


@pytest.mark.parametrize("compression", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_compression(apache_kafka, admin, topic, compression):
    with Producer(Settings(kafka=apache_kafka, topic=topic, kafka_compression=compression)) as producer:
        producer.send(b"a" * 100_000)
    [size] = [
        partition["partition_size"]
        for broker in admin.describe_log_dirs({topic: [0]})
        for folder in broker["log_dirs"]
        for one in folder["topics"]
        for partition in one["partitions"]
    ]
    assert (size > 100_000) == (compression == "none")
    consumer = KafkaConsumer(bootstrap_servers=apache_kafka, auto_offset_reset="earliest")
    consumer.assign([TopicPartition(topic, 0)])
    assert next(consumer).value == b"a" * 100_000
    consumer.close()
