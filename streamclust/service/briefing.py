"""Sends the briefs that are due, from a thread beside the worker. Any number of workers may do so at once.

One of them holds a lock, makes sure of it just before each letter, and moves the destination's bookmark just
after. So a brief goes twice only if its destination took it and that answer was never written down.
"""

import logging
import subprocess
import threading
import time
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from streamclust import delivery
from streamclust.brief.content import Brief
from streamclust.config import HOUR, Settings
from streamclust.delivery import Undelivered
from streamclust.domain.schedule import Bookmark, Delivery, Schedule
from streamclust.formats.times import read_zone
from streamclust.service.brief_child import Answer
from streamclust.store import briefs, reader, subscriptions
from streamclust.store.connection import FAILURES, Client
from streamclust.system.children import python_command
from streamclust.system.threads import in_background

log = logging.getLogger(__name__)

# All in seconds.
LOOK_EVERY = 1.0
LEASE = delivery.LONGEST_TRY + 20
LONGEST_COUNT = 600  # a process that has to compile first takes a minute
CATCHING_UP = 900  # for which a brief waits for subscriptions that are behind
LONGEST_RETRY = HOUR / 4


class Due(NamedTuple):
    schedule: Schedule
    until: float
    destination: str
    delivery: Delivery


class _Abandoned(Exception):
    """The worker is stopping, or the brief is no longer due."""


def briefing(client: Client, settings: Settings) -> AbstractContextManager[None]:
    """On leaving it waits for a letter that is being sent, since one that was cut short would go again."""
    delivery.destinations(settings)  # a wrong address must stop the worker, and not only this thread
    return in_background("briefs", lambda stopping: BriefSender(client, settings, stopping).run())


class BriefSender:
    def __init__(self, client: Client, settings: Settings, stopping: threading.Event) -> None:
        self._client, self._settings, self._stopping = client, settings, stopping
        self._destinations = delivery.destinations(settings)
        self._lock = briefs.sender_lock(client, LEASE)
        self._started = time.time()
        self._counted: dict[tuple[Schedule, Bookmark, float], Answer] = {}  # the last, for other destinations

    def run(self) -> None:
        while self._destinations and not self._stopping.wait(LOOK_EVERY):
            try:
                self.send_due()
            except (_Abandoned, *FAILURES):
                pass  # the worker reports trouble with Redis, and a lost lock has passed to another
            except Exception:
                log.exception("Briefs failed. Trying again.")
                self._stopping.wait(LEASE)

    def send_due(self) -> None:
        if not (self._next_due() and self._lock.acquire()):
            return
        try:
            # Each is looked up under the lock, since another worker may just have sent it.
            while not self._stopping.is_set() and (due := self._next_due()):
                self._record(due, self._try(due))
        finally:
            self._counted = {}
            self._lock.release()

    def _next_due(self) -> Due | None:
        now = time.time()
        for one in briefs.listed(self._client):
            until = one.schedule.latest(now, read_zone(one.schedule.timezone))
            for name, state in one.deliveries.items():
                is_due = state.bookmark.until < until and state.retry <= now and name in self._destinations
                if is_due and not self._waits(one.schedule, now - max(until, self._started)):
                    return Due(one.schedule, until, name, state)
        return None

    def _waits(self, schedule: Schedule, waited: float) -> bool:
        """Whether to wait for a subscription that is behind, as it is just after a restart."""
        known = (name for name in schedule.names if subscriptions.find(self._client, name))
        return waited < CATCHING_UP and any(
            reader.status(self._client, name).state != "live" for name in known
        )

    def _try(self, due: Due) -> Delivery:
        schedule, about = due.schedule, {"schedule": due.schedule.id, "destination": due.destination}
        try:
            brief, bookmark = self._count(due)
            self._send(due, brief)
        except Undelivered as error:
            log.warning("A brief was not delivered: %s.", error, extra=about)
            now = time.time()
            # Waiting as long as it has already waited doubles the pause each time.
            pause = error.retry_after or min(max(now - max(due.until, self._started), 1), LONGEST_RETRY)
            retry = schedule.following(now, read_zone(schedule.timezone)) if error.permanent else now + pause
            return replace(due.delivery, error=str(error), retry=retry)
        log.info("Delivered a brief.", extra=about)
        return Delivery(bookmark, sent=time.time())

    def _count(self, due: Due) -> tuple[Brief, Bookmark]:
        if (key := (due.schedule, due.delivery.bookmark, due.until)) not in self._counted:
            self._counted = {key: self._ask_child(due)}
        if isinstance(answer := self._counted[key], str):
            self._counted = {}
            raise Undelivered(answer)
        return answer

    def _ask_child(self, due: Due) -> Answer:
        question = msgpack.encode((self._settings, due.schedule.names, due.delivery.bookmark, due.until))
        line = python_command("streamclust.service.brief_child")
        # In a process group of its own, since Ctrl-C is for this process to handle.
        with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as child:
            try:
                child.stdin.write(question)  # type: ignore[union-attr]
                for _ in range(LONGEST_COUNT):
                    with suppress(subprocess.TimeoutExpired):
                        output = child.communicate(timeout=1)[0]
                        if child.returncode:
                            return f"the process that counts it ended with status {child.returncode}"
                        return msgpack.decode(output, type=Answer)
                    if self._stopping.is_set():
                        raise _Abandoned
                    self._lock.reacquire()
                return f"counting it took over {LONGEST_COUNT} seconds"
            finally:
                child.kill()

    def _send(self, due: Due, brief: Brief) -> None:
        from streamclust.brief.letter import as_letter  # most workers never send one
        from streamclust.brief.words import Words

        schedule, destination = due.schedule, self._destinations[due.destination]
        say = Words(schedule.language, read_zone(schedule.timezone))
        id = f"brief-{schedule.id}-{due.until:.0f}"
        letter = as_letter(id, brief, say, destination.kind)
        self._lock.reacquire()  # it raises if this worker was frozen for so long that another took over
        found = briefs.find(self._client, schedule.id)
        if not found or found.deliveries.get(due.destination) != due.delivery:
            raise _Abandoned
        delivery.send(self._client, destination, letter)

    def _record(self, due: Due, outcome: Delivery) -> None:
        """It tries until Redis is back, since a letter that is not recorded would be sent again."""
        while True:
            try:
                return briefs.record(self._client, due.schedule.id, due.destination, outcome)
            except FAILURES:
                if self._stopping.wait(0.1):
                    raise
