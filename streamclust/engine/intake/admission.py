"""The engine's door. It tells new messages from repeats, edits and deletions, and counts the rest."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import marks_of
from streamclust.engine.facts.rows import UNDATED, rows_of
from streamclust.engine.intake import times, versions
from streamclust.engine.intake.known import ERASED, REPLACED, TAKEN, UNKNOWN, Known, bare_keys, keys_of
from streamclust.growing import Structs
from streamclust.message import Message
from streamclust.numbering import Numbering, firsts_of

MOST_WAITING = 256  # deletions that wait for their posts, which another partition may be about to bring
_NAMESAKES = 8  # the latest messages with one id that a new one is compared with


class Offer(NamedTuple):
    """Some messages at the door.

    Attributes:
        again: They are being read a second time, so a repeat among them is nothing to count.
        special: The positions of those that may change a kept message, and so are judged one by one.
    """

    messages: list[Message]
    rows: Structs
    keys: NDArray[np.int64]
    deleted: NDArray[np.bool_]
    again: bool
    special: list[int]


class Verdict(NamedTuple):
    """`goes` is the row of the kept message that a special one deletes or replaces."""

    is_taken: bool
    goes: int | None = None


class Admission:
    def __init__(self, facts: Facts, known: Known, waiting: Sequence[int], history: float) -> None:
        self._facts, self.known, self._history = facts, known, history
        self.waiting = deque(waiting, MOST_WAITING)  # the marks of posts that were deleted before they came
        self.strays: list[int] = []  # the same, since the engine last looked: they may have expired instead
        self.reset()

    def reset(self) -> None:
        self._posts = Numbering.of(self._facts.window.rows.all["post"])

    def offer(self, messages: Sequence[Message], arrived: NDArray[np.float64] | None, again: bool) -> Offer:
        rows = rows_of(messages)
        deleted = np.array([message.deleted for message in messages], np.bool_)
        placed, keys = times.place(messages, rows, arrived), keys_of(messages, rows["post"])
        offer = Offer(placed, rows, keys, deleted, again, [])
        offer.special.extend(self._find_special(offer))
        return offer

    def admit(
        self, offer: Offer, start: int, stop: int, horizon: float, most: int
    ) -> tuple[NDArray[np.int64], int]:
        """Judge ordinary messages until `most` are taken. Return those, and the position to go on from."""
        rows, keys, deleted = offer.rows[start:stop], offer.keys[start:stop], offer.deleted[start:stop]
        fates, late = self._fates(rows, keys), rows["time"] < horizon
        new = (fates == UNKNOWN) & ~deleted
        named = np.flatnonzero(new & ~late & (rows["post"] != 0))
        if len(named) > 1:
            new[np.delete(named, firsts_of(keys[named]))] = False
        taken, most = np.flatnonzero(new & ~late), min(most, self.known.room)
        count = len(rows) if len(taken) < most else int(taken[most - 1]) + 1
        taken = taken[:most]
        if len(taken) < count:
            self._count_skipped(offer, start, new[:count], fates[:count], late[:count])
        self._note_taken(rows["post"][taken], keys[taken])
        return start + taken, start + count

    def judge(self, offer: Offer, at: int) -> Verdict | None:
        """Judge a special message. None if it turns out to be an ordinary one."""
        message, row, key = offer.messages[at], offer.rows[at : at + 1], offer.keys[at : at + 1]
        if self._fates(row, key)[0] != UNKNOWN:
            return None
        if message.deleted and not message.edited:
            return self._judge_deletion(message, row, key)
        for kept_row, kept in self._namesakes(row, any_source=False):
            if relation := versions.relation(message, row["dating"][0] != UNDATED, kept):
                if relation != "newer":
                    self.known.remember(key, REPLACED)
                    self._facts.progress.skipped.duplicates += not (offer.again or message.deleted)
                    return Verdict(False)
                self.known.remember(keys_of([kept], row["post"]), REPLACED)
                self._note_taken(row["post"], key)
                return Verdict(not message.deleted, kept_row)
        for mark in set(marks_of(row)[0, :2].tolist()) & set(self.waiting):
            self.waiting.remove(mark)
            self.known.remember(key, ERASED)
        return None

    def _judge_deletion(self, message: Message, row: Structs, key: NDArray[np.int64]) -> Verdict | None:
        namesakes = self._namesakes(row, any_source=not message.source)
        if not namesakes and not message.text:
            return None
        self.known.remember(key, ERASED)
        self.known.remember(keys_of([replace(message, deleted=False)], row["post"]), ERASED)
        # Of several posts with its id, it means the one that it is most like, or else the latest.
        ranked = sorted(
            namesakes, key=lambda one: (one[1].text != message.text, one[1].source != message.source)
        )
        for kept_row, kept in ranked:
            if not versions.is_anothers(message, kept):
                self.known.remember(keys_of([kept], row["post"]), ERASED)
                return Verdict(False, kept_row)
        self.strays.append(int(marks_of(row)[0, 1]))
        return Verdict(False)

    def _namesakes(self, row: Structs, any_source: bool) -> list[tuple[int, Message]]:
        """The kept messages with this row's id, the latest first."""
        window = self._facts.window
        found = np.flatnonzero(window.rows.all["post"] == row["post"][0])
        if not any_source:
            found = found[window.rows.all["source"][found] == row["source"][0]]
        return [(at, window.messages[at]) for at in found[::-1][:_NAMESAKES].tolist()]

    def _find_special(self, offer: Offer) -> list[int]:
        """It may name some too many, but each one costs the engine a call of its own."""
        posts = offer.rows["post"].copy()
        repeated = np.ones(len(posts), np.bool_)
        repeated[firsts_of(posts)] = False
        awaited = np.zeros(len(posts), np.bool_)
        if self.waiting:
            awaited = np.isin(marks_of(offer.rows)[:, :2], self.waiting).any(axis=1) & ~offer.deleted
        suspect = (repeated | awaited | offer.deleted | (self._posts.find(posts) >= 0)) & (posts != 0)
        if suspect.any():
            suspect &= self._fates(offer.rows, offer.keys) == UNKNOWN
        if not suspect.any():
            return []
        ids, special = Numbering.of(posts[suspect]), []
        earlier = self._kept_namesakes(ids)
        for at in np.flatnonzero(ids.find(posts) >= 0).tolist():
            message, others = offer.messages[at], earlier[int(posts[at])]
            if suspect[at] and (awaited[at] or versions.may_concern(message, others)):
                special.append(at)
            others.append(message)
        return special

    def _kept_namesakes(self, ids: Numbering) -> defaultdict[int, deque[Message]]:
        window, rows = self._facts.window, defaultdict[int, list[int]](list)
        if (self._posts.find(ids.keys) >= 0).any():
            found = np.flatnonzero(ids.find(window.rows.all["post"]) >= 0)
            for at, post in zip(found.tolist(), window.rows.all["post"][found].tolist(), strict=True):
                rows[post].append(at)
        namesakes = defaultdict[int, deque[Message]](lambda: deque(maxlen=_NAMESAKES))
        for post, places in rows.items():
            namesakes[post].extend(window.messages[at] for at in places[-_NAMESAKES:])
        return namesakes

    def _fates(self, rows: Structs, keys: NDArray[np.int64]) -> NDArray[np.int8]:
        fates = self.known.fates(keys)
        if (until := self._facts.progress.bare_ids_until) is not None:
            early = (rows["dating"] == UNDATED) | (rows["time"] <= until)
            fates = np.maximum(fates, self.known.fates(bare_keys(rows["post"])) * early)
        return fates * (rows["post"] != 0)

    def _note_taken(self, posts: NDArray[np.int64], keys: NDArray[np.int64]) -> None:
        self.known.remember(keys[posts != 0], TAKEN)
        self._posts.add(posts)

    def _count_skipped(
        self,
        offer: Offer,
        start: int,
        new: NDArray[np.bool_],
        fates: NDArray[np.int8],
        late: NDArray[np.bool_],
    ) -> None:
        part, skipped = slice(start, start + len(new)), self._facts.progress.skipped
        rows, deleted = offer.rows[part], offer.deleted[part]
        unanswered = [
            at
            for at in np.flatnonzero(deleted & (fates == UNKNOWN)).tolist()
            if not offer.messages[start + at].edited
        ]
        marks = [mark for mark in marks_of(rows[unanswered])[:, 1].tolist() if mark]
        self.waiting += marks
        self.strays += marks
        if not offer.again:
            erased = int(np.count_nonzero(~deleted & (fates == ERASED)))
            skipped.erased += erased
            skipped.duplicates += int(np.count_nonzero(~deleted & ~new)) - erased
        if (too_old := new & late).any():
            self._count_too_old(rows[too_old], offer.keys[part][too_old], offer.again)

    def _count_too_old(self, rows: Structs, keys: NDArray[np.int64], again: bool) -> None:
        """One that is read again was in time when it first came, so it counts as if it had since expired."""
        facts, progress = self._facts, self._facts.progress
        if again:
            start, firsts = facts.history_start(self._history), firsts_of(keys)
            counted = firsts[rows["time"][firsts] >= start]
            self.known.remember(keys[counted], TAKEN)
            facts.count_expired(rows["time"][counted], self._history)
            rows = rows[rows["time"] < start]
        if len(rows):
            progress.skipped.too_old += len(rows)
            progress.too_old_until = max(progress.too_old_until or 0.0, float(rows["time"].max()))
