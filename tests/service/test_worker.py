"""The worker in a thread, on a real Redis and a topic in memory."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import msgspec
import pytest

from streamclust.config import Settings
from streamclust.kafka.topic import MemoryTopic, Share
from streamclust.service import worker as loop
from streamclust.service.clustering import ClusteringJob
from streamclust.service.logs import JsonLines
from streamclust.service.routing import RoutedClusteringJob, RoutingJob
from streamclust.store import dead_letters, edits, keys, reader, subscriptions
from streamclust.store.connection import connect
from streamclust.store.replica import Replica
from streamclust.story import Merge, Mute, Pin
from tests.servers import RedisServer, Relay, until
from tests.service.harness import BRANDS, START, analyzer, posts, samples, stories_by_message, value


class Bench:
    def __init__(self, client, settings):
        self.client, self.settings, self.topic = client, settings, MemoryTopic()

    def subscribe(self, name="all", query="*", since=None):
        subscriptions.add(self.client, name, query, since)

    def send(self, records):
        for record in records:
            self.topic.append(value(record))

    @contextmanager
    def working(self, topic=None, job=ClusteringJob, **changes):
        settings = msgspec.structs.replace(self.settings, **changes)
        worker = loop.Worker(topic or self.topic, job(self.client, settings))
        with ThreadPoolExecutor() as pool:
            self.running = running = pool.submit(worker.run)
            try:
                yield worker
            finally:
                worker.stop()
                running.result()

    def counts(self, count, name="all"):
        until(lambda: self.running.done() or self.page(name)["matched"] >= count, 200)
        assert self.page(name)["matched"] == reader.status(self.client, name).matched == count

    def page(self, name="all"):
        return json.loads(reader.front_page(self.client, name))

    def view(self):
        return Replica(self.client, "all", analyzer(), self.settings).engine().view()

    def stored_bytes(self):
        return sum(self.client.memory_usage(key, samples=0) for key in self.client.scan_iter())


@pytest.fixture
def bench(redis_client, redis_settings):
    bench = Bench(redis_client, redis_settings)
    bench.subscribe()
    return bench


def metrics(worker):
    return samples(worker.probe("metrics")[1].decode())


def test_subscriptions_come_and_go_while_it_runs(bench):
    bench.send(posts(600))
    with bench.working() as worker:
        bench.counts(600)
        bench.subscribe("Акме", "acme")
        bench.subscribe("new only", "acme", since="latest")
        bench.counts(100, "Акме")
        bench.send(posts(60, 600))
        bench.counts(10, "new only")
        bench.counts(110, "Акме")
        assert metrics(worker)["matched_total Акме"] == 110

        subscriptions.remove(bench.client, "Акме")
        bench.send(posts(60, 660))
        bench.counts(720)
        until(lambda: not any("Акме" in series for series in metrics(worker)))
    assert bench.client.keys("*Акме*") == []


def test_a_name_used_again_starts_afresh(bench):
    bench.send(posts(600))
    with bench.working():
        bench.counts(600)
        subscriptions.remove(bench.client, "all")
        bench.subscribe(query="acme")
        bench.counts(100)


def test_a_new_query_keeps_the_stories(bench):
    bench.subscribe(query="acme")
    bench.send(posts(1200))
    with bench.working():
        bench.counts(200)
        before = {story["id"] for story in bench.page()["stories"]}
        bench.subscribe(query="acme OR globex")
        time.sleep(3 * loop.FOLLOW_EVERY)
        bench.send(posts(60, 1200))
        bench.counts(220)
    view = bench.view()
    assert before
    assert all(view.story(story) for story in before)


def test_bad_records_are_counted_and_kept_once_however_often_they_are_read(bench):
    bad = {
        "not_json": b"{oops",
        "not_utf8": '{"text": "Привет"}'.encode("cp1251"),
        "empty": None,
        "no_text": b'{"id": 1}',
        "too_large": b'{"text": "' + b"x" * 10_000_000 + b'"}',
        "too_deep": b"[" * 200_000 + b"]" * 200_000,
    }
    bench.send([*bad.values(), *posts(6)])
    with bench.working() as worker:
        bench.counts(6)
        bench.subscribe("acme", "acme")
        bench.counts(1, "acme")
        assert [metrics(worker)[f"rejected_total {reason}"] for reason in bad] == [1] * len(bad)
    letters = [fields for _, fields in bench.client.xrange(keys.DEAD_LETTERS)]
    assert [(int(one[b"offset"]), one[b"reason"].decode()) for one in letters] == list(enumerate(bad))
    assert letters[0][b"value"] == b"{oops"
    assert max(len(one[b"value"]) for one in letters) == dead_letters.KEPT_BYTES


def test_an_id_sent_twice_counts_once_also_across_a_restart(bench):
    bench.send(posts(100))
    with bench.working():
        bench.counts(100)
    bench.send([*posts(100), {"id": "7", "text": "the same id as text"}, *posts(1, 100)])
    with bench.working():
        bench.counts(101)
    assert reader.status(bench.client, "all").duplicates == 101


def test_wild_times_neither_expire_nor_freeze_the_stories(bench):
    now = time.time()
    stream = [post | {"ts": now - 900 + post["id"]} for post in posts(900)]
    wild = {
        500: 0,
        510: now + 3e8,
        520: (now - 380) * 1000,
        530: now - 4e7,
        540: now - 800,
        550: -5,
        560: 1e300,
    }
    for number, ts in wild.items():
        stream[number]["ts"] = ts
    bench.send(stream)
    with bench.working(retention="1h"):
        bench.counts(900)
    view = bench.view()
    assert len(view.messages) == 900
    assert all(now - 4e7 <= message.ts <= time.time() for message in view.messages)
    assert view.messages[520].ts == pytest.approx(now - 380, abs=1)
    assert bench.page()["stories"][0]["last_seen"] > now - 200


class Partitions(MemoryTopic):
    """Several topics in memory as the partitions of one. No test broker can add a partition to a topic."""

    def __init__(self):
        self.name, self.parts = "parts", []

    def add(self, records):
        self.parts.append(MemoryTopic())
        for record in records:
            self.parts[-1].append(value(record))

    def share(self):
        return Share("", len(self.parts), frozenset(range(len(self.parts))))

    def ends(self):
        return {number: part.ends()[0] for number, part in enumerate(self.parts)}

    def offsets_at(self, partitions, since):
        return {number: self.parts[number].offsets_at([0], since)[0] for number in partitions}

    def read(self, lane, offsets, wait):
        return [
            batch._replace(partition=number)
            for number, start in offsets.items()
            for batch in self.parts[number].read(lane, {0: start}, wait / len(offsets))
        ]


def test_a_partition_is_added_and_replays_older_messages(bench):
    topic, stream = Partitions(), posts(2000)
    topic.add(stream[::2])
    with bench.working(topic):
        bench.counts(1000)
        topic.add(stream[1::2])
        bench.counts(2000)
    assert reader.status(bench.client, "all").duplicates == 0
    assert len(bench.view().messages) == 2000
    assert bench.page()["stories"][0]["last_seen"] > START + 1500


def test_partitions_read_together_are_merged_by_time(bench):
    topic, stream = Partitions(), posts(300)
    for start in range(3):
        topic.add(stream[start::3])
    with bench.working(topic):
        bench.counts(300)
    assert [message.id for message in bench.view().messages] == list(range(300))


def test_a_partition_that_has_become_shorter_is_read_from_its_start(bench):
    bench.send(posts(100))
    with bench.working():
        bench.counts(100)
    bench.topic = MemoryTopic()
    bench.send(posts(30, 100))
    with bench.working() as worker:
        bench.counts(130)
        assert metrics(worker)["lost_offsets_total"] == 1


class Unreliable(MemoryTopic):
    """A routed topic, and a producer that loses its second record and doubles the others."""

    sent = 0

    def partitions(self):
        return 1

    def send(self, value, partition, key):
        assert len(value) <= 5000
        self.sent += 1
        for _ in range(0 if self.sent == 2 else 2):
            self.append(value)

    def flush(self):
        pass


def test_parcels_that_are_split_lost_or_doubled_give_each_message_once(bench, monkeypatch):
    monkeypatch.setattr("streamclust.service.routing.MAX_RECORD_BYTES", 5000)
    routed = Unreliable("routed")
    router = partial(RoutingJob, producer=routed)
    bench.topic.name = bench.settings.topic
    bench.send([*posts(200), {"text": "too long for a parcel " * 300}, *posts(200, 200)])
    routed.append(b"a stranger's record")
    with bench.working(routed, RoutedClusteringJob, routed_topic="routed"):
        with bench.working(job=router):
            bench.counts(400)
        bench.topic = MemoryTopic(bench.topic.name)  # shorter than the stored offset
        bench.send(posts(50, 400))
        with bench.working(job=router):
            bench.counts(450)
    assert [message.id for message in bench.view().messages] == list(range(450))
    assert reader.status(bench.client, "all").duplicates == 0
    assert dead_letters.reasons(bench.client) == {"too_large": 1, "not_routed": 1}


def test_edits_wait_for_a_worker_and_survive_it(bench):
    bench.send(posts(1000))
    with bench.working():
        bench.counts(1000)
    first, second, third = (story["id"] for story in bench.page()["stories"][:3])
    for edit in (Mute(10**9), Mute(first), Merge(second, third), Pin(third, "Chosen")):
        edits.queue(bench.client, "all", edit)
    for _ in range(2):
        with bench.working():
            until(lambda: reader.status(bench.client, "all").state != "no worker")
        shown = {story["id"]: story["headline"] for story in bench.page()["stories"]}
        assert first not in shown
        assert shown[bench.view().story(second).id] == "Chosen"
        assert edits.pending(bench.client, "all") == 0


def test_events_say_whether_they_come_from_a_backfill(bench):
    bench.send(posts(1000))
    with bench.working():
        bench.counts(1000)
        until(lambda: reader.status(bench.client, "all").state == "live")
        backfilled = reader.events(bench.client, "all")
        bench.send(posts(1000, 1000))
        bench.counts(2000)
    assert {entry.catching_up for entry in backfilled} == {True}
    later = reader.events(bench.client, "all", backfilled[-1].id)
    assert {entry.catching_up for entry in later} == {False}
    assert later[0].at == pytest.approx(time.time(), abs=200)


def test_subscriptions_without_matches_are_not_committed_with_each_batch(bench, monkeypatch):
    monkeypatch.setattr("streamclust.service.clustering.HEARTBEAT", 1000)
    for number in range(50):
        bench.subscribe(f"idle{number}", f"nothing{number}")
    with bench.working():
        until(lambda: {status.state for status in reader.statuses(bench.client)} == {"live"})
        bench.client.config_resetstat()
        for step in range(1, 6):
            bench.send(posts(10, step * 10))
            bench.counts(step * 10)
        assert bench.client.info("commandstats")["cmdstat_eval"]["calls"] < 25


def test_pages_take_turns_when_ranking_is_slow_and_commits_do_not_wait(bench, monkeypatch):
    monkeypatch.setattr("streamclust.service.clustering._RANKING_MOST", 0)  # one page at each flush
    monkeypatch.setattr(loop, "FLUSH_EVERY", 0)
    for brand in BRANDS:
        bench.subscribe(brand, brand)
    subscriptions.remove(bench.client, "all")
    worker = loop.Worker(bench.topic, ClusteringJob(bench.client, bench.settings))
    bench.send(posts(600))
    for turn in range(2 * len(BRANDS)):  # all are busy all the time
        worker.step()
        statuses = reader.statuses(bench.client)
        assert {status.matched for status in statuses} == {99 + turn if turn else 0}
        assert all(status.catching_up for status in statuses if not bench.page(status.name)["matched"])
        bench.send(posts(6, 600 + 6 * turn))
    assert sorted(bench.page(brand)["matched"] for brand in BRANDS) == list(range(105, 111))

    freshest = max(BRANDS, key=lambda brand: bench.page(brand)["matched"])
    edits.queue(bench.client, freshest, Pin(bench.page(freshest)["stories"][0]["id"], "Chosen"))
    worker.step()
    assert "Chosen" in [story["headline"] for story in bench.page(freshest)["stories"]]
    for _ in range(len(BRANDS) + 1):  # the stream is quiet
        worker.step()
    assert {bench.page(brand)["matched"] for brand in BRANDS} == {112}
    assert {status.state for status in reader.statuses(bench.client)} == {"live"}


def test_a_failover_behind_one_address_is_followed(tmp_path):
    """As a managed Redis does it: the old primary becomes a replica, and keeps its connections."""
    with (
        RedisServer(tmp_path / "old", "--repl-diskless-sync-delay", 0) as old,
        RedisServer(tmp_path / "new", "--replicaof", "127.0.0.1", old.port) as new,
        Relay(old.port) as relay,
    ):
        settings = Settings(redis=f"redis://{relay.address}")
        bench = Bench(connect(settings), settings)
        bench.subscribe()
        with bench.working():
            bench.client = new.client
            until(lambda: new.client.exists(keys.SUBSCRIPTIONS))
            new.client.replicaof("NO", "ONE")
            old.client.replicaof("127.0.0.1", new.port)
            relay.target = new.port
            bench.send(posts(60))
            until(lambda: bench.page()["matched"] == 60, 30)


def test_unreadable_state_stops_only_its_own_subscription(bench, caplog):
    bench.subscribe("acme", "acme")
    bench.client.hset(keys.of("acme").state, "format", 99)
    bench.send(posts(60))
    with bench.working():
        bench.counts(60)
    assert "format 99" in caplog.text
    assert reader.status(bench.client, "acme").state == "no worker"


def test_health_follows_progress(bench, monkeypatch):
    monkeypatch.setattr(loop, "STALLED_AFTER", 0.5)
    monkeypatch.setattr(bench.topic, "read", lambda *_: time.sleep(0.01) or [])
    with bench.working() as worker:
        until(lambda: worker.probe("readyz")[0] == 200)
        bench.send(posts(10))
        until(lambda: worker.probe("healthz")[0] == 503)
        assert metrics(worker)["lag all"] == 10
        monkeypatch.delattr(bench.topic, "read")
        until(lambda: worker.probe("healthz")[0] == 200)


@pytest.mark.parametrize("bound", [{"retention": "30m"}, {"capacity": 2000}])
def test_redis_memory_is_flat(bench, bound, long):
    sizes, step = [], 1500
    with bench.working(**bound):
        for sent in range(0, 600_000 if long else 45_000, step):
            bench.send(posts(step, sent))
            bench.counts(sent + step)
            sizes.append(bench.stored_bytes() - bench.client.memory_usage(keys.of("all").events, samples=0))
    third = len(sizes) // 3
    assert max(sizes[2 * third :]) < 1.15 * max(sizes[third : 2 * third])


def test_a_viral_story_keeps_its_id_and_its_count_in_bounded_memory(bench, long):
    count = 1_000_000 if long else 30_000
    with bench.working(capacity=2000):
        bench.send(b'{"id": %d, "text": "RT the bank has closed its doors"}' % one for one in range(count))
        bench.counts(count)
    assert [(story["id"], story["size"]) for story in bench.page()["stories"]] == [(1, count)]
    assert len(stories_by_message(bench.client, "all", bench.settings)) <= 2500
    assert bench.stored_bytes() < 1_500_000


def test_logs_are_json_without_secrets():
    settings = Settings(redis="redis://me:p%40ss@host", token="t0ken", webhooks=("https://hooks.test/k3y",))
    record = logging.makeLogRecord({"msg": "p@ss p%40ss t0ken\nnext", "target": "https://hooks.test/k3y"})
    line = JsonLines(settings).format(record)
    assert "\n" not in line
    assert json.loads(line).items() >= {"message": "*** *** ***\nnext", "target": "***"}.items()
