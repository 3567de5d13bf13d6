import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.service import alerts
from streamclust.service.alerts import Courier, alerting
from streamclust.store import commits, subscriptions
from streamclust.store.alerts import Outbox
from streamclust.store.commits import Claim, Commit
from streamclust.store.reader import Report
from streamclust.story import Event
from tests.servers import free_port, until
from tests.service.harness import Service, posts


class Receiver(ThreadingHTTPServer):
    """Answers with the statuses in `failures` first, and then takes what it is sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/secret"
        self.failures, self.taken, self.keys = [], [], []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Idempotency-Key"])
        status = self.server.failures.pop(0) if self.server.failures else 200
        if status == 200:
            self.server.taken.append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def commit(redis_client):
    """Commits events to the subscription "банк", as a worker would."""
    claim = Claim(subscriptions.add(redis_client, "банк", "*"), retention=86400)
    claim.take(redis_client)

    def commit(*events, catching_up=False):
        sealed = claim.seal(
            Commit(
                {},
                Report(catching_up=catching_up, committed=time.time()),
                events=[(event, (0, 0, 0)) for event in events],
            )
        )
        assert commits.send(redis_client, [sealed]) == ["done"]

    return commit


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(alerts, "LOOK_EVERY", 0.02)


def spike(story=1, headline="Сбой в банке", age=0, type="spiked"):
    return Event(type=type, story=story, headline=headline, size=1200, ts=time.time() - age)


def one_round(courier):
    courier.collect()
    with httpx.Client() as http:
        while courier.deliver(http):
            pass


def test_only_a_live_spike_is_delivered(redis_client, commit, receiver):
    commit(spike(1), catching_up=True)
    commit(spike(2, age=86400), spike(3, type="published"), spike(4))
    for _ in range(2):
        one_round(Courier(redis_client, receiver.url))
    [alert] = receiver.taken
    assert alert.keys() == {"id", "type", "subscription", "story", "headline", "size", "ts", "at"}
    assert (alert["subscription"], alert["story"], alert["headline"]) == ("банк", 4, "Сбой в банке")


def test_slack_gets_text_that_stays_text(redis_client, commit, receiver):
    commit(spike(headline="<!channel> *a* & <http://x.example|b>"))
    with alerting(redis_client, Settings(slack_webhooks=(receiver.url,))):
        [alert] = until(lambda: receiver.taken)
    escaped = "&lt;!channel&gt; *a* &amp; &lt;http://x.example|b&gt;"
    assert alert["text"] == f"Spike in банк: {escaped} (1,200 messages)"
    assert alert["mrkdwn"] is False


def test_a_failed_alert_is_retried_after_a_restart(redis_client, commit, receiver, caplog):
    receiver.failures = [503, 302]
    commit(spike())
    one_round(Courier(redis_client, receiver.url))
    assert not receiver.taken
    with alerting(redis_client, Settings(webhooks=(receiver.url,))):
        [alert] = until(lambda: receiver.taken)
    assert receiver.keys == [alert["id"]] * 3
    assert "HTTP 503" in caplog.text
    assert "secret" not in caplog.text + str(redis_client.keys())


def test_an_alert_outlives_the_worker_that_took_it(redis_client, commit, receiver):
    commit(spike())
    courier = Courier(redis_client, receiver.url)
    courier.collect()
    assert Outbox(redis_client, receiver.url).take(seconds=2)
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
    one_round(Courier(redis_client, receiver.url))
    assert sorted(alert["story"] for alert in receiver.taken) == list(range(30))


def test_a_worker_that_read_the_same_events_late_queues_nothing(redis_client, commit, receiver, monkeypatch):
    commit(spike())
    late = Courier(redis_client, receiver.url)
    one_round(Courier(redis_client, receiver.url))
    monkeypatch.setattr(Outbox, "cursors", lambda *_: {"банк": "0-0"})
    one_round(late)
    assert len(receiver.taken) == 1


@pytest.mark.parametrize("reason", ["unsubscribed", "too old"])
def test_a_waiting_alert_is_dropped(reason, redis_client, commit, receiver, monkeypatch):
    commit(spike())
    courier = Courier(redis_client, receiver.url)
    courier.collect()
    assert all(redis_client.ttl(key) > 0 for key in redis_client.keys("streamclust:alerts:*"))
    if reason == "unsubscribed":
        subscriptions.remove(redis_client, "банк")
    else:
        monkeypatch.setattr(alerts, "LIFETIME", 0)
    one_round(courier)
    assert not receiver.keys
    assert not redis_client.keys("*:due" if reason == "too old" else "*{*")


@pytest.mark.parametrize(
    "url", ["hooks.example/secret", "file:///secret", "http://", "http://127.0.0.1:secret"]
)
def test_a_wrong_url_is_refused_at_the_start(url):
    with pytest.raises(UserError, match="https:// URL") as error, alerting(None, Settings(webhooks=(url,))):
        pass
    assert "secret" not in str(error.value)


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
    one_round(Courier(service.client, receiver.url))
    [alert] = receiver.taken
    assert alert["subscription"] == "all"
    assert "factory fire" in alert["headline"].lower()
