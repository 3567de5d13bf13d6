"""Admitting new messages, and counting those that are refused as duplicates, erased or too old."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import UNDATED, rows_of, tones_of_messages
from streamclust.engine.intake import times
from streamclust.engine.intake.known import GONE, TAKEN, UNKNOWN, Known, bare_keys, keys_of
from streamclust.growing import Structs
from streamclust.numbering import firsts_of


class Offer(NamedTuple):
    """Messages that are offered to the engine. If `again`, they are read a second time, for a new query."""

    messages: list[Message]
    rows: Structs
    keys: NDArray[np.int64]
    deleted: NDArray[np.bool_]
    again: bool

    @classmethod
    def of(cls, messages: Sequence[Message], arrived: NDArray[np.float64] | None, again: bool) -> "Offer":
        rows, deleted = rows_of(messages), np.array([message.deleted for message in messages], np.bool_)
        placed, keys = times.place(messages, rows, arrived), keys_of(messages, rows["post"])
        # A deletion's key includes its time, because an id may be deleted, used again and deleted again.
        for at in np.flatnonzero(deleted).tolist():
            keys[at] ^= int(np.nan_to_num(rows["time"][at]) * 1000) * messages[at].is_deletion
        return cls(placed, rows, keys, deleted, again)

    def part(self, start: int, stop: int) -> "Offer":
        part = slice(start, stop)
        return Offer(self.messages[part], self.rows[part], self.keys[part], self.deleted[part], self.again)


class Admission:
    def __init__(self, facts: Facts, known: Known, history: float) -> None:
        self._facts, self._known, self._history = facts, known, history

    def fates(self, rows: Structs, keys: NDArray[np.int64]) -> NDArray[np.int8]:
        """What became of each of these versions when it was last seen."""
        fates = self._known.fates(keys)
        if (until := self._facts.progress.bare_ids_until) is not None:
            early = (rows["dating"] == UNDATED) | (rows["time"] <= until)
            fates = np.maximum(fates, self._known.fates(bare_keys(rows["post"])) * early)
        return fates * (rows["post"] != 0)

    def admit(
        self, offer: Offer, too_old: NDArray[np.bool_] | bool, most: int
    ) -> tuple[NDArray[np.int64], int]:
        """Go through ordinary messages until `most` are taken.

        Return their positions, and how many were seen.
        """
        rows, keys, progress = offer.rows, offer.keys, self._facts.progress
        fates, posts = self.fates(rows, keys), rows["post"].copy()
        late = (rows["time"] <= (progress.reread_from if offer.again else -np.inf)) | too_old
        new = (fates == UNKNOWN) & ~offer.deleted
        if len(named := np.flatnonzero(new & ~late & (posts != 0))) > 1:
            new[np.delete(named, firsts_of(keys[named]))] = False
        taken, most = np.flatnonzero(new & ~late), min(most, self._known.room)
        count = len(rows) if len(taken) < most else int(taken[most - 1]) + 1
        taken = taken[:most]
        if len(taken) < count and not offer.again:
            repeats = (~new & ~offer.deleted)[:count]
            erased = int(np.count_nonzero(repeats & (fates[:count] == GONE)))
            progress.skipped.erased += erased
            progress.skipped.duplicates += int(np.count_nonzero(repeats)) - erased
        if len(taken) < count and len(refused := np.flatnonzero((new & late)[:count])):
            self._count_too_old(offer, refused)
        self._known.remember(keys[taken[posts[taken] != 0]], TAKEN)
        return taken, count

    def _count_too_old(self, offer: Offer, refused: NDArray[np.int64]) -> None:
        """Count messages as too old.

        On a second reading, those that history covers count as expired instead.
        """
        facts, progress = self._facts, self._facts.progress
        rows, keys = offer.rows[refused], offer.keys[refused]
        if offer.again:
            # Unless all are being counted again, the oldest may be in the counts already, so they are left
            # out.
            firsts = firsts_of(keys)
            firsts = firsts[progress.is_recounting | (rows["time"][firsts] > progress.reread_from)]
            is_counted = rows["time"][firsts] >= facts.history_start(self._history)
            counted = firsts[is_counted]
            self._known.remember(keys[counted], TAKEN)
            tones = tones_of_messages([offer.messages[at] for at in refused[counted]], facts.window.analyzer)
            facts.count_expired(rows[counted], tones, self._history)
            rows = rows[firsts[~is_counted]]
        if len(rows):
            progress.skipped.too_old += len(rows)
            progress.too_old_until = max(progress.too_old_until or 0.0, float(rows["time"].max()))
