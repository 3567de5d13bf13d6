"""A search reads as few posts as it can, and finds the same ones whatever was asked before."""

from streamclust.domain.message import Message
from streamclust.domain.story import Selection
from streamclust.engine.view import search
from tests.engine.streams import START, Store, engine_of, word


def posts(numbers):
    return [Message(f"{word(n)} {'ferry' if n % 3 == 0 else 'tram'}", n, START + n) for n in numbers]


def found(store, **range):
    view = store.view()
    return [one.id for one in view.members(view.selected(Selection(query="ferry", **range)).positions())]


def test_a_search_reads_only_its_range_and_no_post_twice(monkeypatch):
    read, matches = [], search.matches

    def noting(matcher, messages, tones):
        read.extend(message.id for message in messages)
        return matches(matcher, messages, tones)

    monkeypatch.setattr(search, "matches", noting)
    store = Store().save(engine_of(posts(range(90))))
    assert found(store, since=START + 30, until=START + 59) == list(range(30, 60, 3))
    assert read == list(range(30, 60))
    assert found(store) == list(range(0, 90, 3))
    assert sorted(read) == list(range(90))


def test_a_remembered_search_follows_an_expiry():
    engine = engine_of(posts(range(90)), capacity=100)
    store = Store().save(engine)
    assert found(store, since=START + 60) == list(range(60, 90, 3))
    engine.add(posts(range(90, 120)))
    kept = [message.id for message in store.save(engine).view().messages]
    assert 0 < kept[0] < 60
    assert found(store) == [number for number in kept if number % 3 == 0]
