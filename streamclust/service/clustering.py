"""The job of `run`: messages into stories, and stories into Redis."""

import logging
import os
import socket
import time
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.topic import Share, Topic
from streamclust.engine import Engine
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.view import candidates
from streamclust.errors import UserError
from streamclust.service import demo
from streamclust.service.clustered_subscription import ClusteredSubscription
from streamclust.service.job import Flush, Job
from streamclust.service.time_merge import Arrival
from streamclust.store import commits, edits, reader
from streamclust.store.claimed import Claimed
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.models import WorkerModels
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import Subscription

log = logging.getLogger(__name__)


class ClusteringJob(Job[ClusteredSubscription]):
    """The worker that holds partition 0 reads every partition for every subscription. The rest stand by."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._models = WorkerModels(settings)
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._unsent: list[tuple[ClusteredSubscription, WorkerReport, list[Any]]] = []
        self._sender = ThreadPoolExecutor(1, "commits")
        self._sending: Future[list[commits.Outcome]] | None = None
        self._is_hurried = False  # the last flush ran out of time before every subscription had its turn
        self._noted = -reader.HEARTBEAT  # when it last told Redis that a worker is running

    def warm_up(self) -> None:
        """Cluster the demo's sample, which passes through nearly all of the compiled code."""
        engine = Engine(self.analyzer, Settings())
        engine.add(demo.sample())
        engine.publish()

    def note_warming_up(self) -> None:
        reader.note_worker(self.client, is_stalled=False, is_leaving=False)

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
        last, topic = checkpoint.report if checkpoint else WorkerReport(), self.settings.topic
        if last.is_attended and last.topic not in (None, topic):
            raise UserError(
                f"the worker {last.worker} fills it from the topic {last.topic!r}, and this one reads "
                f"{topic!r}; give each topic a Redis database of its own"
            )
        self._models.publish(self.client)
        return Claimed(self.client, subscription, self.analyzer, self.settings, self.metrics.upkeep.time)

    def pick(self, arrivals: list[Arrival]) -> dict[str, list[Arrival]]:
        picked = super().pick(arrivals)
        if len(picked) > 1:
            self.prepare((one.content for its_own in picked.values() for one in its_own), len(picked))
        elif picked:
            self.analyzer.expect([one.content for one in next(iter(picked.values())) if one.content])
        return picked

    def prepare(self, messages: Iterable[Message | None], subscriptions: int) -> None:
        """Analyse each text once, however many subscriptions take it."""
        texts = list({message.text: None for message in messages if message and not message.deleted})
        for piece in in_pieces(np.fromiter(map(len, texts), np.int64, len(texts))):
            self.analyzer.prepare(texts[piece])
            # If each subscription gets only a few texts, most will reach some front page, so their headlines
            # are prepared here too.
            if len(texts) <= 2 * subscriptions:
                candidates.shared_by(self.analyzer).prepare(texts[piece], self.analyzer)

    def flush(self, held: Mapping[str, ClusteredSubscription], topic: Topic, flush: Flush) -> bool:
        """The commit order.

        1. Await the last commits, or send them again. Nothing is built on one that may have failed.
        2. Keep the rejected records, before any offset passes them.
        3. In memory, for as many subscriptions as time allows: apply edits and erasures, add the messages,
           and rank the front page.
        4. For each subscription, in one script that checks the owner's token: write its facts, front page and
           events, swap its edits for receipts, and move its offsets past what it has taken.

        A crash before 4 leaves Redis as it was, and the next owner reads the same records again. So does an
        edit that is cancelled between 3 and 4: the subscription is then taken up afresh, without it.
        """
        self._send()
        self.keep_rejects()
        ends = topic.ends()
        self._is_hurried = not self._take_turns(held, ends, time.monotonic() + flush.seconds)
        worker = None if flush.is_last else self._name
        for one in held.values():
            if sealed := one.seal(None if flush.is_stalled else ends, worker, self.settings.topic):
                self._unsent.append((one, *sealed))
        if flush.is_behind:  # the next records are read and decoded while Redis writes
            self._sending = self._sender.submit(self._commit)
        else:
            self._send()
        if flush.is_last or time.monotonic() - self._noted > reader.HEARTBEAT:
            reader.note_worker(self.client, is_stalled=flush.is_stalled, is_leaving=flush.is_last)
            self._noted = time.monotonic()
        return not self._is_hurried

    def _take_turns(
        self, held: Mapping[str, ClusteredSubscription], ends: Mapping[int, int], deadline: float
    ) -> bool:
        """Give the subscriptions their turns, and return True if all had one before the deadline.

        Those with an analyst's edit go first, and then those that have waited longest.
        """
        waiting, now, queue = edits.waiting(self.client, list(held)), time.time(), []
        for name, one in held.items():
            if (
                name in waiting
                or one.has_arrivals
                or one.needs_page
                or (not self._is_hurried and one.needs_regrouping(ends))
            ):
                one.waiting = one.waiting or now
                queue.append((name not in waiting, one.waiting, name))
            else:
                one.take_turn((), self.erased)
        for turn, (can_wait, _, name) in enumerate(sorted(queue)):
            if can_wait and turn and time.monotonic() > deadline:
                return False
            one, hurried = held[name], self._is_hurried
            one.take_turn(
                waiting.get(name, ()),
                self.erased,
                regroup=not hurried and one.needs_regrouping(ends),
                hurried=hurried,
            )
        return True

    def _commit(self) -> list[commits.Outcome]:
        if not self._unsent:
            return []
        with self.metrics.commit.time():
            return commits.send(self.client, [request for _, _, request in self._unsent])

    def _send(self) -> None:
        sending, self._sending = self._sending, None
        outcomes = sending.result() if sending else self._commit()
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
    """A cursor that reads the topic again, and remembers in `reread` how far it had come."""
    if not cursor:
        return None
    reread = cursor.reread | {
        one: max(offset, cursor.reread.get(one, 0)) for one, offset in cursor.offsets.items()
    }
    return replace(cursor, offsets={}, reread=reread)
