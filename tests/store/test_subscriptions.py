import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from redis.crc import key_slot

from streamclust.domain.edits import Mute
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.store import edits, keys, reader, subscriptions
from streamclust.text.matcher import Matcher
from streamclust.text.tokens import Tokenizer


@pytest.mark.parametrize("name", ["Сбербанк", "Альфа-Банк", "AT&T", "McDonald's", "c++", "a", "x" * 64])
def test_a_name_keeps_its_keys_on_one_cluster_node(name):
    assert keys.of(name).headlines == f"streamclust:{{{name}}}:headlines"
    assert len({key_slot(key.encode()) for key in keys.of(name)}) == 1


@pytest.mark.parametrize("name", ["", " a", "a ", "*", "..", "a\n", "a\\b", "a\u202eb", "x" * 65, "a\udcff"])
def test_a_name_that_is_no_plain_text_is_refused(redis_client, name):
    for change in (subscriptions.add, subscriptions.remove, subscriptions.find):
        with pytest.raises(UserError, match="cannot name a subscription"):
            change(redis_client, name)
    assert redis_client.keys() == []


def test_no_name_spells_anothers_key_or_a_pattern_for_it(redis_client):
    pieces = ["a", "}", "{", ":", "state", "%7D", "%", "*", "?", "[a]", "live:sources"]
    names = {f"a{''.join(three)}" for three in itertools.product(["", *pieces], repeat=3)} | {"live:sources"}
    redis_client.mset({key: name for name in names for key in keys.of(name)})
    assert redis_client.dbsize() == len(names) * len(keys.Keys._fields)
    assert all(len({key_slot(key.encode()) for key in keys.of(name)}) == 1 for name in names)
    for name in ("a*", "a?", "a[a]"):
        assert redis_client.keys(keys.of(name).state) == [keys.of(name).state.encode()]


@pytest.mark.parametrize(
    ("name", "found", "passed"),
    [
        ("Procter & Gamble", "Procter and Gamble raises prices", "Procter would not gamble"),
        ("Johnson & Johnson", "Johnson &amp; Johnson is sued", "Boris Johnson resigns"),
        ("McDonald’s", "At McDonald's again", "Donald's fries"),
        ("Yahoo!", "Yahoo mail is down", "Hoo!"),
        ("AT&T", "AT&T outage", "Meet at the T junction"),
        ("S7", "Рейс S7 задержан", "Galaxy S 8"),
        ("М.Видео", "Скидки в М.Видео", "Видео дня"),
        ("24/7", "Open 24/7", "24 cats and 7 dogs"),
        ("Coca-Cola (EU)", "The EU fines Coca-Cola", "The EU fines Pepsi"),
        ("E*TRADE", "E*TRADE is down", "Trade war"),
        ("Re:Store", "Очередь в re:Store", "A store"),
        ("НЕ СПАТЬ", "Не спать!", "Доброе утро"),
        ("Delta OR United", "United flight", "Jet Blue"),
    ],
)
def test_a_name_alone_finds_what_it_names(redis_client, name, found, passed):
    matcher = Matcher({name: subscriptions.add(redis_client, name).query}, Tokenizer())
    assert matcher.match([Message(found), Message(passed)]) == {name: [0]}


def test_of_many_who_expect_the_same_state_one_wins(redis_client):
    def attempt(expected, query):
        with suppress(subscriptions.Conflict):
            return subscriptions.add(redis_client, "bank", query, expected=expected)

    expected = subscriptions.ABSENT
    with ThreadPoolExecutor(6) as pool:
        for turn in range(10):
            [winner] = filter(None, pool.map(attempt, [expected] * 6, [f"q{turn}x{n}" for n in range(6)]))
            assert subscriptions.listed(redis_client) == [winner]
            expected = winner.version


def test_a_removal_that_was_cut_short_is_not_undone_by_a_save(redis_client):
    old = subscriptions.add(redis_client, "bank")
    redis_client.unlink(*keys.of("bank"))
    with pytest.raises(subscriptions.Conflict, match="removed"):
        subscriptions.add(redis_client, "bank", "loan", expected=old.version)
    assert subscriptions.add(redis_client, "bank").created > old.created


def test_a_new_subscription_has_a_worker_as_soon_as_one_runs(redis_client):
    subscriptions.add(redis_client, "bank")
    states = [reader.status(redis_client, "bank").state]
    for is_stalled, is_leaving in ((False, False), (True, False), (False, True)):
        reader.note_worker(redis_client, is_stalled=is_stalled, is_leaving=is_leaving)
        states += [one.state for one in reader.statuses(redis_client)]
    assert states == ["no worker", "catching up", "no broker", "no worker"]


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
