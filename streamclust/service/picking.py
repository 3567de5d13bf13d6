"""From records to messages, and from those to the ones that concern each query."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.message import Message, concerning, content_id, withdrawals
from streamclust.domain.topic import Record, RecordBatch
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.intake.times import EARLIEST, own_times
from streamclust.formats.records import Decoder
from streamclust.formats.rejected import Rejected
from streamclust.service.rejects import Rejects
from streamclust.service.time_merge import Arrival
from streamclust.text.matcher import Matcher
from streamclust.text.tokens import Tokenizer

log = logging.getLogger(__name__)

_REJECTED = Message("")  # stands in for a rejected post while the others are matched


class Picker:
    def __init__(self, settings: Settings, tokenizer: Tokenizer, rejects: Rejects) -> None:
        self._topic, self._tokenizer, self._rejects = settings.topic, tokenizer, rejects
        self._decoder = Decoder(settings.fields, on_cut=cache(_warn_of_cut))
        self._queries: Mapping[str, str] = {}
        self._matcher: Matcher | None = None

    def watch(self, queries: Mapping[str, str]) -> None:
        if queries != self._queries:
            self._queries, self._matcher = queries, None

    def decode(self, batch: RecordBatch) -> tuple[list[Arrival], NDArray[np.float64]]:
        """The batch's arrivals, and their times for merging. A message without an id is given one."""
        partition, records, now = batch.partition, batch.records, time.time()
        written = np.array([record.timestamp for record in records], np.float64) / 1000
        arrived = np.where(written >= EARLIEST, np.minimum(written, now), now)
        plain = self._decoder.decode_each_plain([record.value or b"" for record in records])
        if plain and not [message for message in plain if message.id is None]:
            offsets = [record.offset for record in records]
            arrivals = list(map(Arrival, repeat(partition), offsets, arrived.tolist(), plain))
            return arrivals, _merge_times(plain, arrived)
        decoded = zip(plain) if plain else (self._decoder.decode(record.value) for record in records)
        arrivals = [
            Arrival(partition, record.offset, when, message)
            for record, when, outcomes in zip(records, arrived.tolist(), decoded, strict=True)
            for message in self._messages(partition, record, outcomes)
        ]
        return arrivals, merge_times(arrivals)

    def pick(self, arrivals: list[Arrival]) -> dict[str, list[Arrival]]:
        """Each query's matches, by name. All queries also get the deletions, edits and rejected posts."""
        messages = [one.content or _REJECTED for one in arrivals]
        matches, withdrawn = self._match(messages), withdrawals(messages)
        rejected = [at for at, message in enumerate(messages) if message is _REJECTED]
        if not (withdrawn or rejected):
            return {name: [arrivals[at] for at in positions] for name, positions in matches.items()}
        withdrawn |= dict.fromkeys(rejected, _REJECTED)

        def picked(positions: list[int]) -> list[Arrival]:
            pairs = ((arrivals[at], message) for at, message in concerning(messages, positions, withdrawn))
            return [
                one
                if message is (one.content or _REJECTED)
                else Arrival(one.partition, one.offset, one.arrived, message)
                for one, message in pairs
            ]

        return dict.fromkeys(self._queries, picked([])) | {
            name: picked(found) for name, found in matches.items()
        }

    def _messages(
        self, partition: int, record: Record, outcomes: Sequence[Message | Rejected]
    ) -> Iterator[Message | None]:
        """A record's messages, with None for each rejected post, which is also noted as a dead letter."""
        reasons = []
        for number, outcome in enumerate(outcomes):
            if not isinstance(outcome, Message):
                reasons.append(outcome.reason)
                yield None
                continue
            if outcome.id is None and outcome.ts:
                outcome.id = content_id(outcome)
            # The time is part of the id, because a topic that is made again repeats its offsets.
            elif outcome.id is None:
                outcome.id = f"{partition}:{record.offset}@{record.timestamp}{f'/{number}' if number else ''}"
            yield outcome
        if reasons:
            self._rejects.add(
                reasons, self._topic, partition, record, is_partial=len(reasons) < len(outcomes)
            )

    def _match(self, messages: list[Message]) -> dict[str, list[int]]:
        self._matcher = self._matcher or Matcher(self._queries, self._tokenizer)
        matches: dict[str, list[int]] = {}
        for piece in in_pieces(np.array([len(message.text) for message in messages], np.int64)):
            for name, found in self._matcher.match(messages[piece]).items():
                matches.setdefault(name, []).extend(
                    [at + piece.start for at in found] if piece.start else found
                )
        return matches


def merge_times(arrivals: list[Arrival]) -> NDArray[np.float64]:
    """The time by which each arrival is merged with the other partitions. It is NaN for a rejected post."""
    messages = [one.content or _REJECTED for one in arrivals]
    return _merge_times(messages, np.array([one.arrived for one in arrivals], np.float64))


def _merge_times(messages: list[Message], arrived: NDArray[np.float64]) -> NDArray[np.float64]:
    times = own_times(messages, arrived)
    for at in np.flatnonzero(np.isnan(times)).tolist():
        times[at] = np.nan if messages[at] is _REJECTED else messages[at].near or arrived[at]
    return times


def _warn_of_cut() -> None:
    log.warning("Some records have more in their other keys than a message keeps. The rest is cut.")
