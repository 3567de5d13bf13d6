"""One read of a topic, from whichever partitions and offsets each call names."""

from collections.abc import Mapping
from typing import Any

from kafka import KafkaConsumer, TopicPartition, errors
from kafka.consumer.fetcher import Fetcher

from streamclust.domain.topic import BATCH_RECORDS, RecordBatch
from streamclust.kafka.fetches import Fetch

TIMEOUT_MS = 5000


class PartitionReader:
    """Reads from given offsets.

    A partition that a call leaves out is paused, and keeps its prefetched records.
    """

    def __init__(self, consumer: KafkaConsumer, topic: str) -> None:
        self.consumer, self._topic = consumer, topic
        # By partition: an offset that the log no longer has and, if the log was truncated, the point where
        # that happened.
        self._gaps: dict[TopicPartition, tuple[int, Any]] = {}

    def read(self, offsets: Mapping[int, int], wait: float) -> list[RecordBatch]:
        starts = {TopicPartition(self._topic, partition): start for partition, start in offsets.items()}
        if not (gaps := self._gaps_at(starts)):
            try:
                return self._fetch(starts, wait)
            except errors.OffsetOutOfRangeError as error:
                lost = dict.fromkeys(error.args[0])
            except errors.LogTruncationError as error:  # raised only once, and for paused partitions too
                lost = error.divergent_offsets
            for place, fork in lost.items():
                if not fork or fork.offset < self._position(place):  # else it has been moved back since
                    self._gaps[place] = (self._position(place), fork)
            gaps = self._gaps_at(starts)
        return gaps

    def move_to(self, consumer: KafkaConsumer) -> None:
        """Go on with a new consumer.

        Each position keeps its leader epoch, which is how truncation is detected.
        """
        former, self.consumer = self.consumer, consumer
        if states := former._subscription.assignment:
            consumer.assign(list(states))
            for place, state in states.items():
                consumer._subscription.seek(place, state.position)
        former.close(timeout_ms=1000)

    def _fetch(self, starts: Mapping[TopicPartition, int], wait: float) -> list[RecordBatch]:
        consumer = self.consumer
        assigned = consumer.assignment()
        if not assigned.issuperset(starts):
            consumer.assign([*assigned.union(starts)])  # those that it had stay as they are
        consumer.pause(*assigned.difference(starts))
        consumer.resume(*starts)
        for place, start in starts.items():
            if self._position(place) != start:
                consumer.seek(place, start)
        consumer._fetcher.PartitionRecords = Fetch
        _take_turns(consumer._fetcher)
        records = consumer.poll(wait * 1000, BATCH_RECORDS)
        # The position also passes transaction markers and compacted records.
        return [
            RecordBatch(place.partition, start, end, records.get(place, ()))
            for place, start in starts.items()
            if (end := self._position(place)) > start
        ]

    def _gaps_at(self, starts: Mapping[TopicPartition, int]) -> list[RecordBatch]:
        """A `lost` batch for each start that the log no longer has.

        Reading goes on from where the log was truncated, or else from its earliest record.
        """
        met = {place: fork for place, (at, fork) in self._gaps.items() if starts.get(place) == at}
        earliest = self.consumer.beginning_offsets(list(met), TIMEOUT_MS) if met else {}
        self._gaps = {place: gap for place, gap in self._gaps.items() if place not in starts}
        return [
            RecordBatch(
                place.partition, starts[place], fork.offset if fork else earliest[place], (), lost=True
            )
            for place, fork in met.items()
        ]

    def _position(self, place: TopicPartition) -> int:
        """The client's own `position` goes through every partition to answer for one."""
        position = self.consumer._subscription.assignment[place].position
        return position.offset if position else -1


def _take_turns(fetcher: Fetcher) -> None:
    """Put the current fetch at the back of the queue, so that every partition gets its turn.

    The client returns to a half-read fetch only when a poll ends exactly at the end of another. Under a
    backlog that is rare.
    """
    if current := fetcher._next_partition_records:
        fetcher._paused_partition_records[current.topic_partition] = current
        fetcher._next_partition_records = None
