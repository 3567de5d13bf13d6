"""Messages that change others: edits and deletions, and posts that arrive after their own deletion."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import marks_at, marks_of
from streamclust.engine.facts.rows import UNDATED, hash_ids, rows_of
from streamclust.engine.intake import versions
from streamclust.engine.intake.admission import Admission, Offer
from streamclust.engine.intake.known import GONE, REPLACED, TAKEN, UNKNOWN, Known, grave_keys, keys_of
from streamclust.growing import Structs
from streamclust.numbering import Numbering, firsts_of

MOST_WAITING = 256  # deletions that may wait for their posts, which another partition may still bring
WAITING = np.dtype([("mark", "<i8"), ("time", "<f8")])
_NAMESAKES = 8  # the latest messages with one id that a new one is compared with
# If more messages than this have exactly the same time, it is only a date, and identifies no post.
_CROWD = 3


class Verdict(NamedTuple):
    """`goes` is the row of the kept message that a revision deletes or replaces."""

    is_taken: bool
    goes: int | None = None


class Revisions:
    """
    Attributes:
        waiting: The marks and times of deletions that found no post.
        unanswered: The marks of such deletions, until the engine has removed what may be quoted from an
            expired post.
    """

    def __init__(self, facts: Facts, known: Known, admission: Admission, waiting: Structs) -> None:
        self._facts, self._window, self._known, self._admission = facts, facts.window, known, admission
        self.waiting: dict[int, float] = dict(waiting.tolist())
        self.unanswered: list[int] = []
        self.reset()

    def reset(self) -> None:
        self._posts = Numbering.of(self._window.rows.all["post"])

    def note_taken(self, rows: Structs) -> None:
        self._posts.add(rows["post"])

    def may_know(self, messages: Sequence[Message]) -> bool:
        if not (named := [message for message in messages if message.id is not None]) or self.waiting:
            return bool(self.waiting)
        posts = hash_ids([message.id for message in named])
        return max(self._posts.find(posts).tolist()) >= 0 or any(
            self._known.fates(keys_of(named, posts)).tolist()
        )

    def note_passed(self, offer: Offer) -> None:
        """Note messages that changed no kept one. New deletions among them now wait for their posts."""
        if offer.deleted.any():
            new = offer.deleted & (self._admission.fates(offer.rows, offer.keys) == UNKNOWN)
            rows = offer.rows[[at for at in np.flatnonzero(new).tolist() if offer.messages[at].is_deletion]]
            for mark, time in zip(marks_of(rows)[:, 1].tolist(), rows["time"].tolist(), strict=True):
                self.waiting[mark] = time
                self.unanswered.append(mark)
                if len(self.waiting) > MOST_WAITING:
                    del self.waiting[next(iter(self.waiting))]

    def bury(self, rows: Structs) -> None:
        """These posts are gone, and no later edit may bring one back."""
        self._known.remember(grave_keys(rows), GONE)

    def find(self, offer: Offer) -> list[int]:
        """The positions of those to `judge`. It may name some too many, but each costs a call of its own."""
        posts = offer.rows["post"].copy()
        repeated = np.ones(len(posts), np.bool_)
        repeated[firsts_of(posts)] = False
        overtaken = np.array([message.edited for message in offer.messages], np.bool_)
        if overtaken.any():
            overtaken &= self._known.fates(grave_keys(offer.rows)) == GONE
        if self.waiting:
            overtaken |= np.isin(marks_of(offer.rows)[:, :2], list(self.waiting)).any(axis=1)
        overtaken &= ~offer.deleted
        suspect = (repeated | overtaken | offer.deleted | (self._posts.find(posts) >= 0)) & (posts != 0)
        if suspect.any():
            suspect &= self._admission.fates(offer.rows, offer.keys) == UNKNOWN
        if not suspect.any():
            return []
        ids, found = Numbering.of(posts[suspect]), []
        earlier = self._kept_by_post(ids)
        for at in np.flatnonzero(ids.find(posts) >= 0).tolist():
            message, others = offer.messages[at], earlier[int(posts[at])]
            if suspect[at] and (overtaken[at] or versions.may_concern(message, others)):
                found.append(at)
            others.append(message)
        return found

    def judge(self, offer: Offer, at: int) -> Verdict | None:
        """What this message does to a kept one, or None.

        An edit's missing fields are filled in, in the offer.
        """
        message, row, key = offer.messages[at], offer.rows[at : at + 1], offer.keys[at : at + 1]
        if self._admission.fates(row, key)[0] != UNKNOWN:
            return None
        if message.is_deletion:
            return self._judge_deletion(message, row, key)
        for kept_row, kept in self._namesakes(row, any_source=False):
            if (relation := versions.relation(message, self._is_timed(message, row), kept)) == "newer":
                self._known.remember(keys_of([kept], row["post"]), REPLACED)
                self._known.remember(key, TAKEN)
                self._complete(offer, at, kept_row)
                return Verdict(not message.deleted, kept_row)
            if relation:
                self._known.remember(key, REPLACED)
                self._facts.progress.skipped.duplicates += not (offer.again or message.deleted)
                return Verdict(False)
        if not message.deleted and self._is_overtaken(message, row):
            self._known.remember(key, GONE)
            self.bury(row)
        return None

    def _judge_deletion(self, message: Message, row: Structs, key: NDArray[np.int64]) -> Verdict | None:
        namesakes, times = self._namesakes(row, not message.source), self._window.rows.all["time"]
        namesakes = versions.deletable(message, row["time"][0], namesakes, [times[at] for at, _ in namesakes])
        if not namesakes and not message.text:
            return None
        self._known.remember(np.append(key, keys_of([replace(message, deleted=False)], row["post"])), GONE)
        namesakes.sort(key=lambda one: versions.unlikeness(message, one[1]))
        for kept_row, kept in namesakes:
            if not versions.is_anothers(message, kept):
                self._known.remember(keys_of([kept], row["post"]), GONE)
                self.bury(self._window.rows.all[kept_row : kept_row + 1])
                return Verdict(False, kept_row)
        self.unanswered.append(marks_at(row, 0)[1])
        return Verdict(False)

    def _is_overtaken(self, message: Message, row: Structs) -> bool:
        """Whether this post's deletion has come before it."""
        for mark in marks_at(row, 0)[:2]:
            if mark in self.waiting and versions.may_be_deleted(row["time"][0], self.waiting.pop(mark)):
                return True
        return message.edited and self._known.fates(grave_keys(row))[0] == GONE

    def _is_timed(self, message: Message, row: Structs) -> bool:
        """Whether its time is precise enough to identify the post, together with its author or source."""
        if message.ts is None or row["dating"][0] == UNDATED:
            return False
        is_signed = bool(message.author or message.source or message.edited)
        return is_signed or int(np.count_nonzero(self._window.rows.all["time"] == row["time"][0])) <= _CROWD

    def _complete(self, offer: Offer, at: int, kept_row: int) -> None:
        """Fill in an edit from the message that it replaces, since it may have only an id and a text."""
        edit, row, old = offer.messages[at], offer.rows[at : at + 1], self._window.rows.all[kept_row]
        if row["dating"][0] == UNDATED or edit.ts is None:  # in a file, it has its neighbour's place
            edit, row["time"], row["dating"] = replace(edit, ts=None), old["time"], old["dating"]
        offer.messages[at] = versions.completed(edit, self._window.messages[kept_row])
        filled = rows_of(offer.messages[at : at + 1])
        for column in ("author", "geo", "length", "reach", "given_tone"):
            row[column] = filled[column]
        row["corrected_tone"] = old["corrected_tone"]

    def _namesakes(self, row: Structs, any_source: bool) -> list[tuple[int, Message]]:
        """The kept messages with this row's id, the latest first."""
        rows = self._window.rows.all
        found = np.flatnonzero(rows["post"] == row["post"][0])
        if not any_source:
            found = found[rows["source"][found] == row["source"][0]]
        return [(at, self._window.messages[at]) for at in found[::-1][:_NAMESAKES].tolist()]

    def _kept_by_post(self, ids: Numbering) -> defaultdict[int, deque[Message]]:
        posts, rows = self._window.rows.all["post"], defaultdict[int, list[int]](list)
        if (self._posts.find(ids.keys) >= 0).any():
            found = np.flatnonzero(ids.find(posts) >= 0)
            for at, post in zip(found.tolist(), posts[found].tolist(), strict=True):
                rows[post].append(at)
        namesakes = defaultdict[int, deque[Message]](lambda: deque(maxlen=_NAMESAKES))
        for post, places in rows.items():
            namesakes[post].extend(self._window.messages[at] for at in places[-_NAMESAKES:])
        return namesakes
