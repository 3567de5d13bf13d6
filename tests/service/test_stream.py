"""The stream of `up`, with the worker in a thread: its bounds, and erasures."""

import random
import shutil
import time
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.domain.topic import TopicUnavailable
from streamclust.formats.records import Decoder
from streamclust.history import History
from streamclust.store import erasing, keys
from streamclust.store.stream import chunks, deletions, writer
from tests.engine.streams import engine_of
from tests.servers import until
from tests.service.bench import StreamBench, metrics
from tests.service.harness import START, posts

LIMIT = 50_000  # bytes: about 1,500 posts
SECRET = {"id": "s-1", "ts": START, "text": "Quennell says the ferry sank", "author": "Ким", "source": "x"}
BARE_EDIT = {"id": "s-1", "source": "x", "text": "Quennell says the ferry is afloat", "edited": True}


@pytest.fixture
def bench(redis_client, redis_settings, tmp_path):
    return StreamBench(redis_client, redis_settings, tmp_path, LIMIT)


def stored(client):
    return [record for chunk in client.hvals(keys.STREAM_CHUNKS) for record in chunks.unpack(chunk)]


def fill(bench):
    """Send until it is refused, and give the count and the reason."""
    for sent in range(0, 100_000, 100):
        try:
            bench.send(posts(100, sent))
        except TopicUnavailable as error:
            return sent, str(error)
    pytest.fail("the stream has no bound")


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.text(min_size=1).map("a{}b".format), max_size=9), max_size=6), st.integers(0, 50))
def test_any_offset_reads_on_with_what_was_written(bench, monkeypatch, batches, skipped):
    monkeypatch.setattr(writer, "_CHUNK_RECORDS", 4)
    monkeypatch.setattr("streamclust.store.stream.topic.BATCH_RECORDS", 5)
    chunks.create(bench.client, 1 << 30)
    first, texts = chunks.state(bench.client).end, [text for batch in batches for text in batch]
    for batch in batches:
        bench.writer.write([Message(text) for text in batch])
    offset, read = first + min(skipped, len(texts)), []
    while found := bench.topic.read("live", {0: offset}, 0):
        [(_, start, end, records, lost)] = found
        assert (start, lost, [one.offset for one in records]) == (offset, False, list(range(start, end)))
        offset, read = end, read + [Decoder().decode(one.value)[0].text for one in records]
    assert read == texts[skipped:]


def test_unread_posts_are_never_dropped_and_a_full_stream_says_why(bench):
    with bench.working(retention="1s"):
        sent, reason = fill(bench)
        assert "nobody has read" in reason
        time.sleep(0.6)  # for a trim
    assert chunks.state(bench.client).first == 0
    bench.subscribe()
    with bench.working():
        bench.send(posts(100, sent))  # it waits for room
        bench.settled(matched=sent + 100, duplicates=0)


def test_the_slowest_subscription_holds_the_stream_and_is_named(bench, monkeypatch):
    monkeypatch.setattr(writer, "PATIENCE", 1)
    bench.subscribe()
    bench.subscribe("stuck")
    stored = bench.client.hget(keys.SUBSCRIPTIONS, "stuck")
    bench.client.hset(keys.SUBSCRIPTIONS, "stuck", stored.replace(b'"query":"*"', b'"query":"(acme"'))
    with bench.working():
        bench.settled(matched=0)
        sent, reason = fill(bench)
        assert "'stuck' has yet to read" in reason
        bench.subscribe("stuck", "acme OR NOT acme")
        bench.settled("stuck", matched=sent)


def test_far_more_than_fits_passes_through_while_queries_change(bench, monkeypatch):
    monkeypatch.setattr("streamclust.service.clustered_subscription.HEARTBEAT", 0.3)
    monkeypatch.setattr("streamclust.service.worker.FOLLOW_EVERY", 0.1)
    chance = random.Random(0)
    bench.subscribe()
    with bench.working() as worker:
        for sent in range(0, 4000, 200):
            bench.send(posts(200, sent))
            bench.subscribe("fickle", chance.choice(["acme", "globex", "hooli"]))
            assert chunks.state(bench.client).bytes < 1.2 * LIMIT
        bench.settled(matched=4000, duplicates=0)
        until(lambda: chunks.state(bench.client).bytes <= 0.9 * LIMIT)
        bench.subscribe("late")
        bench.settled("late", matched=len(stored(bench.client)))
        assert metrics(worker)["lost_offsets_total"] == 0
    assert 500 < bench.status("late").matched < 2000


def test_posts_that_were_read_go_after_the_retention(bench, monkeypatch):
    bench.subscribe()
    bench.send(posts(100))
    with bench.working():
        bench.settled(matched=100)
        assert len(stored(bench.client)) == 100
        later = SimpleNamespace(time=lambda: time.time() + 31 * 86400)
        monkeypatch.setattr("streamclust.store.stream.topic.time", later)
        until(lambda: chunks.state(bench.client)[:3] == (100, 100, 0))
    assert (stored(bench.client), bench.client.xlen(keys.STREAM)) == ([], 0)


def test_a_nearly_full_disk_refuses_posts_before_redis_fails(bench, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 << 20))
    with pytest.raises(TopicUnavailable, match="nearly full: 5 MB are free"):
        bench.send(posts(1))
    assert not stored(bench.client)


@pytest.mark.parametrize("whose", [{"id": "s-1"}, {"id": "s-1", "source": "x"}, {"author": "@ким"}], ids=str)
def test_an_erased_post_leaves_the_stream_and_cannot_come_back(bench, whose):
    bench.send([*posts(50), SECRET, BARE_EDIT, *posts(50, 50)])
    assert erasing.erase(bench.client, bench.settings, **whose).stream == 2
    assert bench.send([SECRET, *posts(1, 100), BARE_EDIT | {"text": "Quennell again"}]) == 2
    assert bench.send([BARE_EDIT]) == 1
    assert not [one for one in stored(bench.client) if b"Quennell" in one or b"s-1" in one]

    assert bench.send([SECRET | {"ts": time.time() + 1, "text": "A fresh start"}]) == 0
    bench.subscribe()
    with bench.working():
        bench.settled(matched=102, rejected=0)
    sizes = [len(chunk) + chunks._OVERHEAD for chunk in bench.client.hvals(keys.STREAM_CHUNKS)]
    assert chunks.state(bench.client).bytes == sum(sizes)


def test_a_deleted_post_leaves_the_stream_once_all_have_read_the_deletion(bench, monkeypatch):
    rewrites = []
    monkeypatch.setattr(deletions, "SHORTEST_PAUSE", 0.02)
    monkeypatch.setattr(deletions, "_PAUSE", 0)
    monkeypatch.setattr(deletions, "rewrite_file", rewrites.append)
    bench.subscribe()
    bench.send([*posts(50), SECRET, BARE_EDIT, SECRET | {"source": "y", "text": "Another one", "id": "s-2"}])
    bench.send([SECRET | {"deleted": True}])

    def is_stored():
        return b"Quennell" in b"".join(stored(bench.client))

    with deletions.purging(bench.client, bench.settings.topic):
        time.sleep(0.1)
        assert is_stored()
        with bench.working():
            until(lambda: not is_stored() and len(rewrites) == 1)
            bench.send([SECRET])
            until(lambda: not is_stored() and len(rewrites) == 2)
            bench.subscribe("late")
            bench.settled("late", matched=51)
            bench.settled(matched=51)


def test_a_deletion_that_has_had_its_post_takes_no_other_with_that_number(bench):
    bench.send([SECRET, {"id": "s-1", "text": "", "deleted": True}])
    deletions.purge(bench.client, 2)
    bench.send([SECRET | {"text": "From another spreadsheet"}])
    deletions.purge(bench.client, 3)
    assert [Decoder().decode(one)[0].text for one in stored(bench.client) if one] == [
        "From another spreadsheet"
    ]


def test_an_undated_change_does_not_go_by_its_neighbours_time(bench):
    """As when a file or a request has late news of yesterday, and then changes to today's posts."""
    sent = [{"id": id, "ts": START + 86_400, "text": f"Post {id}"} for id in "ab"]
    sent += [
        {"id": "a", "text": "", "deleted": True, "near": START},
        {"id": "b", "text": "Post b, corrected", "edited": True, "near": START},
    ]
    view = engine_of([Message(**one) for one in sent]).view()
    assert [one.text for one in view.messages] == ["Post b, corrected"]
    assert view.span == (START + 86_400, START + 86_400)
    bench.send(sent)
    deletions.purge(bench.client, len(sent))
    assert b"Post a" not in b"".join(stored(bench.client))


def kept_of(messages):
    history = History()
    history.add(messages)
    return sorted((one.id, one.source, one.text) for one, *_ in history.assignments())


@pytest.mark.parametrize("seed", range(10))
def test_purging_leaves_a_new_subscription_the_same_posts_though_ids_are_reused(bench, seed):
    chance, sent, live = random.Random(seed), [], []
    for number in range(30):
        if live and chance.random() < 0.35:
            id, source = live.pop(chance.randrange(len(live)))
            sent.append(
                {"id": id, "source": source, "ts": START + number * 7200, "text": "", "deleted": True}
            )
        else:
            live.append(name := (chance.randrange(8), chance.choice("xy")))
            sent.append({"id": name[0], "source": name[1], "ts": START + number * 7200, "text": f"w{number}"})
        if number % 10 == 9:
            bench.send(sent[-10:])
            deletions.purge(bench.client, number + 1)
    chunks_by_end = sorted(bench.client.hgetall(keys.STREAM_CHUNKS).items())
    left = [Decoder().decode(one)[0] for _, chunk in chunks_by_end for one in chunks.unpack(chunk) if one]
    expected = kept_of([Message(**record) for record in sent])
    assert kept_of(left) == expected
    assert sorted((one.id, one.source, one.text) for one in left if one.text) == expected
