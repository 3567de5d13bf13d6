"""The worker in a thread, on a real Redis and a topic in memory or the stream of `up`."""

import itertools
import json
import logging
import random
import threading
import time
from collections import Counter
from functools import partial

import msgspec
import pytest
import redis

from streamclust.config import Settings
from streamclust.domain.edits import Merge, Mute, Pin
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.service import clustering
from streamclust.service import worker as loop
from streamclust.service.behind_routers import RoutedClusteringJob
from streamclust.service.clustering import ClusteringJob
from streamclust.service.parcels import Parcel
from streamclust.service.routing import RoutingJob
from streamclust.store import commits, dead_letters, edits, keys, reader, subscriptions
from streamclust.store.connection import connect
from streamclust.system.logs import JsonLines
from streamclust.text.analyzer import Analyzer
from tests.engine.streams import volume
from tests.memory_topic import MemoryTopic
from tests.servers import RedisServer, Relay, until
from tests.service.bench import Bench, Partitions, metrics, on_both_topics
from tests.service.harness import BRANDS, START, analyzer, posts, stories_by_message


@on_both_topics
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


@on_both_topics
def test_a_changed_query_becomes_true(bench):
    bench.subscribe(query="acem")
    bench.send(posts(1200))
    with bench.working():
        bench.settled(matched=0)
        bench.subscribe(query="acme")
        bench.settled(matched=200)
        first, second, *others = (story["id"] for story in bench.page()["stories"])
        edits.queue(bench.client, "all", Pin(first, "Chosen"))
        bench.subscribe(query="acme OR globex")
        bench.send(posts(60, 1200))
        bench.settled(matched=420, duplicates=0)
        bench.subscribe(query="acme")
        bench.settled(matched=210, duplicates=0, removed=210)
    view = bench.view()
    assert {message.text.split()[0] for message in view.messages} == {"acme"}
    assert all(view.story(story) for story in (second, *others))
    assert view.story(first).headline == "Chosen"


@on_both_topics
def test_a_narrowed_query_counts_the_expired_messages_again(bench):
    bench.send(posts(1200))
    with bench.working(capacity=100):
        bench.settled(matched=1200)
        bench.subscribe(query="acme")
        bench.settled(matched=200, too_old=0)
    assert volume(bench.view(), [], START, START + 1200, 1).sum() == 200


def test_a_query_that_cannot_be_parsed_stops_only_its_own_subscription(bench, caplog):
    bench.subscribe("acme", "acme")
    stored = bench.client.hget(keys.SUBSCRIPTIONS, "acme")
    bench.client.hset(keys.SUBSCRIPTIONS, "acme", stored.replace(b'"query":"acme"', b'"query":"(acme"'))
    bench.send(posts(60))
    with bench.working():
        bench.counts(60)
        assert "Cannot take up" in caplog.text
        bench.subscribe("acme", "acme OR globex")
        bench.counts(20, "acme")


def test_a_worker_of_another_topic_is_told_so_and_fences_nobody(bench, caplog):
    with bench.working() as worker:
        bench.settled(matched=0)
        other = Bench(bench.client, msgspec.structs.replace(bench.settings, topic="other"))
        with other.working():
            until(lambda: "a Redis database of its own" in caplog.text)
        assert metrics(worker)["fenced_total"] == 0


def test_status_says_when_nothing_can_arrive(bench, monkeypatch):
    with bench.working():
        until(lambda: bench.status().state == "live")
        monkeypatch.setattr(bench.topic, "trouble", lambda: "Kafka does not answer")
        until(lambda: (bench.status().state, bench.status().lag) == ("no broker", None))
        monkeypatch.undo()
        until(lambda: bench.status().state == "live")


def test_each_skipped_message_is_counted_by_its_reason(bench):
    unnamed, undated = {"text": "No id here", "ts": START, "author": "kim"}, {"text": "Nor a time"}
    page = json.dumps([{"id": "a", "text": "A good post", "ts": START}, {"id": "b"}, {"id": "c"}]).encode()
    bench.send([*posts(300), unnamed, unnamed, undated, undated, page, b"{oops", {"text": "Old", "ts": 1e9}])
    with bench.working() as worker:
        bench.settled(matched=304, duplicates=1, too_old=1, erased=0, rejected=3)
        found = metrics(worker)
    assert [found[f"skipped_total {reason} all"] for reason in ("duplicate", "too_old", "rejected")] == [
        1,
        1,
        3,
    ]
    assert found["rejected_total no_text"] == 2
    assert bench.page()["incomplete"]["too_old"] == 1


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


@on_both_topics
def test_an_id_sent_twice_counts_once_also_across_a_restart(bench):
    bench.send(posts(100))
    with bench.working():
        bench.counts(100)
    bench.send([*posts(100), posts(1, 7)[0] | {"id": "7"}, *posts(1, 100)])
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
        bench.counts(899)
    view = bench.view()
    assert (len(view.messages), bench.status().too_old) == (899, 1)
    assert all(now - 900 <= message.ts <= time.time() for message in view.messages)
    assert view.messages[520].ts == pytest.approx(now - 380, abs=1)
    assert bench.page()["stories"][0]["last_seen"] > now - 200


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


def test_partitions_give_the_stories_of_one_to_every_subscription(bench):
    topic, stream, rng = Partitions(), posts(9000), random.Random(0)
    homes = rng.choices(range(7), [50, 20, 10, 5, 2, 1, 0.1], k=len(stream))
    for partition in range(7):
        topic.add(post for post, home in zip(stream, homes, strict=True) if home == partition)
    with bench.working(topic, capacity=3000):
        bench.counts(9000)
        bench.subscribe("late")
        bench.counts(9000, "late")
    engine = Engine(analyzer(), Settings(capacity=3000))
    engine.add([Message(**post) for post in stream])
    for view in (bench.view(), bench.view("late")):
        assert (view.messages, view.story_ids.tolist()) == (
            engine.view().messages,
            engine.view().story_ids.tolist(),
        )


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

    sent, max_bytes = 0, 5000

    def partitions(self):
        return 1

    def send(self, value, partition, key):
        assert len(value) <= 5000
        self.sent += 1
        for _ in range(0 if self.sent == 2 else 2):
            self.append(value)

    def flush(self):
        pass


def test_parcels_that_are_split_lost_or_doubled_give_each_message_once(bench):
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


def test_behind_routers_partitions_are_merged_and_a_changed_query_becomes_true(bench):
    topic, routed, stream = Partitions(), Unreliable("routed"), posts(900)
    routed.send, topic.name = lambda value, *_: routed.append(value), bench.settings.topic
    for partition in range(3):
        topic.add(stream[partition::3])
    with (
        bench.working(topic, partial(RoutingJob, producer=routed)),
        bench.working(routed, RoutedClusteringJob, routed_topic="routed"),
    ):
        bench.settled(matched=900)
        assert [message.id for message in bench.view().messages] == list(range(900))
        for query, matched in (("acme", 150), ("acme OR globex", 300)):
            bench.subscribe(query=query)
            bench.settled(matched=matched, duplicates=0)


def test_a_router_says_that_it_has_caught_up_though_it_always_lags_a_little(bench, monkeypatch):
    routed = Unreliable("routed")
    routed.send = lambda value, *_: routed.append(value)
    bench.subscribe(query="nothing")
    bench.send(posts(60))
    router = loop.Worker(bench.topic, RoutingJob(bench.client, bench.settings, producer=routed))
    router._held.update()
    for _ in range(3):
        router._read()
        with monkeypatch.context() as patch:
            patch.setattr(bench.topic, "ends", lambda: {0: 61})
            router._flush()
    [batch] = routed.read("live", {0: 0}, 0)
    parcels = [msgspec.msgpack.decode(record.value, type=Parcel) for record in batch.records]
    assert [(parcel.lag, parcel.catching_up) for parcel in parcels] == [(1, True), (1, False)]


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
        assert [(one.state, one.story) for one in edits.unapplied(bench.client, "all")] == [
            ("refused", 10**9)
        ]


@on_both_topics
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
    monkeypatch.setattr("streamclust.service.clustered_subscription.HEARTBEAT", 1000)
    for number in range(50):
        bench.subscribe(f"idle{number}", f"nothing{number}")
    with bench.working():
        until(lambda: {status.state for status in reader.statuses(bench.client)} == {"live"})
        bench.client.config_resetstat()
        for step in range(1, 6):
            bench.send(posts(10, step * 10))
            bench.counts(step * 10)
        assert bench.client.info("commandstats")["cmdstat_eval"]["calls"] < 25


def test_subscriptions_take_turns_when_there_is_no_time_for_all(bench, monkeypatch):
    monkeypatch.setattr(clustering, "_GROUP", 0)
    for brand in BRANDS:
        bench.subscribe(brand, brand)
    subscriptions.remove(bench.client, "all")
    worker = loop.Worker(bench.topic, job := ClusteringJob(bench.client, bench.settings))
    worker.step()

    def one_turn():
        worker._read()
        worker._flush(seconds=0)
        job._committer.finish()
        assert [bench.page(brand)["matched"] for brand in BRANDS] == [
            bench.status(one).matched for one in BRANDS
        ]
        return sorted(bench.status(brand).matched for brand in BRANDS)

    for turn in range(2 * len(BRANDS)):  # all are busy all the time
        bench.send(posts(6, 6 * turn))
        counts = one_turn()
    assert counts == list(range(7, 13))

    freshest = max(BRANDS, key=lambda brand: bench.page(brand)["matched"])
    edits.queue(bench.client, freshest, Pin(bench.page(freshest)["stories"][0]["id"], "Chosen"))
    one_turn()
    assert "Chosen" in [story["headline"] for story in bench.page(freshest)["stories"]]
    with bench.working():  # it finds the offsets short of what has not had its turn
        for brand in BRANDS:
            bench.settled(brand, matched=12, duplicates=0)


def test_a_subscription_that_is_taken_over_has_its_turn_first(bench, monkeypatch):
    monkeypatch.setattr(clustering, "_GROUP", 0)
    bench.subscribe("orphan")
    with bench.working():
        until(lambda: bench.status("orphan").state == bench.status().state == "live")
    worker = loop.Worker(bench.topic, job := ClusteringJob(bench.client, bench.settings))
    with monkeypatch.context() as patch:
        patch.setattr(job, "partitions", lambda name, share: [0] * (name == "all"))
        worker._held.update()
        bench.send(posts(6))
        worker._read()
        worker._flush()
    worker._held.update()
    bench.send(posts(6, 6))
    worker._read()
    worker._flush(seconds=0)
    job._committer.finish()
    assert (bench.page()["matched"], bench.page("orphan")["matched"]) == (6, 12)


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_round_of_commits_that_fails_among_others_is_sent_again(bench, monkeypatch, is_stored):
    send, rounds = commits.send, itertools.count(1)

    def unreliable(client, requests):
        if next(rounds) not in (2, 11, 19):
            return send(client, requests)
        if is_stored:
            send(client, requests)
        raise redis.ConnectionError("lost")

    monkeypatch.setattr(clustering, "_GROUP", 0)  # a round for each subscription
    monkeypatch.setattr(commits, "send", unreliable)
    for brand in BRANDS:
        bench.subscribe(brand, brand)
    with bench.working() as worker:
        for step in range(4):
            bench.send(posts(60, 60 * step))
            for brand in BRANDS:
                bench.settled(brand, matched=10 * (step + 1), duplicates=0)
        assert metrics(worker)["errors_total redis"] >= 1
        assert metrics(worker)["fenced_total"] == 0
    assert [len(bench.view(brand)) for brand in BRANDS] == [40] * len(BRANDS)


def test_a_text_is_analysed_once_however_many_subscriptions_take_it(bench, monkeypatch):
    for number in range(5):
        bench.subscribe(f"too{number}")
    analysed, analyse = Counter(), Analyzer.__call__
    monkeypatch.setattr(
        Analyzer, "__call__", lambda self, texts, **how: analysed.update(texts) or analyse(self, texts, **how)
    )
    bench.send(posts(600))
    with bench.working():
        for status in reader.statuses(bench.client):
            bench.settled(status.name, matched=600)
    assert {analysed[post["text"]] for post in posts(600)} == {1, 2}  # again if it competes for a headline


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


@pytest.mark.parametrize("bound", [{"retention": "20m", "capacity": 2100}, {"capacity": 2000}])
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


def test_a_worker_that_compiles_takes_no_work_and_is_not_shown_as_missing(bench):
    compiled = threading.Event()

    class Compiling(ClusteringJob):
        def warm_up(self):
            compiled.wait(60)

    bench.subscribe("new")
    bench.send(posts(10))
    with bench.working(job=Compiling):
        until(lambda: bench.status("new").state == "catching up")
        assert bench.status("new").worker is None
    with bench.working(job=Compiling):  # the first one stopped without waiting for the compiler
        assert bench.status("new").matched == 0
        compiled.set()
        bench.counts(10, "new")
