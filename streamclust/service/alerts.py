"""Delivers alerts, from threads beside the worker: a slow destination delays only itself."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from streamclust.config import DAY, HOUR, Settings
from streamclust.delivery import LONGEST_TRY, Destination, Letter, Undelivered, destinations, send
from streamclust.delivery.through_apprise import service_of
from streamclust.domain.alert import Alert
from streamclust.domain.alert_words import AlertWords, excerpt
from streamclust.domain.notice import notice_id, notice_of
from streamclust.engine.facts.marks import ERASED
from streamclust.formats.times import read_zone
from streamclust.store import past_alerts, reader, subscriptions, turns
from streamclust.store.alerts import LIFETIME, MOST_WAITING, Outbox, Waiting
from streamclust.store.connection import FAILURES, Client
from streamclust.store.reader import StoredEvent
from streamclust.store.subscriptions import Subscription
from streamclust.system.threads import in_background

log = logging.getLogger(__name__)

# All in seconds.
LOOK_EVERY = 1.0
LONGEST_ROUND = 30  # of deliveries, after which new alerts are collected before their events are trimmed
NEWS_FOR = DAY  # by the posts' times. It covers a slow source, and a worker that was down for a night
COLLECTED_WITHIN = HOUR  # of its commit, so that a new destination does not get the past
LONGEST_RETRY = 300


@contextmanager
def alerting(client: Client, settings: Settings) -> Iterator[None]:
    """Deliver alerts meanwhile. Any number of workers may do so at once."""
    by_address = {one.tag: one for one in destinations(settings).values()}
    couriers = [Courier(client, settings, destination) for destination in by_address.values()]
    with in_background("alerts", *(one.run for one in couriers)):
        yield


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
            with self._surviving_errors():
                self.collect()
                deadline = time.monotonic() + LONGEST_ROUND
                while not stopping.is_set() and time.monotonic() < deadline and self.deliver():
                    pass
            # With thousands of subscriptions, look less often rather than take the worker's time.
            stopping.wait(max(LOOK_EVERY, min(50 * (time.thread_time() - began), 15)))
        with self._surviving_errors():
            self.collect()  # the alerts of the last commit then wait for the next start

    def collect(self) -> None:
        listed = {one.name: one for one in subscriptions.listed(self._client)}
        cursors = self._outbox.cursors(list(listed))
        for name, entries in reader.events_of(self._client, cursors).items():
            if entries:
                self._queue(listed[name], cursors[name], entries)
        self._outbox.keep(self._names, self._destination.kind)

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
                raise Undelivered("it has waited for a day", permanent=True)
            if subscription := subscriptions.find(self._client, alert.subscription):
                send(self._client, self._destination, self._letter(alert, subscription))
                self._outbox.note_failure(None)
                log.info("Delivered an alert.", extra=about)
        except Undelivered as error:
            self._outbox.note_failure(str(error))
            if not error.permanent:
                if error.retry_after:
                    self._outbox.put_first(alert)  # the destination's turn holds back all of them
                else:  # waiting as long as it has already waited doubles the pause each time
                    self._outbox.postpone(alert, round(max(min(age, LONGEST_RETRY), 1)))
                log.warning("An alert was not delivered: %s. It will be tried again.", error, extra=about)
                return False
            log.error("Gave up on an alert: %s.", error, extra=about)
        self._outbox.remove(alert)
        return True

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        try:
            yield
        except FAILURES:
            pass  # the worker reports trouble with Redis
        except Exception:
            log.exception("Alerts failed. Trying again.", extra=self._about)

    def _queue(self, subscription: Subscription, after: str, entries: list[StoredEvent]) -> None:
        name, chosen = subscription.name, subscription.alerts.destinations
        is_chosen = chosen is None or not self._names.isdisjoint(chosen)
        raised = [one for one in entries if is_chosen and one.event.type == "spiked"]
        news = [_waiting(name, one) for one in raised if _is_news(one, subscription)]
        if (dropped := self._outbox.add(name, after, entries[-1].id, news)) is None:
            return
        about = {"subscription": name} | self._about
        if past := len(raised) - len(news):
            log.info("Alerts on the past are listed and not sent: %d.", past, extra=about)
        if dropped:
            log.error("Gave up on %d alerts: %d were waiting.", dropped, MOST_WAITING, extra=about)

    def _letter(self, waiting: Waiting, subscription: Subscription) -> Letter:
        """It is written at each try, so that a post that has been erased meanwhile is not in it."""
        name, rules = subscription.name, subscription.alerts
        alert = past_alerts.find(self._client, name, waiting.number or 0)
        if not alert or alert.ts != waiting.ts:  # it is no longer kept, or its subscription was made anew
            alert = Alert(story=waiting.story, headline=waiting.headline, size=waiting.size, ts=waiting.ts)
        notice = notice_of(alert, name, self._public_url, waiting.id, waiting.at)
        if alert.headline == ERASED and alert.examples:
            alert = replace(alert, headline=excerpt(alert.examples[-1]))
        words = AlertWords(alert, rules.language)
        text = words.text(notice.link, read_zone(rules.timezone))
        return Letter(notice.id, words.subject(name), text, fields=notice)


def _is_news(entry: StoredEvent, subscription: Subscription) -> bool:
    """A subscription that is catching up may also meet posts that were written after it was made."""
    now, fired = time.time(), entry.event.ts or entry.at
    is_backfill = entry.catching_up and fired < subscription.created
    return not is_backfill and now - fired < NEWS_FOR and now - entry.at < COLLECTED_WITHIN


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
