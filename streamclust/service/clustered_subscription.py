"""A subscription that a worker clusters: it feeds its arrivals to the engine, and prepares its commits."""

import time
from collections.abc import Mapping, Sequence
from itertools import compress, groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from streamclust.domain.story import FrontPage
from streamclust.engine.facts.marks import Erasures, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.intake.times import own_times
from streamclust.service.holding import HeldSubscription
from streamclust.service.position import Inbox, Position
from streamclust.service.time_merge import Arrival
from streamclust.store.claimed import Claimed
from streamclust.store.commits import Cursor
from streamclust.store.erasures import ErasureList
from streamclust.store.reader import HEARTBEAT, WorkerReport
from streamclust.store.subscriptions import Subscription

# The share of messages that may have arrived since the macro-clusters were last found.
_MOST_UNGROUPED = 0.01


class ClusteredSubscription(HeldSubscription):
    def __init__(
        self,
        subscription: Subscription,
        claimed: Claimed,
        cursors: dict[str, Cursor],
        topic: str,
        catching_up: bool,
    ) -> None:
        super().__init__(subscription, Position(cursors[topic].offsets, catching_up))
        self.claimed, self._topic = claimed, topic
        self._cursors = cursors  # by topic: the offsets after all that the engine has been given
        self._catching_up = catching_up
        self._is_unsaved = False  # the engine has changed since the last commit
        self._page: FrontPage | None = None  # ranked, and not yet sealed into a commit
        # The last owner's page holds, unless the subscription, query, format or models are new.
        self.needs_page = catching_up or claimed.is_upgraded or claimed.has_new_models
        self._regrouped = 0.0
        # Its page has stood still since its last owner stopped, so it goes before the others.
        self.is_taken_over = not catching_up

    @property
    def has_arrivals(self) -> bool:
        return bool(self.position.inbox.arrivals)

    def lag(self, ends: Mapping[int, int]) -> int:
        return self.position.lag(ends) + len(self.position.inbox.arrivals)

    def needs_regrouping(self, ends: Mapping[int, int]) -> bool:
        is_stale = self.claimed.engine.ungrouped > _MOST_UNGROUPED
        return is_stale and time.monotonic() - self._regrouped > HEARTBEAT and not self.position.lag(ends)

    def take_in(self, edits: Sequence[bytes], erased: ErasureList) -> None:
        """Give the engine all that waits for it. `rank` must follow before `seal`."""
        inbox, engine = self._take(), self.claimed.engine
        is_edited, revision, reread = self.claimed.apply(edits, erased), engine.revision, self._reread()
        parts = groupby(inbox.arrivals, lambda one: one.offset < reread.get(one.partition, 0))
        for again, part in parts if reread or not inbox.arrivals else [(False, inbox.arrivals)]:
            self._add(list(part), again, erased.all)
        self.needs_page |= engine.release_held_alerts(time.time())
        self._catching_up, self.waiting = inbox.catching_up, None
        self.is_taken_over &= not inbox.arrivals
        self._is_unsaved |= bool(inbox.arrivals) or self.claimed.is_awaited
        self.needs_page |= is_edited or engine.has_retracted or engine.revision != revision

    def rank(self, *, regroup: bool = False, hurried: bool = False) -> None:
        """Rank the front page, if it may have changed."""
        if regroup or self.needs_page:
            self._page = self.claimed.page(regroup=regroup, hurried=hurried)
            self._is_unsaved, self.needs_page = True, False
            self._regrouped = time.monotonic() if regroup else self._regrouped

    def seal(
        self, ends: Mapping[int, int] | None, worker: str | None, topic: str
    ) -> tuple[WorkerReport, list[Any]] | None:
        """The report and request of its next commit, or None if that can wait.

        `ends` is None while Kafka cannot be read.
        """
        before, now, lag = (
            self.report or WorkerReport(),
            time.time(),
            None if ends is None else self.lag(ends),
        )
        is_due = (
            self._page
            or self.claimed.is_awaited
            or (before.worker, before.catching_up, before.stalled) != (worker, self._catching_up, lag is None)
            or (before.lag and not lag)
            or not 0 <= now - (before.committed or 0) < HEARTBEAT
        )
        if not (is_due or self._is_unsaved):
            return None
        report = self.claimed.report(
            lag=lag, catching_up=self._catching_up, committed=now, stalled=lag is None
        )
        report.worker, report.topic = worker, topic
        if not is_due and replace(report, lag=before.lag, committed=before.committed) == before:
            return None
        request = self.claimed.seal(self._cursors, report, self._page, with_facts=self._is_unsaved)
        self._page, self._is_unsaved = None, False
        return report, request

    def _take(self) -> Inbox:
        cursor = replace(self._cursors[self._topic], offsets=dict(self.position.offsets))
        self._cursors = self._cursors | {self._topic: cursor}
        return self.position.take()

    def _reread(self) -> Mapping[int, int]:
        return self._cursors[self._topic].reread

    def _add(self, arrivals: list[Arrival], again: bool, erased: Erasures) -> None:
        readable, engine, gone = [one for one in arrivals if one.content], self.claimed.engine, []
        messages, arrived = [one.content for one in readable], np.array([one.arrived for one in readable])
        if len(erased) and messages:
            is_gone = erased.cover(marks_of(rows_of(messages)), own_times(messages, arrived))
            gone = list(compress(messages, is_gone))
            messages, arrived = list(compress(messages, ~is_gone)), arrived[~is_gone]
        engine.turn_away(gone, len(arrivals) - len(readable), again=again)
        if messages:
            engine.add(messages, arrived, again=again)
