"""The job of `run`: messages into stories, and stories into Redis."""

import os
import socket
import time
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.topic import Share, Topic
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.view.summaries import candidates
from streamclust.errors import UserError
from streamclust.service.clustered_subscription import ClusteredSubscription
from streamclust.service.committer import Committer
from streamclust.service.job import Flush, Job
from streamclust.service.rehearsal import rehearse
from streamclust.service.time_merge import Arrival
from streamclust.store import commits, edits, reader
from streamclust.store.claimed import Claimed
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.models import WorkerModels
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import Subscription

# Seconds for which a group of subscriptions take in their messages, before all of them are ranked. Going step
# by step keeps each step's code in the processor's cache.
_GROUP = 0.01

Edits = Mapping[str, Sequence[bytes]]  # those that wait, by subscription


class ClusteringJob(Job[ClusteredSubscription]):
    """The worker that holds partition 0 reads every partition for every subscription. The rest stand by."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client, settings)
        self._models = WorkerModels(settings)
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._committer = Committer(client, self.metrics)
        self._is_hurried = False  # the last flush ran out of time before every subscription had its turn
        self._noted = -reader.HEARTBEAT  # when it last told Redis that a worker is running

    def warm_up(self) -> None:
        rehearse(self.analyzer)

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

        Subscriptions go through 3 in groups, and Redis does 4 for one group while the next has its turns.
        A crash before 4 leaves Redis as it was, and the next owner reads the same records again. So does an
        edit that is cancelled between 3 and 4: the subscription is then taken up afresh, without it.
        """
        self._committer.finish()
        self.keep_rejects()
        held = {name: one for name, one in held.items() if not one.deposed}
        ends, deadline = topic.ends(), time.monotonic() + flush.seconds
        waiting = edits.waiting(self.client, list(held))
        queue, unsealed = self._queue(held, waiting, ends), dict(held)
        while queue:
            group = self._take_turns(queue, waiting, ends)
            self._seal([unsealed.pop(one.subscription.name) for one in group], ends, flush)
            if queue:
                self._committer.start()
                if queue[0].subscription.name not in waiting and time.monotonic() > deadline:
                    break
        self._is_hurried = bool(queue)
        self._seal(unsealed.values(), ends, flush)
        if (flush.is_behind or queue) and not flush.is_last:  # the next records are read while Redis writes
            self._committer.start()
        else:
            self._committer.finish()
        if flush.is_last or time.monotonic() - self._noted > reader.HEARTBEAT:
            reader.note_worker(self.client, is_stalled=flush.is_stalled, is_leaving=flush.is_last)
            self._noted = time.monotonic()
        return not self._is_hurried

    def _queue(
        self, held: Mapping[str, ClusteredSubscription], waiting: Edits, ends: Mapping[int, int]
    ) -> deque[ClusteredSubscription]:
        """Those that need a turn: any with an edit, then any just taken over, then the longest waiting.

        The others only move their offsets on, and apply new erasures.
        """
        queue, now, hurried = [], time.time(), self._is_hurried
        for name, one in held.items():
            is_due = name in waiting or one.has_arrivals or one.needs_page
            if is_due or (not hurried and one.needs_regrouping(ends)):
                one.waiting = one.waiting or now
                queue.append((name not in waiting, not one.is_taken_over, one.waiting, name))
            else:
                one.take_in((), self.erased)
                one.rank(hurried=hurried)
        return deque(held[name] for *_, name in sorted(queue))

    def _take_turns(
        self, queue: deque[ClusteredSubscription], waiting: Edits, ends: Mapping[int, int]
    ) -> list[ClusteredSubscription]:
        """Give turns to a group from the head of the queue, and return it."""
        regroups: dict[ClusteredSubscription, bool] = {}
        hurried, full = self._is_hurried, time.monotonic() + _GROUP
        while queue and (not regroups or time.monotonic() < full):
            one = queue.popleft()
            regroups[one] = not hurried and one.needs_regrouping(ends)
            one.take_in(waiting.get(one.subscription.name, ()), self.erased)
        for one, regroup in regroups.items():
            one.rank(regroup=regroup, hurried=hurried)
        return list(regroups)

    def _seal(self, some: Iterable[ClusteredSubscription], ends: Mapping[int, int], flush: Flush) -> None:
        worker = None if flush.is_last else self._name
        for one in some:
            if sealed := one.seal(None if flush.is_stalled else ends, worker, self.settings.topic):
                self._committer.add(one, *sealed)


def rewound(cursor: Cursor | None) -> Cursor | None:
    """A cursor that reads the topic again, and remembers in `reread` how far it had come."""
    if not cursor:
        return None
    reread = cursor.reread | {
        one: max(offset, cursor.reread.get(one, 0)) for one, offset in cursor.offsets.items()
    }
    return replace(cursor, offsets={}, reread=reread)
