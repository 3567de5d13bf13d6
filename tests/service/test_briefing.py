"""Scheduled briefs, with a real Redis, real receivers, and senders that are killed and frozen."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from streamclust.brief import schedules
from streamclust.config import DAY, HOUR, Settings
from streamclust.domain.schedule import Bookmark, Schedule
from streamclust.service.briefing import BriefSender
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import briefs, keys, reader, subscriptions
from tests.memory_topic import MemoryTopic
from tests.servers import until
from tests.service.harness import Up, succeeds

OUTAGE = "Card payments <b>fail</b> across Lisbon after an outage at acme"
SENDER = """
import sys, threading
from streamclust.config import Settings
from streamclust.service import briefing
from streamclust.store.connection import connect
briefing.CATCHING_UP, briefing.LOOK_EVERY = 0, 0.05
settings = Settings(redis=sys.argv[1], destinations={"hook": sys.argv[2]})
briefing.BriefSender(connect(settings), settings, threading.Event()).run()
"""


def just_due(client, *destinations, names=("acme",)):
    """A daily schedule whose time was in this minute. It gives the schedule and that time."""
    due = time.time() // 60 * 60
    schedule = Schedule(names=names, at=datetime.fromtimestamp(due, UTC).time(), timezone="UTC")
    briefs.add(client, schedule, destinations, Bookmark(due - DAY))
    return schedule, due


def posts(count, hours_ago):
    now = time.time()
    return [{"text": OUTAGE, "ts": now - HOUR * hours_ago - n, "tone": "negative"} for n in range(count)]


def deliveries(client):
    return briefs.listed(client)[0].deliveries


@pytest.fixture
def acme(redis_client, redis_settings):
    """A subscription with 3 posts of last week and 5 of today."""
    topic = MemoryTopic()
    subscriptions.add(redis_client, "acme")
    for post in posts(3, 7 * 24) + posts(5, 2):
        topic.append(json.dumps(post).encode())
    worker = Worker(topic, ClusteringJob(redis_client, redis_settings))
    until(lambda: worker.step() or reader.status(redis_client, "acme").matched == 8)


@pytest.fixture
def sender(redis_client, redis_url, receiver, mailbox, monkeypatch):
    """It counts in this process, which saves each test the start of another."""
    from streamclust.service import brief_child, briefing

    def count(self, due):
        return brief_child.answer(settings, due.schedule.names, due.delivery.bookmark, due.until)

    chats = {"telegram": "tgram://123456789:token/-1001234567890", "slack": f"slack+{receiver.url}/slack"}
    settings = Settings(redis=redis_url, destinations={"hook": receiver.url, "mail": mailbox.url} | chats)
    monkeypatch.setattr(briefing, "CATCHING_UP", 0)
    monkeypatch.setattr(BriefSender, "_ask_child", count)
    return BriefSender(redis_client, settings, threading.Event())


def test_each_destination_gets_it_once_and_one_that_fails_holds_up_no_other(
    acme, sender, redis_client, receiver, mailbox
):
    receiver.failures = [503]
    schedule, due = just_due(redis_client, "hook", "mail", names=("acme", "gone"))
    sender.send_due()
    assert len(mailbox.taken) == 1
    until(lambda: sender.send_due() or deliveries(redis_client)["hook"].sent)
    sender.send_due()

    [hook], [mail] = receiver.taken, mailbox.taken
    assert receiver.keys == [f"brief-{schedule.id}-{due:.0f}"] * 2
    assert (hook["brief"]["until"], hook["brief"]["subject"]["totals"]["posts"]) == (due, 5)
    assert mail["subject"].startswith("acme: 5 posts, 5 negative")
    html = mail.get_body(["html"]).get_content()
    assert ("Lisbon" in html, "<b>fail" in html, "gone is left out" in html) == (True, False, True)


def test_chats_get_the_text_and_telegram_the_file_too(acme, sender, redis_client, receiver):
    just_due(redis_client, "telegram", "slack")
    sender.send_due()
    telegram, slack = receiver.taken  # so short a text is the caption of Telegram's file
    for part in ("acme: 5 posts, 5 negative", "NEGATIVE STORIES", "acme-brief-", "<h1>Brief: acme</h1>"):
        assert part in telegram.decode()
    assert slack["text"].startswith("acme: 5 posts, 5 negative")
    assert "Card payments fail across Lisbon" in slack["text"]


def test_a_destination_that_no_worker_has_is_reported(acme, sender, redis_client):
    def errors():
        return {name: one.error for name, one in schedules.listed(redis_client)[0].deliveries.items()}

    schedule, due = just_due(redis_client, "unknown")
    assert errors() == {"unknown": None}
    briefs.add(redis_client, schedule, ["hook", "renamed"], Bookmark(due - 2 * DAY))
    sender.send_due()
    assert errors()["hook"] is None
    assert "no worker has tried" in errors()["renamed"]


def test_after_a_refusal_it_waits_for_the_next_time_and_keeps_the_posts(acme, sender, redis_client, mailbox):
    mailbox.failures = ["550 No such user"]
    _, due = just_due(redis_client, "mail")
    sender.send_due()
    state = deliveries(redis_client)["mail"]
    assert (state.error, state.retry, state.bookmark.until) == ("SMTP 550 No such user", due + DAY, due - DAY)


def test_missed_days_make_one_brief(acme, sender, redis_client, receiver):
    schedule, due = just_due(redis_client, "mail")
    briefs.add(redis_client, schedule, ["hook"], Bookmark(due - 9 * DAY))
    sender.send_due()
    assert [one["brief"]["subject"]["totals"]["posts"] for one in receiver.taken] == [8]


def test_it_waits_for_a_subscription_that_is_behind(sender, redis_client, receiver, monkeypatch):
    subscriptions.add(redis_client, "acme")
    just_due(redis_client, "hook")
    with monkeypatch.context() as patient:
        patient.setattr("streamclust.service.briefing.CATCHING_UP", 900)
        sender.send_due()
    assert not receiver.taken
    sender.send_due()
    assert "was not up to date" in receiver.taken[0]["text"]


def test_a_schedule_that_is_removed_meanwhile_is_not_brought_back(redis_client):
    schedule, _ = just_due(redis_client, "hook")
    state = deliveries(redis_client)["hook"]
    briefs.remove(redis_client, schedule.id)
    briefs.record(redis_client, schedule.id, "hook", replace(state, sent=1.0))
    assert briefs.listed(redis_client) == []


@pytest.fixture
def start_sender(redis_url, receiver):
    started = []

    def start():
        started.append(subprocess.Popen([sys.executable, "-c", SENDER, redis_url, receiver.url]))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_once_although_one_sender_is_killed_and_another_frozen(acme, start_sender, redis_client, receiver):
    def stopped_while_counting(number):
        process = start_sender()
        until(lambda: redis_client.exists(keys.BRIEF_SENDER))
        os.kill(process.pid, number)
        redis_client.delete(keys.BRIEF_SENDER)  # as a minute would
        return process

    just_due(redis_client, "hook")
    stopped_while_counting(signal.SIGKILL)
    frozen = stopped_while_counting(signal.SIGSTOP)
    start_sender(), start_sender()
    until(lambda: deliveries(redis_client)["hook"].sent, 300)
    frozen.send_signal(signal.SIGCONT)
    # A second schedule goes only after every chance to repeat the first.
    just_due(redis_client, "hook", names=("acme", "gone"))
    until(lambda: all(one.deliveries["hook"].sent for one in briefs.listed(redis_client)), 300)
    assert len(receiver.keys) == len(set(receiver.keys)) == 2


def test_a_lost_answer_means_a_repeat_with_the_same_key(acme, sender, redis_client, receiver, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    just_due(redis_client, "hook")
    with monkeypatch.context() as dying, pytest.raises(KeyboardInterrupt):
        dying.setattr(briefs, "record", die)
        sender.send_due()
    until(lambda: sender.send_due() or deliveries(redis_client)["hook"].sent)
    assert (len(receiver.taken), len(set(receiver.keys))) == (2, 1)


def test_up_sends_it_and_not_again_after_a_kill(tmp_path, receiver, monkeypatch):
    monkeypatch.setenv("STREAMCLUST_DESTINATIONS", f"hook={receiver.url}")
    with Up(tmp_path) as up:
        process = up.start()
        up.subscribe("acme")
        up.send(posts(5, 2))
        just_due(up.client, "hook")
        process.logged("Delivered a brief")
        up.wait(lambda: deliveries(up.client)["hook"].sent)
        process.kill()
        process.wait()

        up.start()
        up.send_more(1)
        up.counts_exactly(6, "acme")
        time.sleep(1.2)  # for a look at the schedules
        assert not up.client.exists(keys.BRIEF_SENDER)
        assert "to hook: last sent on" in succeeds(up.settings, "schedule", "list")
    briefed = [one["brief"] for one in receiver.taken if one["type"] == "brief"]
    assert [one["subject"]["totals"]["posts"] for one in briefed] == [5]
