"""All the keys that a release left in Redis open whole."""

from pathlib import Path

import msgspec
import pytest
import redis

from streamclust.domain.story import Selection
from streamclust.store import commits, keys, reader
from streamclust.store.claimed import Claimed
from streamclust.store.subscriptions import find
from tests.engine.streams import volume
from tests.servers import until
from tests.service.bench import Bench
from tests.service.harness import START, analyzer, posts, stories_by_message

# Never write one again: add the next format's beside it.
RELEASED = sorted(Path(__file__).with_name("released").glob("redis-*.msgpack"))


@pytest.fixture(params=RELEASED, ids=lambda file: file.stem)
def saved(request, redis_client):
    """Of 900 posts, 5 repeats and a broken record, with a capacity of 400."""
    saved = msgspec.msgpack.decode(request.param.read_bytes())
    for key, (kind, value) in saved["keys"].items():
        if kind == "stream":
            for _, fields in value:  # under new ids, as old ones would be trimmed for their age
                redis_client.xadd(key, fields)
        elif kind == "hash":
            redis_client.hset(key, mapping=value)
        elif kind == "zset":
            redis_client.zadd(key, dict(value))
        else:
            redis_client.rpush(key, *value) if kind == "list" else redis_client.set(key, value)
    return saved


@pytest.fixture
def old(saved, redis_client, redis_settings):
    bench = Bench(redis_client, msgspec.structs.replace(redis_settings, capacity=400))
    bench.send([*posts(900), *posts(5), b"{oops"])
    return bench


def check(bench, saved):
    view = bench.view()
    assert stories_by_message(bench.client, "all", bench.settings) == saved["stories"]
    assert {story: view.story(story).size for story in saved["sizes"]} == saved["sizes"]
    assert view.matched == 900
    assert (
        volume(view, [], START - 60, START + 900, 1).sum() > 890
    )  # the first few came before its clock had a time
    for selection in (Selection(), Selection(since=START - 60)):  # history had no tones
        totals = view.selected(selection).totals()
        assert totals.tone.unknown == totals.expired > 400
    assert view.story(saved["muted"]).hidden == "muted"
    merged = view.story(saved["merged"])
    assert (merged.id, merged.headline) == (saved["survivor"], "Pinned by an analyst")


def test_it_can_be_read_before_any_worker_has_upgraded_it(old, saved):
    check(old, saved)
    assert (old.view("acme").matched, old.view("empty").matched, old.view("unread").matched) == (150, 0, 0)


def test_a_worker_carries_on_from_it(old, saved):
    events, rejected = reader.events(old.client, "all"), old.status().rejected
    with old.working():
        old.settled("unread", matched=150)
        check(old, saved)
        assert old.view().story(saved["waiting_mute"]).hidden == "muted"
        assert reader.events(old.client, "all")[: len(events)] == events
        old.send([*posts(900), *posts(60, 900)])
        old.settled(matched=960, duplicates=905, rejected=rejected)
        old.settled("acme", matched=160, duplicates=151)
    assert not old.client.exists(keys.of("all").messages, keys.of("all").stories)


@pytest.mark.parametrize(("query", "matched"), [("acme", 150), ("* ", 900)], ids=["narrower", "the same"])
def test_a_query_that_is_changed_before_the_upgrade_becomes_true_and_counts_nothing_twice(
    old, query, matched
):
    old.subscribe(query=query)
    with old.working():
        until(lambda: old.status().state == "live")
        old.settled(matched=matched, duplicates=5)


@pytest.mark.parametrize("saved", RELEASED[:-1], ids=lambda file: file.stem, indirect=True)
@pytest.mark.parametrize("is_sent", [False, True], ids=["before its commit", "after its commit"])
def test_an_upgrade_that_is_killed_halfway_loses_nothing(old, saved, is_sent, monkeypatch):
    send = commits.send

    def die(client, requests):
        if is_sent:
            send(client, requests)
        raise redis.ConnectionError

    with monkeypatch.context() as patched, pytest.raises(redis.ConnectionError):
        patched.setattr(commits, "send", die)
        Claimed(old.client, find(old.client, "all"), analyzer(), old.settings)
    check(old, saved)
    old.send(posts(6, 900))
    with old.working():
        old.settled(matched=906, duplicates=5)
