"""Three nodes that stop and die. One subscription is read by `run` alone, and one through `route`."""

import signal
from contextlib import contextmanager, suppress

import pytest
from kafka import KafkaAdminClient, errors

from streamclust.config import Settings
from streamclust.domain.topic import RecordBatch, TopicUnavailable
from streamclust.kafka.consumer import KafkaTopic
from tests.kafka.brokers import cluster
from tests.servers import make_topic, until
from tests.service.harness import Service, posts

pytestmark = pytest.mark.timeout(1800)


class Cluster:
    def __init__(self, nodes):
        self.nodes = {node.id: node for node in nodes}
        self.addresses = ",".join(node.address for node in nodes)

    def make_topic(self, *replicas, **configs):
        """`replicas` has each partition's nodes, the leader first."""
        return make_topic(self.addresses, assignments=dict(enumerate(replicas)), configs=configs)

    def partitions(self, topic):
        def described():
            alive = [node.address for node in self.nodes.values() if node.process.poll() is None]
            with suppress(errors.KafkaError), KafkaAdminClient(bootstrap_servers=alive) as admin:
                return admin.describe_topics([topic])[0]["partitions"]

        return sorted(until(described), key=lambda one: one["partition_index"])

    def leader(self, topic, partition=0):
        return self.nodes.get(self.partitions(topic)[partition]["leader_id"])

    def heal(self, *topics):
        """Start what is down, and wait as an operator does before stopping the next."""
        for node in self.nodes.values():
            if node.process.poll() is not None:
                node.start()
        for topic in (*topics, "__consumer_offsets"):
            until(lambda topic=topic: self._in_sync(topic), 180)

    def _in_sync(self, topic):
        return all(len(one["isr_nodes"]) == len(one["replica_nodes"]) for one in self.partitions(topic))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    quick = {"broker.session.timeout.ms": 5000, "unclean.leader.election.interval.ms": 1000}
    with cluster(tmp_path_factory.mktemp("cluster"), 3, properties=quick) as nodes:
        yield Cluster(nodes)


@pytest.fixture
def three(running):
    for node in running.nodes.values():
        if node.process.poll() is not None:
            node.start()
    return running


@contextmanager
def both_ways(three, redis_url, tmp_path):
    """Under one load, which both must count exactly in the end. Yields a wait for all to be well again."""
    replicas, safe = ([1, 2, 3], [2, 3, 1], [3, 1, 2]), {"min.insync.replicas": "2"}
    topic, routed_topic = (three.make_topic(*replicas, **safe) for _ in range(2))
    shared = {"kafka": three.addresses, "topic": topic}
    with (
        Service(Settings(**shared, redis=redis_url), tmp_path) as alone,
        Service(Settings(**shared, redis=f"{redis_url}/1", routed_topic=routed_topic), tmp_path) as routed,
    ):
        alone.subscribe()
        routed.subscribe()
        workers = [alone.start(), routed.start("route"), routed.start()]

        def goes_on():
            sent = alone.sent
            for service in (alone, routed):
                service.wait(lambda service=service: service.status().matched > sent)
            alone.wait(lambda: all(worker.get("/readyz")[0] == 200 for worker in workers))

        with alone.under_load(120):
            goes_on()
            yield goes_on, topic, routed_topic
        alone.counts_exactly(alone.sent)
        routed.counts_exactly(alone.sent)
        assert [worker.metrics()["lost_offsets_total"] for worker in workers] == [0, 0, 0]


def test_a_rolling_restart_and_a_killed_leader(three, redis_url, tmp_path, long):
    with both_ways(three, redis_url, tmp_path) as (goes_on, *topics):
        for _ in range(3 if long else 1):
            for node in three.nodes.values():
                node.stop()
                three.heal(*topics)
            goes_on()
            three.leader(topics[0]).kill()
            goes_on()
            three.heal(*topics)


def test_a_partition_without_a_leader_stops_no_other(three, redis_url, tmp_path):
    topic = three.make_topic([1], [3])
    with Service(Settings(kafka=three.addresses, topic=topic, redis=redis_url), tmp_path) as service:
        service.subscribe()
        worker = service.start()
        service.send(posts(100), 0)
        service.send(posts(100, 100), 1)
        service.counts_exactly(200)
        worker.terminate()
        worker.wait()
        service.send(posts(100, 200), 1)
        three.nodes[3].stop()
        until(lambda: not three.leader(topic, 1))

        service.subscribe("new")  # which has to wait, since its start in that partition is unknown
        worker = service.start()
        worker.logged("Partitions [1] have no leader")
        service.send(posts(100, 300), 0)
        service.counts_exactly(300)
        service.wait(lambda: worker.get("/readyz")[0] == 200)

        three.nodes[3].start()  # a broker that this worker has never heard of
        service.counts_exactly(400)
        service.counts_exactly(400, "new")


def test_after_an_outage_a_new_leader_has_a_shorter_log(three, redis_url, tmp_path):
    topic = three.make_topic([1, 2], **{"unclean.leader.election.enable": "true"})
    first, second, third = three.nodes.values()
    settings = Settings(kafka=three.addresses, topic=topic, redis=redis_url)
    with Service(settings, tmp_path) as service, KafkaTopic(settings, topic, topic) as source:

        def read(offsets):
            with suppress(TopicUnavailable):
                return source.read("live", offsets, 0.05)

        service.subscribe()
        worker = service.start()
        service.send_more(100)
        service.counts_exactly(100)
        second.stop()
        service.send_more(100)  # which only the first has
        service.counts_exactly(200)
        until(lambda: read({0: 199}))

        first.kill()
        third.process.send_signal(signal.SIGSTOP)
        try:
            worker.logged("cannot reach Kafka")
        finally:
            third.process.send_signal(signal.SIGCONT)
        second.start()
        until(lambda: three.leader(topic) is second, 180)
        service.wait(lambda: "Kafka no longer has offset 200; going on from 100" in worker.log())
        service.send_more(150)
        service.counts_exactly(350)
        assert worker.metrics()["lost_offsets_total"] == 1

        # A reader that had left the partition out learns of it too, though the log is long enough again.
        assert not any(read({}) for _ in range(20))
        assert until(lambda: read({0: 200})) == [RecordBatch(0, 200, 100, (), lost=True)]
