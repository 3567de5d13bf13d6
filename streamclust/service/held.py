"""Which subscriptions a worker holds, and where each starts."""

import logging
import time
from collections.abc import Collection
from typing import Any

from streamclust.errors import UserError
from streamclust.kafka.topic import Share, Topic, Unavailable
from streamclust.service.job import Job
from streamclust.service.lanes import Follower, Lanes
from streamclust.store import subscriptions
from streamclust.store.commits import Cursor
from streamclust.store.subscriptions import Subscription

log = logging.getLogger(__name__)

# All in seconds.
_LOADING = 2.0  # at a time, so that those already held do not wait for a thousand others
_AFTER_REFUSAL = 2.0  # before taking one up again, so that the group can say whose it is
_AFTER_OUTAGE = 5.0  # before asking Kafka again where one starts
_AFTER_FAULT = 60.0  # before trying again to read a state that could not be read


class HeldSubscriptions:
    def __init__(self, topic: Topic, job: Job[Any]) -> None:
        self._topic, self._job = topic, job
        self._share = Share()
        self._resting: dict[str, float] = {}
        self.followers: dict[str, Follower] = {}
        self.lanes = Lanes(topic)

    def update(self) -> None:
        """Let go of the subscriptions that are no longer ours, and take up those that now are."""
        listed = {one.name: one for one in subscriptions.listed(self._job.client)}
        self._let_go(listed, self._topic.share())
        self.lanes.arrange(self.followers.values())
        try:
            if self._share.settled:
                self._take_up(listed.values())
        finally:
            self.lanes.arrange(self.followers.values())
            self._job.intake.watch({name: listed[name].query for name in self.followers})

    def drop_deposed(self) -> None:
        for name in [name for name, follower in self.followers.items() if follower.deposed]:
            del self.followers[name]
            self._resting[name] = time.monotonic() + _AFTER_REFUSAL

    def _let_go(self, listed: dict[str, Subscription], share: Share) -> None:
        if share.settled and share != self._share:
            log.info("Holding partitions %s of %d.", sorted(share.partitions), share.total)
            self._job.metrics.partitions.set(len(share.partitions))
        same_topic, self._share = share.topic_id == self._share.topic_id, share
        for name, follower in list(self.followers.items()):
            wanted = name in listed and listed[name].created == follower.subscription.created
            if not (
                wanted and same_topic and follower.offsets.keys() == set(self._job.partitions(name, share))
            ):
                del self.followers[name]
                log.info("Let go of a subscription.", extra={"subscription": name})

    def _take_up(self, listed: Collection[Subscription]) -> None:
        began = time.monotonic()
        self._resting = {name: until for name, until in self._resting.items() if until > began}
        for subscription in listed:
            name = subscription.name
            if name in self.followers or name in self._resting or time.monotonic() - began > _LOADING:
                continue
            partitions = self._job.partitions(name, self._share)
            if partitions and (follower := self._adopt(subscription)):
                try:
                    self._place(follower, partitions)
                except Unavailable as error:  # a partition without a leader must not stop the others
                    log.error("Cannot find where to start: %s.", error, extra={"subscription": name})
                    self._resting[name] = time.monotonic() + _AFTER_OUTAGE
                    continue
                self.followers[name] = follower
                log.info("Took up a subscription.", extra={"subscription": name, "offsets": follower.offsets})

    def _adopt(self, subscription: Subscription) -> Follower | None:
        try:
            return self._job.adopt(subscription)
        except UserError as error:  # it must not stop the others
            log.error("Cannot take up a subscription: %s.", error, extra={"subscription": subscription.name})
            self._resting[subscription.name] = time.monotonic() + _AFTER_FAULT
            return None

    def _place(self, follower: Follower, partitions: Collection[int]) -> None:
        """At its stored offsets where it has any in this very topic, else at its start."""
        topic, topic_id = self._topic, self._share.topic_id
        saved = follower.cursors.get(topic.name, Cursor(topic_id, {}))
        if saved.topic_id and topic_id and saved.topic_id != topic_id:
            offsets = topic.offsets_at(partitions, 0)
            self._job.metrics.lost_offsets.inc()
            log.error(
                "The topic was made again. What was unread is lost; going on from the start of the new one.",
                extra={"subscription": follower.subscription.name, "topic": topic.name},
            )
        else:
            offsets = {one: saved.offsets[one] for one in partitions if one in saved.offsets}
            if unread := [one for one in partitions if one not in offsets]:
                offsets |= topic.offsets_at(unread, self._job.since(follower.subscription))
        follower.offsets = offsets
        follower.cursors[topic.name] = Cursor(topic_id, offsets)  # shared, so each commit has the latest
