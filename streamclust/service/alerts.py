"""Delivers alerts, from threads beside the worker: a slow destination delays only itself."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from streamclust.config import DAY, HOUR, Settings
from streamclust.delivery import LONGEST_TRY, Destination, Letter, Undelivered, destinations, send
from streamclust.delivery.through_apprise import service_of
from streamclust.domain.alert import Alert
from streamclust.domain.notice import notice_id, notice_of
from streamclust.store import past_alerts, reader, subscriptions, turns
from streamclust.store.alerts import LIFETIME, Outbox, Waiting
from streamclust.store.connection import FAILURES, Client
from streamclust.store.reader import StoredEvent

log = logging.getLogger(__name__)

# All in seconds.
LOOK_EVERY = 1.0
NEWS_FOR = HOUR  # an older alert is history, as when an old file is fed to a running worker
WATCHED_NEWS_FOR = DAY  # but a watched post is news even if its source was slow to give it
LONGEST_RETRY = 300


@contextmanager
def alerting(client: Client, settings: Settings) -> Iterator[None]:
    """Deliver alerts meanwhile. Any number of workers may do so at once."""
    by_address = {one.tag: one for one in destinations(settings).values()}
    couriers = [Courier(client, settings, destination) for destination in by_address.values()]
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
    """Moves alerts from the events streams to one address's outbox, and from there to the address."""

    def __init__(self, client: Client, settings: Settings, destination: Destination) -> None:
        self._client, self._public_url, self._destination = client, settings.public_url, destination
        self._names = {one.name for one in destinations(settings).values() if one.url == destination.url}
        self._outbox, self._about = Outbox(client, destination.tag), {"destination": destination.name}
        if destination.kind in ("email", "telegram"):
            service_of(destination)  # a wrong address should stop the start, and not the first alert

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            began = time.thread_time()
            try:
                self.collect()
                while not stopping.is_set() and self.deliver():
                    pass
            except FAILURES:
                pass  # the worker reports trouble with Redis
            except Exception:
                log.exception("Alerts failed. Trying again.", extra=self._about)
            # With thousands of subscriptions, look less often rather than take the worker's time.
            stopping.wait(max(LOOK_EVERY, min(50 * (time.thread_time() - began), 15)))

    def collect(self) -> None:
        chosen = {one.name: one.alerts.destinations for one in subscriptions.listed(self._client)}
        cursors = self._outbox.cursors(list(chosen))
        for name, entries in reader.events_of(self._client, cursors).items():
            if entries:
                is_wanted = chosen[name] is None or not self._names.isdisjoint(chosen[name] or ())
                alerts = [_waiting(name, one) for one in entries if is_wanted and self._is_news(name, one)]
                self._outbox.add(name, cursors[name], entries[-1].id, alerts)
        self._outbox.keep()

    def deliver(self) -> bool:
        """Try one alert. False if none is due, or if the destination is busy or should get a rest."""
        if turns.busy_for(self._client, self._destination.tag) > turns.GAP:
            return False
        if not (alert := self._outbox.take(LONGEST_TRY)):
            return False
        about = {"subscription": alert.subscription, "story": alert.story} | self._about
        age = time.time() - alert.at
        try:
            if age > LIFETIME:
                raise Undelivered("it has been tried for a day", permanent=True)
            if subscriptions.find(self._client, alert.subscription):
                send(self._client, self._destination, self._letter(alert))
                log.info("Delivered an alert.", extra=about)
        except Undelivered as error:
            if not error.permanent:
                # Waiting as long as it has already waited doubles the pause each time.
                self._outbox.postpone(alert, round(max(error.retry_after or min(age, LONGEST_RETRY), 1)))
                log.warning("An alert was not delivered: %s. It will be tried again.", error, extra=about)
                return False
            log.error("Gave up on an alert: %s.", error, extra=about)
        self._outbox.remove(alert)
        return True

    def _is_news(self, name: str, entry: StoredEvent) -> bool:
        event, now = entry.event, time.time()
        if event.type != "spiked" or entry.catching_up or now - entry.at >= NEWS_FOR:
            return False
        alert = past_alerts.find(self._client, name, event.alert or 0)
        return now - (event.ts or now) < (WATCHED_NEWS_FOR if alert and alert.watch else NEWS_FOR)

    def _letter(self, waiting: Waiting) -> Letter:
        """It is written at each try, so that a post that has been erased meanwhile is not in it."""
        alert = past_alerts.find(self._client, waiting.subscription, waiting.number or 0)
        if not alert or alert.ts != waiting.ts:  # it is no longer kept, or its subscription was made anew
            alert = Alert(story=waiting.story, headline=waiting.headline, size=waiting.size, ts=waiting.ts)
        notice = notice_of(alert, waiting.subscription, self._public_url, waiting.id, waiting.at)
        return Letter(notice.id, notice.subject, notice.text, fields=notice)


def _waiting(name: str, entry: StoredEvent) -> Waiting:
    event = entry.event
    return Waiting(
        id=notice_id(name, entry.id),
        subscription=name,
        story=event.story,
        headline=event.headline,
        size=event.size,
        ts=event.ts,
        at=entry.at,
        number=event.alert or 0,
    )
