"""What all sources share: patience, limits, the lease and the list."""

import gzip
import itertools
import re
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.live import network, runner
from streamclust.live.memory import Memory
from streamclust.store import keys, sources
from streamclust.store.connection import connect
from tests.live.services import Answer, Feed, Site, iso, redirect, rss
from tests.servers import RedisServer, until


@pytest.mark.parametrize(
    ("header", "write"),
    [
        ("Retry-After", lambda _: "900"),
        ("Retry-After", lambda ts: formatdate(ts, usegmt=True)),
        ("X-RateLimit-Reset", iso),
    ],
)
def test_a_server_is_left_alone_for_as_long_as_it_asks_even_after_a_restart(rig, site, header, write):
    site.pages = {"/busy": Answer(status=429, headers={header: write(time.time() + 900)}), "/other": Feed(1)}
    busy = rig.add(f"{site.url}/busy")
    with rig.running():
        assert rig.error(busy) == "127.0.0.1 answered 429 Too Many Requests"
    rig.add(f"{site.url}/other")
    with rig.running():
        rig.polls(site)
        assert rig.status(busy).state == "failing"
    assert len(site.asked_for("/busy")) == 1
    assert rig.status(busy).due == pytest.approx(time.time() + 900, abs=60)


def test_a_server_that_is_away_is_tried_ever_more_seldom_and_taken_up_again(rig, serve):
    with Site() as site:
        rig.add(site.url)
    with rig.running():
        status = rig.until(lambda: (status := rig.status()).failures >= 4 and status)
        assert "cannot reach 127.0.0.1" in status.last_error
        assert status.due - status.last_error_at >= 0.05 * 2**3
        serve(Site(port=site.port)).pages["/"] = Feed(1)
        rig.takes(1)
        assert rig.status().state == "ok"


def drip():
    while True:
        yield b" "
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (lambda _: Answer(itertools.repeat(b"x" * 65536)), "over 1 MB"),
        (Answer(gzip.compress(bytes(8 << 20)), headers={"Content-Encoding": "gzip"}), "over 1 MB"),
        (lambda _: Answer(drip()), "did not answer in time"),
        (lambda _: Answer(drip(), 302, {"Location": "/"}), "redirects more than 5 times"),
        (redirect("ftp://127.0.0.1/"), "cannot follow"),
        (Answer(b"\x1f\x8b broken"), "cannot follow"),
    ],
)
def test_limits(rig, site, monkeypatch, page, error):
    monkeypatch.setattr(network, "MAX_BODY", 1 << 20)
    monkeypatch.setattr(network, "ANSWER_WITHIN", 0.2 if "time" in error.split() else 60)
    site.pages["/"] = page
    rig.add(site.url)
    with rig.running():
        assert error in rig.error()


def test_sources_that_hang_hold_up_no_other(rig, site):
    over = threading.Event()
    site.pages = {"/hangs": lambda _: over.wait() and "", "/feed": Feed(1)}
    for number in range(70):
        rig.add(f"{site.url}/hangs?n={number}")
    with rig.running():
        rig.until(lambda: len(site.asked) == 70)
        rig.add(f"{site.url}/feed")
        rig.takes(1)
    over.set()


def test_posts_wait_for_the_topic_though_the_feed_has_dropped_them(rig, site):
    site.pages["/"], rig.writes_left = rss([1]), 0
    rig.add(site.url)
    with rig.running():
        assert rig.error() == "the topic is away"
        site.pages["/"], rig.writes_left = rss([2]), 9
        assert [message.id for message in rig.takes(2)] == ["urn:1", "urn:2"]


def test_reading_goes_on_when_redis_is_back(rig, site, tmp_path, caplog):
    site.pages["/"] = feed = Feed(1)
    with RedisServer(tmp_path) as redis:
        rig.client = connect(Settings(redis=redis.url))
        rig.add(site.url)
        with rig.running():
            rig.takes(1)
            rig.client.save()
            redis.kill()
            until(lambda: "wait for Redis" in caplog.text)
            feed.items.append(2)
            redis.start()
            until(lambda: len(rig.written) > 1)
            assert [message.id for message in rig.takes(2)] == ["urn:1", "urn:2"]


def test_of_two_collectors_one_reads_and_the_other_takes_over(rig, site):
    site.pages["/"] = feed = Feed(1)
    rig.add(site.url)
    first = rig.running()
    first.__enter__()
    rig.takes(1)
    with rig.running(sources=(f"{site.url}/second",)):
        rig.polls(site, 5)
        assert not site.asked_for("/second")
        first.__exit__(None, None, None)
        feed.items.append(2)
        rig.takes(2)
        rig.until(lambda: site.asked_for("/second"))
    assert len([asked for asked in site.asked_for("/") if not asked.headers["If-None-Match"]]) == 1
    assert {status.state for status in sources.statuses(rig.client)} == {"no collector"}


def test_a_collector_that_lost_its_lease_writes_and_saves_nothing(rig, site):
    def taken_over(_):
        rig.client.set(keys.COLLECTOR, "another")
        site.pages["/"] = lambda _: is_back.wait() and rss([2])
        return rss([1])

    is_back, site.pages["/"] = threading.Event(), taken_over
    entry = rig.add(site.url)
    with rig.running():
        rig.until(lambda: site.asked)
        time.sleep(0.3)
        assert (rig.written, rig.status().last_success) == ([], None)
        rig.client.delete(keys.COLLECTOR)
        is_back.set()
        assert rig.takes(1)[0].id == "urn:2"
    with pytest.raises(sources.NotOurs):
        sources.Lease(rig.client, 1).save(entry.id, sources.SourceReport(), {})


def test_the_list_follows_the_setting_and_keeps_what_was_added(rig, site):
    site.pages = {"/a": Feed(1), "/b": Feed(2), "/c": Feed(3)}
    rig.add(f"{site.url}/c")
    with rig.running(sources=(f"{site.url}/a", f"{site.url}/b")):
        rig.takes(3)
    with pytest.raises(UserError, match="in the `sources` setting"):
        sources.remove(rig.client, rig.add(f"{site.url}/a"))
    with rig.running(sources=(f"{site.url}/b",)):
        rig.polls(site)
    assert [(one.address[-1], one.origin) for one in sources.statuses(rig.client)] == [
        ("b", "settings"),
        ("c", "command"),
    ]
    assert len(rig.written) == 3


def test_the_number_of_sources_is_limited(rig, site, monkeypatch):
    monkeypatch.setattr(sources, "MAX_SOURCES", 1)
    assert rig.add(site.url) == rig.add(f"{site.url}/")
    with pytest.raises(UserError, match="over 1 sources"):
        rig.add(f"{site.url}/other")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcя"), st.none() | st.integers(0, 2), st.booleans())))
def test_memory_is_what_its_saved_changes_make(steps):
    stored, memory = {}, Memory({})
    for key, value, restarts in steps:
        memory.seen[key] = memory.place["last"] = value
        memory.seen.keep_latest(3)
        stored = {field: row for field, row in (stored | memory.take_changes()).items() if row}
        loaded = Memory(stored)
        assert (loaded.place, dict(loaded.seen)) == (memory.place, dict(memory.seen))
        memory = loaded if restarts else memory


def test_the_manuals_own_kind_of_source_works(rig, site, monkeypatch):
    manual, names = (Path(__file__).parents[2] / "docs/code.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"(?s)```python\n(.*?)```", manual)[1], names)
    monkeypatch.setattr(runner, "KINDS", [names["Tickets"], *runner.KINDS])
    tickets = ['{"id": 1, "text": "No water"}', '{"id": 2, "text": "No light"}']
    site.pages["/tickets.json"] = lambda asked: f"[{','.join(tickets[int(asked.query['after']) :])}]"
    rig.add(f"{site.url}/tickets.json")
    with rig.running():
        rig.polls(site)
    assert [message.text for message in rig.takes(2)] == ["No water", "No light"]
