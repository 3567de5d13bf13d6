"""Which subscriptions a worker holds."""

import logging
import time
from collections.abc import Collection
from typing import Any

from streamclust.domain.topic import Share, Topic, TopicUnavailable
from streamclust.errors import UserError
from streamclust.service.holding import HeldSubscription
from streamclust.service.job import Job
from streamclust.service.lanes import Lanes
from streamclust.store import subscriptions
from streamclust.store.subscriptions import Subscription, UnknownSubscription
from streamclust.text.query import parse

log = logging.getLogger(__name__)

# All in seconds.
# Spent on loading new subscriptions at a time, so that those already held do not wait for a thousand others.
_LOADING = 5.0
# Before claiming a subscription again after a refused commit, so that the group can settle whose it is.
_AFTER_REFUSAL = 2.0
_AFTER_OUTAGE = 5.0  # before asking Kafka again where one starts
_AFTER_FAULT = 60.0  # before trying again to read a state that could not be read


class HeldSubscriptions:
    def __init__(self, topic: Topic, job: Job[Any], lanes: Lanes) -> None:
        self._topic, self._job, self._lanes = topic, job, lanes
        self._share = Share()
        self._resting: dict[Subscription, float] = {}
        self.by_name: dict[str, HeldSubscription] = {}

    def update(self) -> None:
        """Let go of the subscriptions that are no longer ours, and take up those that now are."""
        listed = {one.name: one for one in subscriptions.listed(self._job.client)}
        self._let_go(listed, self._topic.share())
        self._arrange()
        try:
            if self._share.settled:
                self._take_up(listed.values())
        finally:
            self._arrange()
            self._job.picker.watch({name: one.subscription.query for name, one in self.by_name.items()})

    def drop_deposed(self) -> None:
        for name in [name for name, one in self.by_name.items() if one.deposed]:
            self._resting[self.by_name.pop(name).subscription] = time.monotonic() + _AFTER_REFUSAL

    def _arrange(self) -> None:
        self._lanes.arrange([one.position for one in self.by_name.values()])

    def _let_go(self, listed: dict[str, Subscription], share: Share) -> None:
        """Drop the subscriptions that are gone, moved or changed. A changed one is then taken up afresh."""
        if share.settled and share != self._share:
            log.info("Holding partitions %s of %d.", sorted(share.partitions), share.total)
            self._job.metrics.partitions.set(len(share.partitions))
        same_topic, self._share = share.topic_id == self._share.topic_id, share
        for name, one in list(self.by_name.items()):
            same_share = one.position.offsets.keys() == set(self._job.partitions(name, share))
            if not (listed.get(name) == one.subscription and same_topic and same_share):
                del self.by_name[name]
                log.info("Let go of a subscription.", extra={"subscription": name})

    def _take_up(self, listed: Collection[Subscription]) -> None:
        began = time.monotonic()
        self._resting = {one: until for one, until in self._resting.items() if until > began}
        for subscription in listed:
            name = subscription.name
            if name in self.by_name or subscription in self._resting or time.monotonic() - began > _LOADING:
                continue
            if self._job.partitions(name, self._share) and (one := self._adopt(subscription)):
                self.by_name[name] = one
                log.info(
                    "Took up a subscription.",
                    extra={"subscription": name, "offsets": {**one.position.offsets}},
                )

    def _adopt(self, subscription: Subscription) -> HeldSubscription | None:
        try:
            parse(subscription.query)
            return self._job.adopt(subscription, self._topic, self._share)
        except UnknownSubscription:
            return None
        # One subscription's damaged state or leaderless partition must not stop the others.
        except UserError as error:
            log.error("Cannot take up a subscription: %s.", error, extra={"subscription": subscription.name})
            rest = _AFTER_OUTAGE if isinstance(error, TopicUnavailable) else _AFTER_FAULT
            self._resting[subscription] = time.monotonic() + rest
            return None
