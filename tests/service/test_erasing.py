"""Erasures and platforms' deletions, through a worker and without one."""

import json
import time

import pytest

from streamclust.errors import UserError
from streamclust.store import erasing, reader
from streamclust.store.alerts import Outbox, Waiting
from tests.service.harness import START, posts, succeeds

TEXT = "Quennell says the acme ferry ran aground near Tallinn"
SECRET = {"id": "s-1", "ts": START + 300, "text": TEXT, "author": "Ким", "source": "x"}
REPLIES = [
    {"id": f"r{n}", "ts": START + 301, "text": f"omg the acme ferry ran aground near tallinn {word}"}
    for n, word in enumerate(["lol", "wow", "again"])
]
BROKEN = json.dumps(SECRET).encode()[:-1]


def everything(client):
    """A dump has even what a stream has only marked as deleted."""
    client.config_set("rdbcompression", "no")
    return b"".join(client.dump(key) for key in client.scan_iter()).lower()


def fill(bench):
    bench.subscribe("acme", "acme")
    bench.send([*posts(300), SECRET, *REPLIES])
    bench.settled(matched=304)
    bench.settled("acme", matched=54)
    [story] = (one for one in bench.page()["stories"] if one["headline"] == TEXT)
    outbox = Outbox(bench.client, "tag")
    outbox.add(
        "all", "0-0", "1-0", [Waiting(id="1", subscription="all", story=1, headline=TEXT, size=4, ts=0, at=0)]
    )
    outbox.keep(["press"], "email")
    return story, outbox


@pytest.mark.parametrize("whose", [{"id": "s-1"}, {"id": "s-1", "source": "x"}, {"author": "@ким"}], ids=str)
@pytest.mark.parametrize("attended", [True, False], ids=["by the worker", "without one"])
def test_an_erased_post_leaves_every_key_and_stays_gone(bench, whose, attended):
    bench.send([BROKEN])
    with bench.working():
        story, outbox = fill(bench)
        events = [entry.id for entry in reader.events(bench.client, "all")]
        assert everything(bench.client).count(b"quennell") > 5
        erased = attended and erasing.erase(bench.client, bench.settings, **whose)
    erased = erased or erasing.erase(bench.client, bench.settings, **whose)
    assert (erased.removed, erased.dead_letters) == ({"acme": 1, "all": 1}, 1)
    assert not [trace for trace in (b"quennell", b"s-1", "Ким".encode()) if trace in everything(bench.client)]
    assert (bench.page()["matched"], bench.view().story(story["id"]).size) == (303, 3)
    assert [entry.id for entry in reader.events(bench.client, "all")][: len(events)] == events
    assert outbox.take(1).headline == "(erased)"

    bench.send([SECRET, BROKEN])
    bench.subscribe("new")
    with bench.working():
        bench.settled(matched=303, erased=1, removed=1)
        bench.settled("new", matched=303, erased=2, removed=0)
    assert b"quennell" not in everything(bench.client)


def test_what_an_erased_author_writes_later_is_taken(bench):
    with bench.working():
        fill(bench)
        assert "Erased 1 from acme." in succeeds(bench.settings, "erase", "--author", "Ким")
        bench.send([SECRET | {"id": "s-2", "ts": time.time(), "text": "A fresh start"}])
        bench.settled(matched=304, erased=0)


def test_neither_a_time_ahead_nor_a_bare_edit_brings_an_erased_post_back(bench):
    edit = {"id": "s-1", "source": "x", "text": f"{TEXT} harbour", "edited": True}
    bench.send([SECRET, edit, SECRET | {"id": "s-2", "ts": time.time() + 3 * 3600}])
    with bench.working():
        bench.settled(matched=2, edited=1)
        assert erasing.erase(bench.client, bench.settings, author="Ким").removed == {"all": 2}
        bench.subscribe("new")
        bench.settled("new", matched=0, erased=3)
    assert b"quennell" not in everything(bench.client)


def test_a_deletion_takes_effect_in_subscriptions_that_it_does_not_match(bench):
    with bench.working():
        fill(bench)
        bench.send(
            [{"id": "s-1", "deleted": True}, REPLIES[0] | {"text": "Never mind", "edited": True}, SECRET]
        )
        bench.settled("acme", matched=52, removed=2, erased=1)
        bench.settled(matched=303, removed=1, edited=1, erased=1)
    assert b"quennell" not in everything(bench.client)


@pytest.mark.parametrize(
    "whose", [{}, {"id": "1", "author": "a"}, {"author": "a", "source": "x"}, {"author": " "}]
)
def test_an_unclear_erasure_is_refused(bench, whose):
    with pytest.raises(UserError, match=r"either an id|is empty"):
        erasing.erase(bench.client, bench.settings, **whose)
