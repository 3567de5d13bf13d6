"""What differs between the workers of `run` and of `route`. The loop that drives them is the same."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.topic import RecordBatch, Share, Topic
from streamclust.second_core import TwoCoreAnalyzer
from streamclust.service.holding import HeldSubscription
from streamclust.service.metrics import Metrics
from streamclust.service.picking import Picker
from streamclust.service.rejects import Rejects
from streamclust.service.time_merge import Arrival
from streamclust.store.commits import Cursor
from streamclust.store.connection import Client
from streamclust.store.erasures import ErasureList
from streamclust.store.subscriptions import Subscription

log = logging.getLogger(__name__)

Held = TypeVar("Held", bound=HeldSubscription)


class Flush(NamedTuple):
    """The circumstances of one flush.

    Attributes:
        seconds: Its time limit. Subscriptions that have had no turn by then wait for the next flush.
        is_last: The worker is stopping.
        is_stalled: Kafka cannot be read at present.
        is_behind: More records wait, and the next flush will come as soon as they are read.
    """

    seconds: float
    is_last: bool
    is_stalled: bool
    is_behind: bool = False


class Job(ABC, Generic[Held]):
    merges_by_time = True  # whether the partitions that it reads are parts of one stream

    def __init__(self, client: Client, settings: Settings) -> None:
        self.client, self.settings = client, settings
        self.metrics, self.analyzer, self.erased = Metrics(), TwoCoreAnalyzer.of(settings), ErasureList()
        self.rejects = Rejects(settings, self.metrics, self.erased)
        self.picker = Picker(settings, self.analyzer.tokenizer, self.rejects)

    @abstractmethod
    def partitions(self, name: str, share: Share) -> Collection[int]:
        """The partitions that this worker reads for a subscription. There are none if another holds it."""

    @abstractmethod
    def adopt(self, subscription: Subscription, topic: Topic, share: Share) -> Held:
        """Start to hold a subscription, from where its last commit left it.

        Raises:
            UnknownSubscription: It is gone.
        """

    @abstractmethod
    def flush(self, held: Mapping[str, Held], topic: Topic, flush: Flush) -> bool:
        """Store or send on what the subscriptions have been given. Return True if there was time for all.

        After a failure it is called again, before any read.
        """

    def warm_up(self) -> None:
        """Load or compile the code that the work needs."""

    def note_warming_up(self) -> None:
        """Tell readers that a worker is on its way."""

    def decode(self, batch: RecordBatch) -> tuple[list[Arrival], NDArray[np.float64]]:
        return self.picker.decode(batch)

    def pick(self, arrivals: list[Arrival]) -> dict[str, list[Arrival]]:
        """The arrivals that concern each subscription, by its name."""
        return self.picker.pick(arrivals)

    def keep_rejects(self) -> None:
        """Store the rejected records. The erasures are read first, because they apply to these too."""
        self.erased.refresh(self.client)
        self.rejects.keep(self.client)

    def start(
        self, subscription: Subscription, saved: Cursor | None, topic: Topic, share: Share, since: float
    ) -> Cursor:
        """Where a subscription starts to read.

        It resumes from its saved offsets if they belong to this very topic. A partition that it has never
        read starts at the time `since`.
        """
        partitions, cursor = self.partitions(subscription.name, share), saved or Cursor(share.topic_id, {})
        if cursor.topic_id and share.topic_id and cursor.topic_id != share.topic_id:
            offsets = topic.offsets_at(partitions, 0)
            self.metrics.lost_offsets.inc()
            log.error(
                "The topic was made again. What was unread is lost; going on from the start of the new one.",
                extra={"subscription": subscription.name, "topic": topic.name},
            )
            return Cursor(share.topic_id, offsets, began=dict.fromkeys(offsets, -1))
        unread = [one for one in partitions if one not in cursor.offsets]
        starts = topic.offsets_at(unread, since) if unread else {}
        offsets = {one: cursor.offsets[one] for one in partitions if one in cursor.offsets} | starts
        began = {one: start for one, start in starts.items() if one not in cursor.reread} | cursor.began
        return replace(cursor, topic_id=share.topic_id, offsets=offsets, began=began)
