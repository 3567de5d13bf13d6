"""What readers and writers need of the topic, be it Kafka's or a Redis stream."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import msgspec

from streamclust.domain.message import Message
from streamclust.errors import UserError

BATCH_RECORDS = 4000
BATCH_BYTES = 1 << 20  # as Kafka gives for one partition

Lane = Literal["live", "catch-up", "backfill"]


class TopicUnavailable(UserError):
    """The topic cannot be used just now. Trying again later may work."""


class Record(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...  # Unix milliseconds
    @property
    def value(self) -> bytes | None: ...


class RecordBatch(NamedTuple):
    """All that a partition holds from offset `start` up to `end`.

    If `lost`, the topic does not have offset `start`, and reading goes on from `end`, which may be lower.
    """

    partition: int
    start: int
    end: int
    records: Sequence[Record]
    lost: bool = False


class Share(NamedTuple):
    """The partitions that the consumer group gave to this worker, out of `total`.

    A topic that is made again has a new `topic_id`. `settled` is false while the group is rebalancing.
    """

    topic_id: str = ""
    total: int = 0
    partitions: frozenset[int] = frozenset()
    settled: bool = True


class Topic(Protocol):
    name: str

    def share(self) -> Share: ...

    def trouble(self) -> str | None:
        """Why the topic cannot be read at present, if it cannot."""

    def ends(self) -> Mapping[int, int]:
        """The offset after each partition's last record, as last heard. Never waits."""

    def offsets_at(self, partitions: Collection[int], since: float) -> dict[int, int]:
        """The first offsets written at this Unix time or later."""

    def read(self, lane: Lane, offsets: Mapping[int, int], wait: float) -> list[RecordBatch]:
        """The next records from these offsets. Each lane reads ahead on its own."""


class TopicWriter(Protocol):
    """Writes messages to the topic, from any thread. It connects at the first write, and after a failure."""

    place: str  # for people to read, such as "the topic messages"

    def write(self, messages: Sequence[Message]) -> int:
        """Append them in order, and return once they would outlive a crash.

        Returns:
            How many were left out as erased. Kafka takes all, and its worker leaves those out.

        Raises:
            TopicUnavailable: Some may have been stored. Write them all again: a repeated id counts once.
        """

    def close(self) -> None: ...


class PlainRecord(msgspec.Struct, gc=False):
    offset: int
    timestamp: int
    value: bytes | None
