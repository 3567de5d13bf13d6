import hashlib
import time

import msgspec
import pytest

from streamclust.config import Settings
from streamclust.delivery import destinations, listed
from streamclust.domain.alert import AlertRules
from streamclust.domain.story import Event
from streamclust.errors import UserError
from streamclust.service import alerts
from streamclust.service.alerts import Courier, alerting
from streamclust.store import commits, erasing, keys, past_alerts, subscriptions, turns
from streamclust.store.alerts import Outbox
from streamclust.store.commits import Claim, Commit
from streamclust.store.reader import WorkerReport
from tests.servers import free_port, until
from tests.service.harness import Service, posts


@pytest.fixture
def commit(redis_client):
    """Commits events to the subscription "банк", as a worker would."""
    claim = Claim(subscriptions.add(redis_client, "банк", "*"), retention=86400)
    claim.take(redis_client)

    def commit(*events, catching_up=False):
        sealed = claim.seal(
            Commit(
                {},
                WorkerReport(catching_up=catching_up, committed=time.time()),
                events=[(event, (0, 0, 0)) for event in events],
            )
        )
        assert commits.send(redis_client, [sealed]) == ["done"]

    return commit


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(alerts, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(turns, "GAP", 0.01)


def spike(story=1, headline="Сбой в банке", age=0, type="spiked"):
    return Event(type=type, story=story, headline=headline, size=1200, ts=time.time() - age)


def courier_to(client, url, name="desk", **settings):
    settings = Settings(destinations={name: url}, **settings)
    return Courier(client, settings, destinations(settings)[name])


def one_round(courier):
    courier.collect()
    while courier.deliver():
        pass


def test_only_a_live_spike_is_delivered(redis_client, commit, receiver, caplog):
    caplog.set_level("INFO")
    commit(spike(1, age=60), catching_up=True)
    commit(spike(2, age=86400), spike(3, type="published"), spike(4))
    for _ in range(2):
        one_round(courier_to(redis_client, receiver.url))
    [alert] = receiver.taken
    assert alert.keys() >= {"id", "type", "subscription", "story", "headline", "size", "ts", "at"}
    assert (alert["subscription"], alert["story"], alert["headline"]) == ("банк", 4, "Сбой в банке")
    assert caplog.text.count("listed and not sent: 2.") == 1


def test_a_crisis_is_told_though_the_worker_was_behind_or_down(redis_client, commit, receiver):
    commit(spike(1), catching_up=True)
    commit(spike(2, age=8 * 3600))
    one_round(courier_to(redis_client, receiver.url))
    assert [alert["story"] for alert in receiver.taken] == [1, 2]


def test_alerts_keep_their_order_through_a_pause(redis_client, commit, receiver):
    receiver.failures = [200, (429, {"Retry-After": "1"}, "")]
    commit(*map(spike, range(8)))
    with alerting(redis_client, Settings(webhooks=(receiver.url,))):
        until(lambda: len(receiver.taken) == 8)
    assert [alert["story"] for alert in receiver.taken] == list(range(8))


def test_an_alert_that_is_given_up_is_reported(redis_client, commit, receiver, caplog, monkeypatch):
    def failures():
        one_round(courier)
        return [one.failure for one in listed(redis_client, Settings()).values()]

    monkeypatch.setattr("streamclust.store.alerts.MOST_WAITING", 1)
    courier, receiver.failures = courier_to(redis_client, receiver.url), [401]
    commit(spike(1), spike(2), spike(3))
    assert failures() == ["HTTP 401"]
    assert "Gave up on 2 alerts" in caplog.text and "Gave up on an alert: HTTP 401." in caplog.text
    commit(spike(4))
    assert failures() == [None]


def test_slack_gets_text_that_stays_text(redis_client, commit, receiver):
    commit(spike(headline="<!channel> *a* & <http://x.example|b>"))
    with alerting(redis_client, Settings(slack_webhooks=(receiver.url,))):
        [alert] = until(lambda: receiver.taken)
    escaped = "&lt;!channel&gt; *a* &amp; &lt;http://x.example|b&gt;"
    assert alert["text"].splitlines()[0] == f"Spike in банк: {escaped} (1,200 messages)"
    assert alert["mrkdwn"] is False


def test_a_failed_alert_is_retried_after_a_restart(redis_client, commit, receiver, caplog):
    receiver.failures = [503, 302]
    commit(spike())
    one_round(courier_to(redis_client, receiver.url))
    assert not receiver.taken
    with alerting(redis_client, Settings(webhooks=(receiver.url,))):
        [alert] = until(lambda: receiver.taken)
    assert receiver.keys == [alert["id"]] * 3
    assert "HTTP 503" in caplog.text
    assert "secret" not in caplog.text + str(redis_client.keys())


def test_an_alert_outlives_the_worker_that_took_it(redis_client, commit, receiver):
    commit(spike())
    courier = courier_to(redis_client, receiver.url)
    courier.collect()
    assert courier._outbox.take(seconds=2)
    one_round(courier)
    assert not receiver.taken
    until(lambda: one_round(courier) or receiver.taken)


def test_several_workers_deliver_each_alert_once_though_another_webhook_is_down(
    redis_client, commit, receiver
):
    settings = Settings(webhooks=(f"http://127.0.0.1:{free_port()}/", receiver.url))
    with alerting(redis_client, settings), alerting(redis_client, settings), alerting(redis_client, settings):
        for story in range(30):
            commit(spike(story))
        until(lambda: len(receiver.taken) >= 30)
    one_round(courier_to(redis_client, receiver.url))
    assert sorted(alert["story"] for alert in receiver.taken) == list(range(30))


def test_a_worker_that_read_the_same_events_late_queues_nothing(redis_client, commit, receiver, monkeypatch):
    commit(spike())
    late = courier_to(redis_client, receiver.url)
    one_round(courier_to(redis_client, receiver.url))
    monkeypatch.setattr(Outbox, "cursors", lambda *_: {"банк": "0-0"})
    one_round(late)
    assert len(receiver.taken) == 1


@pytest.mark.parametrize("reason", ["unsubscribed", "too old"])
def test_a_waiting_alert_is_dropped(reason, redis_client, commit, receiver, monkeypatch):
    commit(spike())
    courier = courier_to(redis_client, receiver.url)
    courier.collect()
    assert all(redis_client.ttl(key) > 0 for key in redis_client.keys("streamclust:alerts:*"))
    if reason == "unsubscribed":
        subscriptions.remove(redis_client, "банк")
    else:
        monkeypatch.setattr(alerts, "LIFETIME", 0)
    one_round(courier)
    assert not receiver.keys
    assert not redis_client.keys("*:due")
    assert reason == "too old" or not redis_client.keys("*:cursors")


@pytest.mark.parametrize(
    "url", ["hooks.example/secret", "file:///secret", "http://", "http://127.0.0.1:secret"]
)
def test_a_wrong_url_is_refused_at_the_start(url):
    with pytest.raises(UserError, match="https:// URL") as error, alerting(None, Settings(webhooks=(url,))):
        pass
    assert "secret" not in str(error.value)


def test_a_permanent_refusal_ends_an_alert_and_a_pause_holds_all(redis_client, commit, receiver, caplog):
    receiver.failures = [(404, {}, "channel_not_found"), (429, {"Retry-After": "1"}, "")]
    commit(spike(1), spike(2), spike(3))
    with alerting(redis_client, Settings(slack_webhooks=(receiver.url,))):
        until(lambda: len(receiver.taken) == 2)
    assert len(receiver.keys) == 4 and receiver.keys[0] not in receiver.keys[1:]
    assert receiver.times[2] - receiver.times[1] > 0.99
    assert "Gave up on an alert: HTTP 404 channel_not_found." in caplog.text


@pytest.mark.parametrize(("names", "count"), [(None, 1), (("desk", "other"), 1), (("other",), 0), ((), 0)])
def test_a_subscription_chooses_its_destinations(redis_client, commit, receiver, names, count):
    subscriptions.change_alerts(redis_client, "банк", lambda _: AlertRules(destinations=names))
    commit(spike())
    one_round(courier_to(redis_client, receiver.url))
    assert len(receiver.taken) == count


def test_an_alert_that_an_earlier_release_queued_is_sent_once(redis_client, commit, receiver):
    courier = courier_to(redis_client, receiver.url)
    queued = {"id": "a1", "type": "spiked", "subscription": "банк", "story": 4, "headline": "Сбой", "size": 9}
    queued |= {"ts": 5.0, "at": time.time()}
    due = keys.outbox(hashlib.sha256(receiver.url.encode()).hexdigest()[:16]).due
    redis_client.zadd(due, {msgspec.json.encode(queued): 0})
    one_round(courier)
    assert [alert.items() >= queued.items() for alert in receiver.taken] == [True]
    assert not redis_client.exists(due)


def test_a_watched_post_is_mailed_with_its_reason_and_link_unless_it_is_erased_first(bench, mailbox):
    def watched(id, name, ago):
        return {"id": id, "ts": time.time() - ago, "author": name, "text": f"{name} saw the ferry sink"}

    bench.subscribe()
    with bench.working():
        bench.settled(matched=0)
        subscriptions.change_alerts(
            bench.client, "all", lambda _: AlertRules(watches=("author:Kim", "Quennell"), timezone="+03:00")
        )
        bench.subscribe("later")  # so the worker has read the list again
        bench.settled("later", matched=0)
        bench.send([watched("k", "Kim", 7200), watched("q", "Quennell", 0)])
        bench.settled(matched=2)
        courier = courier_to(bench.client, mailbox.url, public_url="https://stories.example/")
        courier.collect()
        erasing.erase(bench.client, bench.settings, id="q")
    one_round(courier)
    erased, kept = sorted(mailbox.taken, key=lambda mail: mail["Subject"])
    assert kept["Subject"] == "Watched post in all: Kim saw the ferry sink"
    for part in (
        "watch query “author:Kim”",
        "https://stories.example/#/all?story=1",
        "• Kim: Kim",
        "UTC+03:00",
    ):
        assert part in kept.get_content()
    assert "(erased)" in erased["Subject"] and "ferry" not in erased.get_content()
    assert [len(alert.examples) for alert in past_alerts.listed(bench.client, "all")] == [0, 1]


def test_a_held_watch_alert_is_raised_on_a_stream_that_has_gone_quiet(bench, monkeypatch):
    monkeypatch.setattr("streamclust.engine.alerts.watches._GRACE", 0)
    subscriptions.change_alerts(bench.client, "all", lambda _: AlertRules(watches=("author:Kim",)))
    with bench.working():
        bench.settled(matched=0)
        texts = {3599: "The ferry has sunk", 0: "Rates rise at the bank"}
        now = time.time()
        bench.send([{"ts": now - ago, "author": "Kim", "text": text} for ago, text in texts.items()])
        until(lambda: len(past_alerts.listed(bench.client, "all")) == 2)
    assert [alert.headline for alert in past_alerts.listed(bench.client, "all")] == [*texts.values()][::-1]


def test_a_burst_through_real_workers_is_one_alert_and_its_backfill_is_none(
    kafka, topic, redis_url, receiver, tmp_path, monkeypatch
):
    monkeypatch.setenv("STREAMCLUST_WEBHOOKS", receiver.url)
    now = time.time()
    usual = [post | {"ts": now - 86400 + 144 * post["id"]} for post in posts(600)]
    burst = [
        {
            "id": f"burst {n}",
            "ts": now,
            "author": f"witness{n}",
            "text": f"acme factory fire spreads, says {n}",
        }
        for n in range(200)
    ]
    with Service(Settings(kafka=kafka, topic=topic, redis=redis_url), tmp_path) as service:
        service.subscribe()
        service.start()
        service.start()
        service.send(usual)
        service.counts_exactly(600)
        for start in range(0, 200, 50):
            service.send(burst[start : start + 50])
            service.counts_exactly(650 + start)
        service.subscribe("backfill")
        service.counts_exactly(800, "backfill")
        service.wait(lambda: receiver.taken)
    one_round(courier_to(service.client, receiver.url))
    [alert] = receiver.taken
    assert alert["subscription"] == "all"
    assert "factory fire" in alert["headline"].lower()
