"""From records to the messages that each query matches."""

import time
from collections.abc import Mapping

from streamclust.config import Settings, seconds
from streamclust.formats.records import Decoder, Rejected
from streamclust.kafka.topic import Batch, Record
from streamclust.message import Message
from streamclust.service.lanes import Picked
from streamclust.service.metrics import Metrics
from streamclust.store import dead_letters
from streamclust.store.connection import Client
from streamclust.store.dead_letters import KEPT_BYTES, DeadLetter
from streamclust.text.matcher import Matcher
from streamclust.text.tokens import Tokenizer

_EARLIEST = 631_152_000  # 1990: an earlier time is a zero or a wrong unit
_AHEAD = 86_400  # seconds that a message's time may be ahead of its record's, as a wrong time zone makes it


class Picker:
    def __init__(self, settings: Settings, tokenizer: Tokenizer, metrics: Metrics) -> None:
        self._settings, self._tokenizer, self._metrics = settings, tokenizer, metrics
        self._decode = Decoder(settings.fields).decode
        self._queries: Mapping[str, str] = {}
        self._matcher: Matcher | None = None
        self._rejects: list[DeadLetter] = []

    def watch(self, queries: Mapping[str, str]) -> None:
        if queries != self._queries:
            self._queries, self._matcher = queries, None

    def pick(self, batch: Batch) -> dict[str, Picked]:
        self._matcher = self._matcher or Matcher(self._queries, self._tokenizer)
        offsets, messages = self._messages(batch)
        return {
            name: Picked([offsets[at] for at in positions], [messages[at] for at in positions])
            for name, positions in self._matcher.match(messages).items()
        }

    def reject(self, reason: str, topic: str, partition: int, record: Record) -> None:
        value = record.value or b""
        place = (topic, partition, record.offset, record.timestamp)
        self._rejects.append(DeadLetter(reason, *place, len(value), value[:KEPT_BYTES]))

    def keep_rejects(self, client: Client) -> None:
        if self._rejects:
            for letter in dead_letters.keep(client, self._rejects, seconds(self._settings.retention)):
                self._metrics.rejected.labels(letter.reason).inc()
            self._rejects = []

    def _messages(self, batch: Batch) -> tuple[list[int], list[Message]]:
        """Each gets an id and a believable time, from its record if need be."""
        offsets, messages, now = [], [], time.time()
        for record in batch.records:
            outcomes = self._decode(record.value)
            decoded = [outcome for outcome in outcomes if isinstance(outcome, Message)]
            for outcome in outcomes:
                if isinstance(outcome, Rejected):
                    self.reject(outcome.reason, self._settings.topic, batch.partition, record)
            written = record.timestamp / 1000
            if not _EARLIEST <= written <= now + _AHEAD:
                written = now
            for number, message in enumerate(decoded):
                if message.ts is None or not _EARLIEST <= message.ts <= written + _AHEAD:
                    message.ts = written
                if message.id is None:  # with the time, because a topic that is made again repeats offsets
                    place = f"{batch.partition}:{record.offset}@{record.timestamp}"
                    message.id = f"{place}/{number}" if number else place
                offsets.append(record.offset)
                messages.append(message)
        return offsets, messages
