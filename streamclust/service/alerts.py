"""Delivers spikes to webhooks, from threads beside the worker: a slow receiver delays only itself."""

import hashlib
import html
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx
import msgspec

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store import reader, subscriptions
from streamclust.store.alerts import LIFETIME, Alert, Outbox
from streamclust.store.connection import FAILURES, Client
from streamclust.store.reader import StoredEvent

log = logging.getLogger(__name__)

# All in seconds.
LOOK_EVERY = 1.0
NEWS_FOR = 3600  # an older spike is history, as when an old file is fed to a running worker
TIMEOUT = 10  # for each of connecting, sending and waiting
LEASE = 4 * TIMEOUT
LONGEST_RETRY = 300

Shape = Callable[[Alert], object]


def _plain(alert: Alert) -> object:
    return alert


def _slack(alert: Alert) -> object:
    text = f"Spike in {alert.subscription}: {alert.headline} ({alert.size:,} messages)"
    # Escaped, or a post that holds <!channel> would ring everybody.
    return {"text": html.escape(text, quote=False), "mrkdwn": False, "unfurl_links": False}


@contextmanager
def alerting(client: Client, settings: Settings) -> Iterator[None]:
    """Deliver alerts meanwhile. Any number of workers may do so at once."""
    shapes = dict.fromkeys(settings.webhooks, _plain) | dict.fromkeys(settings.slack_webhooks, _slack)
    couriers = [Courier(client, url, shape) for url, shape in shapes.items()]
    stopping = threading.Event()
    threads = [threading.Thread(target=one.run, args=[stopping], name="alerts") for one in couriers]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()  # a delivery cut short would be repeated


class Courier:
    """Moves spikes from the events streams to one webhook's outbox, and from there to the webhook."""

    def __init__(self, client: Client, url: str, shape: Shape = _plain) -> None:
        self._client, self._url, self._shape = client, url, shape
        self._host = _host(url)
        self._outbox = Outbox(client, url)

    def run(self, stopping: threading.Event) -> None:
        with httpx.Client(timeout=TIMEOUT) as http:
            while not stopping.is_set():
                began = time.thread_time()
                try:
                    self.collect()
                    while not stopping.is_set() and self.deliver(http):
                        pass
                except FAILURES:
                    pass  # the worker reports trouble with Redis
                except Exception:
                    log.exception("Alerts failed. Trying again.", extra={"webhook": self._host})
                # With thousands of subscriptions, look less often rather than take the worker's time.
                stopping.wait(max(LOOK_EVERY, min(50 * (time.thread_time() - began), 15)))

    def collect(self) -> None:
        cursors = self._outbox.cursors([one.name for one in subscriptions.listed(self._client)])
        for name, entries in reader.events_of(self._client, cursors).items():
            if entries:
                alerts = [_alert(name, entry) for entry in entries if _is_news(entry)]
                self._outbox.add(name, cursors[name], entries[-1].id, alerts)
        self._outbox.keep()

    def deliver(self, http: httpx.Client) -> bool:
        """Try one alert. False if none is due, or if the receiver failed and should get a rest."""
        if not (alert := self._outbox.take(LEASE)):
            return False
        about = {"subscription": alert.subscription, "story": alert.story, "webhook": self._host}
        age = time.time() - alert.at
        if age > LIFETIME:
            log.error("Gave up on an alert.", extra=about)
        elif subscriptions.find(self._client, alert.subscription):
            if failure := self._post(http, alert):
                # Waiting as long as it has already waited doubles the pause each time.
                self._outbox.postpone(alert, round(min(max(age, 1), LONGEST_RETRY)))
                log.warning("An alert was not delivered: %s. It will be tried again.", failure, extra=about)
                return False
            log.info("Delivered an alert.", extra=about)
        self._outbox.remove(alert)
        return True

    def _post(self, http: httpx.Client, alert: Alert) -> str | None:
        """Why it failed, if it did, in words that do not quote the URL."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": alert.id}
        body = msgspec.json.encode(self._shape(alert))
        try:
            with http.stream("POST", self._url, content=body, headers=headers) as reply:
                return None if reply.is_success else f"HTTP {reply.status_code}"
        except httpx.HTTPError as error:
            return type(error).__name__


def _is_news(entry: StoredEvent) -> bool:
    happened = min(entry.at, entry.event.ts or entry.at)
    return entry.event.type == "spiked" and not entry.catching_up and time.time() - happened < NEWS_FOR


def _alert(name: str, entry: StoredEvent) -> Alert:
    event = entry.event
    return Alert(
        id=hashlib.sha256(f"{name}:{entry.id}".encode()).hexdigest()[:32],
        subscription=name,
        story=event.story,
        headline=event.headline,
        size=event.size,
        ts=event.ts,
        at=entry.at,
    )


def _host(url: str) -> str:
    """The only part of a webhook's URL that is fit for a log."""
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed.host
    raise UserError("each of webhooks and slack_webhooks must be a whole http:// or https:// URL")
