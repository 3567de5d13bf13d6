"""The job of `run`: messages into stories, and stories into Redis."""

import logging
import os
import socket
import time
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.engine.facts.marks import Erasures, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.intake.times import own_times
from streamclust.errors import UserError
from streamclust.kafka.topic import Share, Topic
from streamclust.service.job import Job
from streamclust.service.position import Holding, Inbox, Position
from streamclust.service.time_merge import Delivery
from streamclust.store import commits, edits
from streamclust.store.claimed import Claimed
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.reader import HEARTBEAT, Report
from streamclust.store.subscriptions import Subscription
from streamclust.story import Edit, FrontPage

log = logging.getLogger(__name__)

# Seconds of a flush for ranking front pages. It gets a third of the worker's time, within the first two.
_RANKING_LEAST = 0.25
_RANKING_MOST = 1.0
_RANKING_LAST = 10.0  # when the worker stops
_MOST_UNGROUPED = 0.01  # of its messages may be in no macro-cluster yet, once a subscription has caught up


class ClusteredSubscription(Holding):
    """`cursors` are as it was taken up, and its position has gone on from there."""

    def __init__(
        self,
        subscription: Subscription,
        claimed: Claimed,
        cursors: dict[str, Cursor],
        topic: str,
        catching_up: bool,
    ) -> None:
        super().__init__(subscription, Position(cursors[topic].offsets, catching_up))
        self.claimed, self._cursors, self._topic = claimed, cursors, topic
        self.catching_up = catching_up  # as its next report will say
        self.is_unsaved = False  # its engine has been given something since the last commit
        self.page: FrontPage | None = None  # ranked, and not yet sealed into a commit
        self.regrouped = 0.0  # when its macro-clusters were last found ahead of their turn

    def take(self) -> Inbox:
        return self.position.take()

    def cursors(self) -> dict[str, Cursor]:
        """Past all that `take` has given."""
        return self._cursors | {
            self._topic: replace(self._cursors[self._topic], offsets=dict(self.position.offsets))
        }

    def reread(self) -> Mapping[int, int]:
        return self._cursors[self._topic].reread

    def lag(self, ends: Mapping[int, int]) -> int:
        return self.position.lag(ends)


class ClusteringJob(Job[ClusteredSubscription]):
    """The worker that holds partition 0 reads every partition for every subscription. The rest stand by."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._unsent: list[tuple[ClusteredSubscription, Report, list[Any]]] = []
        self._ranked = time.monotonic()

    def partitions(self, name: str, share: Share) -> Collection[int]:
        return range(share.total if 0 in share.partitions else 0)

    def adopt(self, subscription: Subscription, topic: Topic, share: Share) -> ClusteredSubscription:
        claimed = self.claim(subscription)
        cursors, engine = claimed.checkpoint.cursors, claimed.engine
        saved, is_requeried = cursors.get(topic.name), engine.query not in (None, subscription.query)
        cursor = self.start(
            subscription, rewound(saved) if is_requeried else saved, topic, share, subscription.since
        )
        if engine.query != subscription.query:
            is_whole = all(offset <= cursor.began.get(one, 0) for one, offset in cursor.offsets.items())
            engine.change_query(subscription.query, can_recount=is_whole)
        catching_up = is_requeried or claimed.checkpoint.report.catching_up
        return ClusteredSubscription(
            subscription, claimed, cursors | {topic.name: cursor}, topic.name, catching_up
        )

    def claim(self, subscription: Subscription) -> Claimed:
        [checkpoint] = commits.checkpoints(self.client, [subscription])
        last, topic = checkpoint.report if checkpoint else Report(), self.settings.topic
        if last.is_attended and last.topic not in (None, topic):
            raise UserError(
                f"the worker {last.worker} fills it from the topic {last.topic!r}, and this one reads "
                f"{topic!r}; give each topic a Redis database of its own"
            )
        return Claimed(self.client, subscription, self.analyzer, self.settings, self.metrics.upkeep.time)

    def flush(
        self, held: Mapping[str, ClusteredSubscription], topic: Topic, last: bool, stalled: bool
    ) -> None:
        """The commit order.

        1. Send the commits that Redis has not answered. Nothing is built on one that may have failed.
        2. Keep the rejected records, before any offset passes them.
        3. In memory: apply edits and erasures, add the messages, and rank as many pages as time allows.
        4. For each subscription, in one script that checks the owner's token: write its facts, front page and
           events, remove the edits applied, and move its offsets.

        A crash before 4 leaves Redis as it was, and the next owner reads the same records again.
        """
        self._send()
        self.keep_rejects()
        waiting, ends = edits.waiting(self.client, list(held)), topic.ends()
        urgent = {name for name, one in held.items() if self._absorb(one, waiting.get(name, []))}
        self._rank(held, urgent, ends, last)
        for one in held.values():
            if report := self._report(one, None if stalled else one.lag(ends), last):
                request = one.claimed.seal(one.cursors(), report, one.page, with_facts=one.is_unsaved)
                self._unsent.append((one, report, request))
                one.page, one.is_unsaved = None, False
        self._send()

    def _absorb(self, one: ClusteredSubscription, waiting: list[Edit]) -> bool:
        """Give the engine all that waits for it. True if somebody waits for its front page."""
        inbox, engine = one.take(), one.claimed.engine
        # A backfill lasts until its page is out, so it raises no alert.
        one.catching_up = inbox.catching_up or bool(one.unranked and one.catching_up)
        is_edited = one.claimed.apply(waiting, self.erased)
        reread, revision = one.reread(), engine.revision
        parts = groupby(inbox.deliveries, lambda it: it.offset < reread.get(it.partition, 0))
        for again, part in parts if reread else [(False, inbox.deliveries)]:
            _add(one.claimed, list(part), again, self.erased.all)
        is_urgent = is_edited or engine.has_retracted
        one.is_unsaved |= bool(inbox.deliveries) or one.claimed.is_awaited
        # The former owner may have left its page behind its stories.
        is_behind = not one.report or (inbox.deliveries and engine.revision != revision)
        if is_urgent or is_behind:
            one.unranked = one.unranked or time.time()
        return is_urgent

    def _rank(
        self,
        held: Mapping[str, ClusteredSubscription],
        urgent: Collection[str],
        ends: Mapping[int, int],
        last: bool,
    ) -> None:
        """The pages that analysts wait for, then as many as there is time for, the longest waiting first."""
        began = time.monotonic()
        allowed = min(max((began - self._ranked) / 2, _RANKING_LEAST), _RANKING_MOST)
        deadline = began + (_RANKING_LAST if last else allowed)
        regrouping = {
            name
            for name, one in held.items()
            if one.claimed.engine.ungrouped > _MOST_UNGROUPED
            and began - one.regrouped > HEARTBEAT
            and not one.lag(ends)
        }
        queue = sorted(
            (name not in urgent, one.unranked or np.inf, name)
            for name, one in held.items()
            if one.unranked or name in regrouping
        )
        for turn, (can_wait, _, name) in enumerate(queue):
            if can_wait and turn and time.monotonic() > deadline:
                break
            one = held[name]
            one.page, one.unranked, one.is_unsaved = one.claimed.page(regroup=name in regrouping), None, True
            one.regrouped = began if name in regrouping else one.regrouped
        self._ranked = time.monotonic()

    def _report(self, one: ClusteredSubscription, lag: int | None, last: bool) -> Report | None:
        """None while nothing needs a commit: offsets alone can wait for the heartbeat."""
        before, now = one.report or Report(), time.time()
        is_due = (
            last
            or one.page
            or one.claimed.is_awaited
            or (before.catching_up, before.stalled) != (one.catching_up, lag is None)
            or (before.lag and not lag)
            or not 0 <= now - (before.committed or 0) < HEARTBEAT
        )
        if not (is_due or one.is_unsaved):
            return None
        report = one.claimed.report(lag=lag, catching_up=one.catching_up, committed=now, stalled=lag is None)
        report.worker, report.topic = None if last else self._name, self.settings.topic
        is_news = replace(report, lag=before.lag, committed=before.committed) != before
        return report if is_due or is_news else None

    def _send(self) -> None:
        if not self._unsent:
            return
        with self.metrics.commit.time():
            outcomes = commits.send(self.client, [request for _, _, request in self._unsent])
        for (one, report, _), outcome in zip(self._unsent, outcomes, strict=True):
            one.claimed.committed()
            one.report, one.deposed = report, outcome != "done"
            if outcome == "fenced":
                self.metrics.fenced.inc()
                log.warning(
                    "A commit was refused: another worker has taken over, or Redis is back with older data.",
                    extra={"subscription": one.subscription.name},
                )
        self._unsent = []


def rewound(cursor: Cursor | None) -> Cursor | None:
    """Back to the start, with a note of how far it had come."""
    if not cursor:
        return None
    reread = cursor.reread | {
        one: max(offset, cursor.reread.get(one, 0)) for one, offset in cursor.offsets.items()
    }
    return replace(cursor, offsets={}, reread=reread)


def _add(claimed: Claimed, deliveries: list[Delivery], again: bool, erased: Erasures) -> None:
    readable = [one for one in deliveries if one.content]
    messages, arrived = [one.content for one in readable], np.array([one.arrived for one in readable])
    gone = 0
    if len(erased) and messages:
        is_gone = erased.cover(marks_of(rows_of(messages)), own_times(messages, arrived))
        gone = sum(not messages[at].deleted for at in np.flatnonzero(is_gone).tolist())
        messages, arrived = [messages[at] for at in np.flatnonzero(~is_gone).tolist()], arrived[~is_gone]
    if not again:
        claimed.engine.count_skipped(erased=gone, rejected=len(deliveries) - len(readable))
    if messages:
        claimed.engine.add(messages, arrived, again=again)
