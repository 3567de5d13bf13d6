import signal

import pytest
import redis

from streamclust.config import Settings
from streamclust.domain.edits import Mute
from streamclust.domain.story import Event
from streamclust.store import commits, connection, dead_letters, edits, facts, keys, reader, subscriptions
from streamclust.store.commits import Claim, Commit, Cursor
from streamclust.store.dead_letters import DeadLetter
from streamclust.store.reader import WorkerReport
from tests.servers import RedisServer, until

EVENT = Event(type="published", story=1, headline="Hello", size=3, ts=None)
MARKED = (EVENT, (1, 2, 3))


@pytest.fixture
def subscription(redis_client):
    return subscriptions.add(redis_client, "bank")


def claimed(client, subscription, retention=3600):
    claim = Claim(subscription, retention)
    assert claim.take(client)
    return claim


def commit(offset, **changes):
    return Commit({"messages": Cursor("id", {0: offset})}, WorkerReport(matched=offset), **changes)


def everything(client):
    """A hash by its fields, since their order in a dump changes while Redis rehashes it."""
    return {
        key: client.hgetall(key) if client.type(key) == b"hash" else client.dump(key)
        for key in client.scan_iter()
    }


def test_the_next_owner_finds_what_was_committed(redis_client, subscription):
    claim, fields = claimed(redis_client, subscription), {str(one): b"\xff%d" % one for one in range(20_000)}
    requests = [
        claim.seal(commit(1, fields=fields)),
        claim.seal(commit(2**62 + 1, fields=dict.fromkeys(list(fields)[2:]))),
    ]
    assert commits.send(redis_client, requests) == ["done", "done"]
    assert Claim(subscription, 3600).take(redis_client).cursors["messages"].offsets == {0: 2**62 + 1}
    assert read(redis_client).fields == {"0": b"\xff0", "1": b"\xff1"}


def read(client, after=""):
    return facts.read(client, "bank", None, Settings(), after)


def test_a_reader_gets_only_what_changed_unless_it_is_too_far_behind(redis_client, subscription):
    claim, large = claimed(redis_client, subscription), {str(one): b"x" * 3_000_000 for one in range(4)}
    commits.send(redis_client, [claim.seal(commit(1, fields=large))])
    first = read(redis_client)
    commits.send(
        redis_client, [claim.seal(commit(2, fields={"0": None})), claim.seal(commit(3, fields={"a": b"1"}))]
    )
    second = read(redis_client, first.token)
    assert (first.fields, first.is_whole) == (large, True)
    assert (second.fields, second.is_whole) == ({"0": None, "a": b"1"}, False)
    assert read(redis_client, second.token).fields == {}

    later = [claim.seal(commit(4, fields={"b": b"%d" % n})) for n in range(facts.NOTED_COMMITS + 1)]
    commits.send(redis_client, later)
    assert redis_client.zrange(keys.of("bank").changed, 0, -1) == [b"b"]
    third = read(redis_client, second.token)
    assert third.is_whole
    assert third.fields.keys() == {"1", "2", "3", "a", "b"}
    claimed(redis_client, subscription)
    assert read(redis_client, third.token).is_whole


def test_a_commit_sent_twice_is_made_once(redis_client, subscription):
    for story in (1, 2):
        edits.queue(redis_client, "bank", Mute(story))
    first = edits.settle(edits.waiting(redis_client, ["bank"])["bank"][0], lambda edit: None)
    request = claimed(redis_client, subscription).seal(commit(1, events=[MARKED], edits=[first]))
    assert commits.send(redis_client, [request, request]) == ["done", "done"]
    assert [entry.event for entry in reader.events(redis_client, "bank")] == [EVENT]
    assert [one.edit for one in edits.unapplied(redis_client, "bank")] == [Mute(2)]


def test_receipts_are_bounded_and_a_whole_list_of_edits_fits_one_commit(redis_client, subscription):
    claim, own = claimed(redis_client, subscription), keys.of("bank")
    for turn in range(3):
        entries = [b'{"type":"mute","story":%d}' % (turn * 10**6 + n) for n in range(edits.MAX_WAITING)]
        redis_client.rpush(own.edits, *entries)
        settled = [edits.settle(entry, lambda edit: None) for entry in entries]
        assert commits.send(redis_client, [claim.seal(commit(turn, edits=settled))]) == ["done"]
    assert (redis_client.llen(own.edits), redis_client.llen(own.receipts)) == (0, edits.MAX_RECEIPTS)


def test_a_cancellation_is_not_confirmed_until_a_replica_has_it(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "REPLICA_MS", 100)
    with (
        RedisServer(tmp_path / "primary", "--repl-diskless-sync-delay", 0) as primary,
        RedisServer(tmp_path / "replica", "--replicaof", "127.0.0.1", primary.port) as replica,
    ):
        subscriptions.add(primary.client, "bank")
        until(lambda: replica.client.exists(keys.SUBSCRIPTIONS))
        replica.process.send_signal(signal.SIGSTOP)
        assert edits.queue(primary.client, "bank", Mute(1), "a").state == "waiting"
        for _ in range(2):
            with pytest.raises(redis.RedisError, match="no replica"):
                edits.cancel(primary.client, "bank", "a")
        replica.process.send_signal(signal.SIGCONT)
        monkeypatch.undo()
        assert edits.cancel(primary.client, "bank", "a").state == "cancelled"
        assert edits.find(replica.client, "bank", "a").state == "cancelled"


def test_a_former_owner_or_a_commit_out_of_turn_writes_nothing(redis_client, subscription):
    former, owner = claimed(redis_client, subscription), claimed(redis_client, subscription)
    owner.seal(commit(1))  # Redis never gets this one
    before = everything(redis_client)
    requests = [claim.seal(commit(2, fields={"a": b"1"}, events=[MARKED])) for claim in (former, owner)]
    assert commits.send(redis_client, requests) == ["fenced", "fenced"]
    assert everything(redis_client) == before


def test_nothing_comes_back_after_unsubscribing(redis_client, subscription):
    claim = claimed(redis_client, subscription)
    edits.queue(redis_client, "bank", Mute(1))
    full = commit(1, fields={"a": b"1"}, events=[MARKED])
    commits.send(redis_client, [claim.seal(full)])
    subscriptions.remove(redis_client, "bank")
    assert commits.send(redis_client, [claim.seal(full)]) == ["gone"]
    assert Claim(subscription, 3600).take(redis_client) is None
    with pytest.raises(subscriptions.UnknownSubscription):
        edits.queue(redis_client, "bank", Mute(1))
    assert redis_client.keys() == []


@pytest.mark.parametrize("count", [1, 2], ids=["alone", "in a transaction"])
def test_a_full_redis_refuses_the_whole_commit(redis_client, subscription, count):
    claim = claimed(redis_client, subscription)
    commits.send(redis_client, [claim.seal(commit(1, fields={"old": b"1"}))])
    before, request = everything(redis_client), claim.seal(commit(2, fields={"old": None, "new": b"2"}))
    redis_client.config_set("maxmemory", 1)
    try:
        with pytest.raises(redis.OutOfMemoryError) as refusal:
            commits.send(redis_client, [request] * count)
        assert "EVAL" not in str(refusal.value)  # its arguments are users' messages
        assert read(redis_client).fields == {"old": b"1"}
    finally:
        redis_client.config_set("maxmemory", 0)
    assert everything(redis_client) == before
    assert commits.send(redis_client, [request] * count) == ["done"] * count


def test_events_are_bounded_in_number_and_in_age(redis_client, subscription):
    stream, claim = keys.of("bank").events, claimed(redis_client, subscription)
    redis_client.xadd(stream, {"event": "of 1970"}, id="1-1")
    commits.send(redis_client, [claim.seal(commit(1))])
    assert redis_client.xlen(stream) == 0
    commits.send(redis_client, [claim.seal(commit(2, events=[MARKED] * 700)) for _ in range(2)])
    assert redis_client.xlen(stream) == commits.MAX_EVENTS


def test_dead_letters_are_capped_and_expire(redis_client):
    letters = [DeadLetter("empty", "messages", 0, offset, 0, 0, b"") for offset in range(12_000)]
    assert sum(dead_letters.keep(redis_client, letters, 60)) == 12_000
    assert dead_letters.reasons(redis_client) == {"empty": dead_letters.MAX_LETTERS}
    assert redis_client.zcard(keys.DEAD_LETTER_PLACES) == 10_000
    assert [0 < redis_client.ttl(key) <= 60 for key in redis_client.scan_iter()] == [True, True]
