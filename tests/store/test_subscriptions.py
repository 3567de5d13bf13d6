import time

import pytest
from redis.crc import key_slot

from streamclust.errors import UserError
from streamclust.store import edits, keys, subscriptions
from streamclust.story import Mute


@pytest.mark.parametrize("name", ["Сбербанк", "Альфа-Банк", "AT&T", "McDonald's", "c++", "a", "x" * 64])
def test_a_name_keeps_its_keys_on_one_cluster_node(name):
    assert keys.of(name).headlines == f"streamclust:{{{name}}}:headlines"
    assert len({key_slot(key.encode()) for key in keys.of(name)}) == 1


@pytest.mark.parametrize(
    "name", ["", " a", "a ", "a}:state", "{a}", "a:b", "*", "a\n", "a/b", "x" * 65, "\udcff"]
)
def test_a_name_that_could_reach_other_keys_is_refused(redis_client, name):
    for change in (subscriptions.add, subscriptions.remove, subscriptions.find):
        with pytest.raises(UserError, match="cannot name a subscription"):
            change(redis_client, name)
    assert redis_client.keys() == []


def test_defaults_and_changes(redis_client):
    first = subscriptions.add(redis_client, "bank")
    assert (first.query, first.since) == ("bank", 0)
    changed = subscriptions.add(redis_client, "bank", "bank OR loan", since="latest")
    assert (changed.since, changed.created) == (0, first.created)
    assert subscriptions.add(redis_client, "bank") == changed
    recent = subscriptions.add(redis_client, "another", since="6h")
    assert recent.since == pytest.approx(time.time() - 6 * 3600, abs=60)
    assert subscriptions.listed(redis_client) == [recent, changed]


@pytest.mark.parametrize("wrong", [{"query": "(open"}, {"query": ""}, {"since": "yesterday"}])
def test_a_wrong_query_or_start_stores_nothing(redis_client, wrong):
    with pytest.raises(UserError):
        subscriptions.add(redis_client, "bank", **wrong)
    assert redis_client.keys() == []


def test_limits(redis_client, monkeypatch):
    monkeypatch.setattr(subscriptions, "MAX_SUBSCRIPTIONS", 1)
    monkeypatch.setattr(edits, "MAX_WAITING", 1)
    subscriptions.add(redis_client, "bank")
    subscriptions.add(redis_client, "bank", "loan")
    with pytest.raises(UserError, match="limit"):
        subscriptions.add(redis_client, "other")
    edits.queue(redis_client, "bank", Mute(1))
    with pytest.raises(UserError, match="waiting"):
        edits.queue(redis_client, "bank", Mute(2))
