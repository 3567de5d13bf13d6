"""Routers and several workers, and Redis as a Cluster and behind a Sentinel."""

from contextlib import suppress

import pytest
from kafka import KafkaAdminClient

from streamclust.config import Settings
from streamclust.domain.edits import Mute
from streamclust.store import edits, subscriptions
from streamclust.store.connection import FAILURES
from tests.servers import make_topic, redis_cluster, redis_sentinel
from tests.service.harness import BRANDS, Service


@pytest.fixture
def routed(kafka):
    return {"kafka": kafka, "topic": make_topic(kafka, 4), "routed_topic": make_topic(kafka, 4)}


def holders(service):
    return {int(status.worker.rpartition(":")[2]) for status in map(service.status, BRANDS) if status.worker}


def test_subscriptions_move_between_workers_under_load_on_a_redis_cluster(routed, tmp_path, long):
    with (
        redis_cluster(tmp_path) as nodes,
        Service(Settings(**routed, redis=nodes[0].url), tmp_path) as service,
    ):
        for brand in BRANDS:
            service.subscribe(brand, brand)
        router, worker = service.start("route"), service.start()
        with service.under_load():
            for _ in range(5 if long else 1):
                service.wait(lambda pids={worker.pid}: holders(service) == pids)
                next_router, next_worker = service.start("route"), service.start()
                service.wait(lambda pids={worker.pid, next_worker.pid}: holders(service) == pids)
                service.wait(lambda one=next_router: one.metrics()["routed_total"])
                router.kill()
                worker.kill()
                router, worker = next_router, next_worker
            service.subscribe()  # a backfill through the routers
            service.subscribe(odd := "Яндекс} 24/7: {all}", BRANDS[0])
            service.send([b"not json"])
        for brand in BRANDS:
            service.counts_exactly(service.sent // len(BRANDS), brand)
        service.counts_exactly(service.sent // len(BRANDS), odd)
        service.counts_exactly(service.sent)
        assert holders(service) == {worker.pid}
        assert all(node.client.dbsize() for node in nodes)
        assert len(service.stories()) == service.sent

        edits.queue(service.client, "all", Mute(service.stories()[0]))
        service.wait(lambda: not edits.unapplied(service.client, "all"))
        for name in (*BRANDS, "all", odd):
            subscriptions.remove(service.client, name)
        left = {key for node in nodes for key in node.client.scan_iter()}
        assert all(b"dead-letters" in key for key in left - {b"streamclust:working", b"streamclust:models"})


def test_scaling_out_and_back_keeps_the_count_even_if_routed_records_are_lost(routed, redis_url, tmp_path):
    with Service(Settings(**routed, redis=redis_url), tmp_path) as service:
        service.subscribe()
        with service.under_load():
            alone = service.start(routed_topic=None)
            service.advances()
            alone.terminate()
            alone.wait()

            router = service.start("route")
            router.logged("Took up")
            service.wait(lambda: router.metrics()["routed_total"])
            with KafkaAdminClient(bootstrap_servers=service.settings.kafka) as admin:
                admin.delete_topics([routed["routed_topic"]])
            make_topic(service.settings.kafka, 4, routed["routed_topic"])
            worker = service.start(group="behind routers")
            service.advances()
            for process in (router, worker):
                process.terminate()
            assert [router.wait(60), worker.wait(60)] == [0, 0]
        service.start(routed_topic=None)
        service.counts_exactly(service.sent)


def test_a_sentinel_failover(kafka, topic, tmp_path):
    with (
        redis_sentinel(tmp_path) as (url, kill_primary, replica),
        Service(Settings(kafka=kafka, topic=topic, redis=url), tmp_path) as service,
    ):
        service.subscribe()
        service.start()
        with service.under_load():
            service.advances()
            kill_primary()
            service.wait(lambda: replica.client.info()["role"] == "master")
            service.wait(lambda: answers(service))
            service.advances()
        service.counts_exactly(service.sent)
        assert len(service.stories()) == service.sent


def answers(service):
    with suppress(*FAILURES):
        return service.client.ping()
