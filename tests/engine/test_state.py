"""Stored state opens, now and in later releases."""

from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import numpy as np
import pytest

from streamclust.config import Settings
from streamclust.domain.alert import Alert, AlertRules
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.engine.alerts import gate
from streamclust.engine.facts.archive import ALIAS, ENDED, ArchivedDay
from streamclust.engine.facts.cells import ALL, CELL
from streamclust.engine.facts.stored import STORED_ROW
from streamclust.engine.facts.story_log import CHANGE, MERGED
from streamclust.engine.upgrade import from_format_1
from streamclust.errors import UserError
from streamclust.text.analyzer import Analyzer
from tests.engine.streams import DAY, HOUR, Store, about, analyzer, engine_of, noise, story_ids, stream, timed

# Written by the release that brought in each format. Never write one again: add the next format's beside it.
FOLDER = Path(__file__).with_name("released")
RELEASED = sorted(FOLDER.glob("state-*.msgpack"))


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_state_that_a_release_stored_opens_whole(file):
    saved, store = msgspec.msgpack.decode(file.read_bytes()), Store()
    store.fields = saved.get("fields") or from_format_1(
        analyzer(), saved["messages"], saved["stories"], 400 * DAY
    )
    store.mirror.apply(dict(store.fields))
    engine = store.open(capacity=300)
    view = engine.view()
    assert (story_ids(engine), view.matched) == (saved["story_ids"], saved["matched"])
    assert [message.text for message in view.messages] == saved["texts"]
    assert view.story(saved["merged"]).headline == "Pinned by an analyst"
    assert view.story(saved["muted"]).hidden == "muted"
    tone = view.selected().totals().tone
    assert tone.total == view.matched
    if "tone" in saved:
        assert msgspec.to_builtins(tone) == saved["tone"]
    else:
        assert tone.unknown == view.matched - len(view)
    assert all(story.tone.total == story.size for story in view.selected().stories(999))
    assert engine.add([message for message in view.messages if message.id is not None]) == 0
    assert engine.add(stream(9, 300, step=1)) > 0
    assert story_ids(store.save(engine).open(capacity=300)) == story_ids(engine)


class WithAlerts(msgspec.Struct):
    """Four days of nine posts an hour until `now`, of which only the last 17 hours are kept.

    Alert 6 is on a story of the words 8 to 14, and the watched post `held` waits for a quiet hour to end.
    """

    fields: dict[str, bytes]
    now: float
    rules: AlertRules
    query: str
    stats: dict
    kept: list[Message]
    alerts: list[Alert]
    held: Message

    def open(self):
        return Engine(analyzer(), Settings(capacity=300), dict(self.fields), alerts=self.rules)

    def raised_by(self, posts):
        engine = self.open()
        engine.add(posts)
        return engine.alerts[len(self.alerts) :]


@pytest.fixture(scope="module")
def released():
    return msgspec.msgpack.decode((FOLDER / "state-3-alerts.msgpack").read_bytes(), type=WithAlerts)


def test_released_alerts_counts_and_every_field_of_a_message_are_read_back(released):
    engine = released.open()
    assert {alert.reason for alert in released.alerts} == {"story", "volume", "negative", "watch"}
    assert (engine.alerts, list(engine.view().messages)) == (released.alerts, released.kept)
    assert engine.query == released.query
    assert msgspec.to_builtins(engine.stats()._asdict()) == released.stats


def test_a_released_deletion_still_waits_for_its_post(released):
    assert [
        released.open().add([Message("Late", id=id, ts=released.now - 60)]) for id in ("not yet", "new")
    ] == [0, 1]


def test_a_released_watch_still_holds_its_post_until_the_quiet_hour_ends(released):
    [alert] = released.raised_by(timed(noise(9, 2), released.now, 400))
    assert (alert.number, alert.watch, alert.examples) == (8, "author:rbc", [released.held])
    assert alert.ts == released.alerts[-1].ts + HOUR


def test_a_released_incident_is_still_open(released):
    grown = timed(about(range(8, 15), 200, 9, tone="neutral"), released.now + HOUR, 3)
    assert [alert.follows for alert in released.raised_by(grown) if not alert.watch] == [6]


def test_what_a_release_found_usual_outlives_the_posts(released):
    """No kept post is of this time of day."""
    calm = timed(noise(36, 2, tone="neutral"), released.now, 400)
    surge = timed(noise(40, 3, tone="neutral"), released.now + 4 * HOUR, 30)
    [alert] = [alert for alert in released.raised_by(calm + surge) if not alert.watch]
    assert alert.usual == pytest.approx(9 * (alert.ts - alert.since) / HOUR, abs=0.1)


def test_another_class_model_keeps_the_stories():
    engine = engine_of(stream(1, 500))
    assert story_ids(Store().save(engine).open(Analyzer.load(["ru"]))) == story_ids(engine)


def test_a_newer_format_is_refused():
    store = Store().save(engine_of(stream(1, 50)))
    store.fields["progress"] = store.fields["progress"].replace(b'"format":3', b'"format":4')
    with pytest.raises(UserError, match="format 4"):
        store.open()


@pytest.mark.parametrize("field", ["messages:0", "messages:512", "rows:1", "rows:2", "progress"])
def test_a_missing_field_is_reported_and_not_worked_around(field):
    store = Store().save(engine_of(noise(1200)))
    del store.fields[field]
    with pytest.raises(UserError, match="damaged"):
        store.open()


def with_progress(**changes):
    return lambda old: msgspec.json.encode(msgspec.json.decode(old) | changes)


def with_last_row(column, value):
    def change(old):
        rows = np.frombuffer(old, STORED_ROW).copy()
        rows[column][-1] = value
        return rows.tobytes()

    return change


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("progress", with_progress(weighed=2**31 - 1)),
        ("progress", with_progress(next_id=2**40)),
        ("progress", with_progress(expired_tally=[2**64 - 1] * 8)),
        ("progress", lambda _: b"[]"),
        ("rows:0", with_last_row("original", -(2**30))),
        ("rows:0", with_last_row("story", 2**40)),
        ("rows:0", with_last_row("time", 1e300)),
        (
            "changes:0",
            lambda _: np.array([(MERGED, 1, 2, 1, 0, 0), (MERGED, 2, 1, 1, 0, 0)], CHANGE).tobytes(),
        ),
        ("messages:0", lambda _: msgspec.msgpack.encode(dict.fromkeys(range(50), b"\x94\xa1a\xc0\xc0\x07"))),
    ],
    ids=[
        "weighed",
        "next id",
        "tally",
        "no object",
        "original",
        "story",
        "time",
        "a circle of merges",
        "author 7",
    ],
)
def test_a_value_that_cannot_be_is_reported_before_compiled_code_meets_it(field, change):
    store = Store().save(engine_of(noise(50)))
    store.fields[field] = change(store.fields.get(field))
    with pytest.raises(UserError, match="damaged"):
        store.open()


def with_item(*path):
    """The last of the `path` is the new value. The others lead to its place, through MessagePack."""

    def change(old):
        whole = msgspec.msgpack.decode(old)
        reduce(getitem, path[:-2], whole)[path[-2]] = path[-1]
        return msgspec.msgpack.encode(whole)

    return change


def with_figure(part, name, value):
    def change(old):
        state = np.frombuffer(msgspec.msgpack.decode(old)["state"], gate.STATE).copy()
        state[part][name] = value
        return with_item("state", state.tobytes())(old)

    return change


DAMAGED_ALERTS = {
    "last number": ("alerts", lambda _: b"%d" % 2**63),
    "story": ("alert:7", with_item(0, "story", 2**64 - 1)),
    "marks": ("alert:7", with_item(1, 0, 2**63)),
    "clock": ("alerting", with_figure("clock", "now", np.nan)),
    "excess": ("alerting", with_figure("series", "excess", np.inf)),
    "level": ("alerting", with_figure("incidents", "level", -1)),
    "posts": ("alerting", with_figure("days", "posts", 3e38)),
    "waiting post": ("alerting", with_item("watches", "ferry", "waiting", [2**64 - 1])),
    "quiet hour": ("alerting", with_item("watches", "ferry", "time", np.nan)),
}


@pytest.mark.parametrize(("field", "change"), DAMAGED_ALERTS.values(), ids=DAMAGED_ALERTS)
def test_damage_that_would_crash_or_silence_alerts_is_reported(released, field, change):
    fields = released.fields | {field: change(released.fields[field])}
    with pytest.raises(UserError, match="damaged"):
        msgspec.structs.replace(released, fields=fields).open()


def test_a_story_that_is_filed_under_another_day_is_reported():
    stories = np.zeros(1, ENDED)
    stories["last_seen"] = 5 * DAY
    store = Store().save(engine_of(noise(50)))
    store.fields["archive:6"] = ArchivedDay(np.zeros(0, CELL), stories, np.zeros(0, ALIAS), b"").stored
    with pytest.raises(UserError, match="damaged"):
        store.open()


def test_expired_messages_of_format_1_with_a_wild_time_count_but_have_no_day():
    saved = msgspec.msgpack.decode((FOLDER / "state-1.msgpack").read_bytes())
    arrivals = np.frombuffer(saved["messages"]["arrivals:0-431"], "<i8,<f8").copy()
    arrivals["f1"][0] = 5e10
    saved["messages"]["arrivals:0-431"] = arrivals.tobytes()
    fields = from_format_1(analyzer(), saved["messages"], saved["stories"], 400 * DAY)
    assert msgspec.json.decode(fields["progress"])["expired_until"] <= arrivals["f1"][-1]
    assert Engine(analyzer(), Settings(capacity=300), fields).view().matched == saved["matched"]


def test_a_day_of_history_whose_counts_cannot_be_is_reported():
    cells = np.zeros(2, CELL)
    cells["story"], cells["time"], cells["count"] = (ALL, 1), DAY, (-5, 9)
    with pytest.raises(UserError, match="damaged"):
        _ = ArchivedDay(cells, np.zeros(0, ENDED), np.zeros(0, ALIAS), b"").pieces


def test_a_slow_stream_does_not_leave_a_field_for_each_message():
    engine, store = engine_of(), Store()
    for message in noise(1030):
        engine.add([message])
        store.save(engine)
    assert sum(field.startswith("messages:") for field in store.fields) == 2 + 6  # two pages, and single ones
    assert story_ids(store.open()) == story_ids(engine)
