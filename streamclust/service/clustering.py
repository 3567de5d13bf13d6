"""The job of `run`: messages into stories, and stories into Redis."""

import heapq
import logging
import os
import socket
import time
from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from typing import Any

from streamclust.config import Settings, seconds
from streamclust.engine import Engine
from streamclust.errors import UserError
from streamclust.kafka.topic import Share, Topic
from streamclust.message import Message
from streamclust.service.job import Job
from streamclust.service.lanes import Follower
from streamclust.store import commits, edits
from streamclust.store.commits import Checkpoint, Claim, Commit
from streamclust.store.connection import Client
from streamclust.store.reader import HEARTBEAT, Report
from streamclust.store.subscriptions import Subscription
from streamclust.story import Edit, FrontPage

log = logging.getLogger(__name__)

# Seconds of a flush for ranking front pages. It gets a third of the worker's time, within the first two.
_RANKING_LEAST = 0.25
_RANKING_MOST = 1.0
_RANKING_LAST = 10.0  # when the worker stops


class Owned(Follower):
    """A subscription with its engine, which is a cache of what Redis holds."""

    def __init__(self, subscription: Subscription, place: Checkpoint, claim: Claim, engine: Engine) -> None:
        super().__init__(subscription, place)
        self.claim, self.engine = claim, engine
        self.unrouted: dict[int, int] = {}  # behind routers: their lag in each input partition


class ClusteringJob(Job[Owned]):
    """The worker that holds partition 0 reads every partition for every subscription. The rest stand by."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._unsent: list[tuple[Owned, Report, list[Any]]] = []
        self._ranked = time.monotonic()

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return range(share.total if 0 in share.partitions else 0)

    def adopt(self, subscription: Subscription) -> Owned | None:
        claim = Claim(subscription, seconds(self.settings.retention))
        if not (taken := claim.take(self.client)):
            return None
        place, messages, stories = taken
        engine = Engine.restore(
            self.analyzer, self.settings, messages, stories, upkeep_timer=self.metrics.upkeep.time
        )
        return Owned(subscription, place, claim, engine)

    def flush(self, followers: Mapping[str, Owned], topic: Topic, last: bool) -> None:
        """The commit order.

        1. Send the commits that Redis has not answered. Nothing is built on one that may have failed.
        2. Keep the rejected records, before any offset passes them.
        3. In memory: apply the waiting edits, add the messages, and rank as many pages as time allows.
        4. For each subscription, in one script that checks the owner's token: write its stories, members,
           front page and events, remove the edits applied, and move its offsets.

        A crash before 4 leaves Redis as it was, and the next owner reads the same records again.
        """
        self._send()
        self.intake.keep_rejects(self.client)
        waiting = edits.waiting(self.client, list(followers))
        changed = {name for name, owned in followers.items() if self._absorb(owned, waiting.get(name, []))}
        pages = self._rank(followers, waiting, last)
        ends = topic.ends()
        for name, owned in followers.items():
            news = name in changed or name in pages
            if report := self._report(owned, ends, news, last):
                commit = Commit(owned.cursors, report)
                if news:
                    page, applied = pages.get(name), len(waiting.get(name, []))
                    commit = Commit(owned.cursors, report, *owned.engine.changes(), page, applied)
                self._unsent.append((owned, report, owned.claim.seal(commit)))
        self._send()

    def messages(self, owned: Owned) -> Iterable[list[Message]]:
        """What the inbox holds: a list for each partition."""
        return [picked.items for picked in owned.inbox.values()]

    def _absorb(self, owned: Owned, waiting: list[Edit]) -> bool:
        """Give the engine the edits and the inbox. True if that leaves something to commit."""
        if owned.unranked and owned.report:  # a backfill lasts until its page is out, so it raises no alert
            owned.catching_up |= owned.report.catching_up
        for edit in waiting:
            try:
                owned.engine.edit(edit)
            except UserError as error:
                log.warning("An edit was dropped: %s", error, extra={"subscription": owned.subscription.name})
        messages = []
        if owned.inbox:
            # In time order across partitions, but never reordered within one.
            messages = list(heapq.merge(*self.messages(owned), key=attrgetter("ts")))
            owned.inbox = {}
        if messages:
            owned.engine.add(messages)
        # The former owner may have left its page behind its stories.
        if changed := bool(messages or waiting or not owned.report):
            owned.unranked = owned.unranked or time.time()
        return changed

    def _rank(
        self, followers: Mapping[str, Owned], edited: Collection[str], last: bool
    ) -> dict[str, FrontPage]:
        """The pages that analysts wait for, then as many as there is time for, the longest waiting first."""
        pages: dict[str, FrontPage] = {}
        began = time.monotonic()
        allowed = min(max((began - self._ranked) / 2, _RANKING_LEAST), _RANKING_MOST)
        deadline = began + (_RANKING_LAST if last else allowed)
        queue = sorted(
            (name not in edited, one.unranked, name) for name, one in followers.items() if one.unranked
        )
        for can_wait, _, name in queue:
            if can_wait and pages and time.monotonic() > deadline:
                break
            owned = followers[name]
            matched, stories = owned.engine.stats().matched, owned.engine.publish()
            pages[name] = FrontPage(subscription=name, updated=time.time(), matched=matched, stories=stories)
            owned.unranked = None
        self._ranked = time.monotonic()
        return pages

    def _report(self, owned: Owned, ends: Mapping[int, int], news: bool, last: bool) -> Report | None:
        """None while nothing needs a commit: offsets alone can wait for the heartbeat."""
        before, now = owned.report, time.time()
        lag = owned.lag(ends) + sum(owned.unrouted.values())
        if before and not (news or last):
            settled = before.catching_up == owned.catching_up and (lag or not before.lag)
            if settled and 0 <= now - (before.committed or 0) < HEARTBEAT:
                return None
        report = Report(**owned.engine.stats()._asdict())
        report.lag, report.catching_up, report.committed = lag, owned.catching_up, now
        report.worker = None if last else self._name
        return report

    def _send(self) -> None:
        if not self._unsent:
            return
        with self.metrics.commit.time():
            outcomes = commits.send(self.client, [request for _, _, request in self._unsent])
        for (owned, report, _), outcome in zip(self._unsent, outcomes, strict=True):
            owned.report, owned.deposed = report, outcome != "done"
            if outcome == "fenced":
                self.metrics.fenced.inc()
                log.warning(
                    "A commit was refused: another worker has taken over, or Redis is back with older data.",
                    extra={"subscription": owned.subscription.name},
                )
        self._unsent = []
