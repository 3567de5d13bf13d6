"""Real workers, a real broker and a real Redis, with something going wrong. `--long` runs them at length."""

import random
import time
import uuid

import pytest
from kafka import KafkaAdminClient
from sklearn.metrics import adjusted_rand_score

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.engine import Engine
from tests.kafka.brokers import cluster
from tests.servers import RedisServer, Relay, make_topic
from tests.service.harness import Service, Up, analyzer, posts


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as server:
        yield server


@pytest.fixture
def service(kafka, topic, own_redis, tmp_path):
    with Service(Settings(kafka=kafka, topic=topic, redis=own_redis.url), tmp_path) as service:
        service.subscribe()
        yield service


def agrees_with_an_unbroken_run(service):
    service.counts_exactly(service.sent)
    engine = Engine(analyzer(), service.settings)
    engine.add([Message(**post) for post in posts(service.sent)])
    view, found = engine.view(), service.stories()
    expected = {int(one.id): int(story) for one, story in zip(view.messages, view.story_ids, strict=True)}
    assert len(set(expected.values())) > 3
    assert adjusted_rand_score([*expected.values()], [found[one] for one in expected]) >= 0.99
    assert found == expected, "the stories' ids differ"


@pytest.fixture
def up(tmp_path):
    with Up(tmp_path) as up:
        first = up.start()
        up.subscribe()
        first.kill()
        first.wait()
        yield up


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("kind", ["service", "up"], ids=["on Kafka", "up"])
def test_killed_at_random_moments(kind, request, long):
    service, chance = request.getfixturevalue(kind), random.Random(1)
    with service.under_load():
        for _ in range(50 if long else 3):
            # A new group spares the wait for the dead member's session to end.
            worker = service.start(group=uuid.uuid4().hex)
            worker.logged("Took up")
            time.sleep(chance.uniform(0, 1))
            worker.kill()
            worker.wait()
        service.start()
    agrees_with_an_unbroken_run(service)


def test_a_frozen_worker_is_replaced_and_then_refused(service):
    first = service.start()
    with service.under_load():
        service.advances()
        standby = service.start()
        standby.logged("Holding partitions [] of 1")
        assert service.status().worker.endswith(f":{first.pid}")
        with first.frozen():
            service.wait(lambda: service.status().worker.endswith(f":{standby.pid}"))
            service.advances()
        first.logged("A commit was refused")
        service.advances()
    assert first.metrics()["fenced_total"] >= 1
    agrees_with_an_unbroken_run(service)


def test_sigterm_finishes_the_batch_and_hands_over(service):
    worker = service.start()
    with service.under_load():
        service.advances()
        consumed = worker.metrics()["consumed_total"]
        worker.terminate()
        assert worker.wait(30) == 0
        assert service.status().matched >= consumed
        assert service.status().state == "no worker"
    service.start()
    agrees_with_an_unbroken_run(service)


def test_redis_restarts_then_fills_up(service, own_redis, long):
    worker = service.start()
    with service.under_load():
        for outage in (0, 0, 1, 5, 90) if long else (0,):  # in the longest, the worker leaves its group
            service.advances()
            own_redis.kill()
            service.wait(lambda: worker.get("/readyz")[0] == 503)
            time.sleep(outage)
            own_redis.start()
            service.wait(lambda: worker.get("/readyz")[0] == 200)
        service.advances()
        own_redis.client.config_set("maxmemory", 1)
        worker.logged("maxmemory")
        own_redis.client.config_set("maxmemory", 0)
        service.advances()
    assert worker.metrics()["errors_total redis"] >= 2
    agrees_with_an_unbroken_run(service)


def test_redis_comes_back_with_older_data(kafka, topic, tmp_path):
    with (
        RedisServer(tmp_path / "redis") as server,
        Service(Settings(kafka=kafka, topic=topic, redis=server.url), tmp_path) as service,
    ):
        service.subscribe()
        worker = service.start()
        service.send_more(1000)
        service.counts_exactly(1000)
        server.client.save()
        service.send_more(1000)
        service.counts_exactly(2000)
        with worker.frozen():
            server.kill()
            server.start()
            assert service.status().matched == 1000
        agrees_with_an_unbroken_run(service)  # though the stream is quiet


def test_the_reply_to_a_commit_is_lost(service, own_redis, long):
    with Relay(own_redis.port) as relay:
        worker = service.start(redis=f"redis://{relay.address}")
        with service.under_load():
            for lost in range(30 if long else 3):
                service.advances()
                relay.lose_reply_to = b'"stories":['
                service.wait(lambda lost=lost: relay.lost > lost)
        agrees_with_an_unbroken_run(service)
        assert worker.metrics()["fenced_total"] == 0


def test_the_broker_is_killed_and_comes_back(own_redis, tmp_path, long):
    with cluster(tmp_path) as [broker]:
        settings = Settings(kafka=broker.address, topic=make_topic(broker.address), redis=own_redis.url)
        with Service(settings, tmp_path) as service:
            service.subscribe()
            worker = service.start()
            service.send_more(1000)
            service.counts_exactly(1000)
            broker.kill()
            service.wait(lambda: worker.get("/healthz" if long else "/readyz")[0] == 503)
            assert worker.get("/livez")[0] == worker.get("/api/subscriptions")[0] == 200
            broker.start()
            service.send_more(1000)
            agrees_with_an_unbroken_run(service)
            service.wait(lambda: worker.get("/readyz")[0] == worker.get("/healthz")[0] == 200)


def test_the_topic_is_made_again(service):
    worker = service.start()
    service.send({"text": post["text"]} for post in posts(500))
    service.counts_exactly(500)
    with worker.frozen(), KafkaAdminClient(bootstrap_servers=service.settings.kafka) as admin:
        admin.delete_topics([service.settings.topic])
        make_topic(service.settings.kafka, 2, service.settings.topic)
        service.send({"text": post["text"]} for post in posts(700, 500))  # past the stored offset
        service.send(({"text": post["text"]} for post in posts(400, 1200)), partition=1)
    service.wait(lambda: service.status().matched >= 1600)
    assert service.status().matched == 1600
    assert "made again" in worker.log()
    assert worker.metrics()["lost_offsets_total"] >= 1
