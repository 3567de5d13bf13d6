"""What differs between the workers of `run` and of `route`. The loop that drives them is the same."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

from streamclust.config import Settings
from streamclust.kafka.topic import Batch, Share, Topic
from streamclust.service.lanes import Follower, Picked
from streamclust.service.metrics import Metrics
from streamclust.service.picking import Picker
from streamclust.store.connection import Client
from streamclust.store.subscriptions import Subscription
from streamclust.text.analyzer import Analyzer

Held = TypeVar("Held", bound=Follower)


class Job(ABC, Generic[Held]):
    def __init__(self, client: Client, settings: Settings) -> None:
        self.client, self.settings = client, settings
        self.metrics = Metrics()
        self.analyzer = Analyzer.load(settings.models)
        self.intake = Picker(settings, self.analyzer.tokenizer, self.metrics)

    @abstractmethod
    def partitions(self, name: str, share: Share) -> Collection[int]:
        """Those that this worker reads for a subscription: none if it is another worker's."""

    @abstractmethod
    def adopt(self, subscription: Subscription) -> Held | None:
        """Take a subscription up where its last commit left it. None if it is gone."""

    @abstractmethod
    def flush(self, followers: Mapping[str, Held], topic: Topic, last: bool) -> None:
        """Empty the inboxes into something durable. After a failure it is called again, before any read."""

    def since(self, subscription: Subscription) -> float:
        """The time to start from in a partition that the subscription has not read."""
        return subscription.since

    def pick(self, batch: Batch) -> dict[str, Picked]:
        """What a batch holds for each subscription, by name."""
        return self.intake.pick(batch)
