"""One subscription's stories. This file decides what happens when; its neighbours know how."""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.config import Settings, seconds
from streamclust.domain.alert import DEFAULT_RULES, Alert, AlertRules
from streamclust.domain.edits import Edit
from streamclust.domain.message import Message
from streamclust.domain.story import Incomplete, Skipped, Story
from streamclust.engine import editing
from streamclust.engine.alerts.detector import Detector
from streamclust.engine.expiry import expire
from streamclust.engine.facts.marks import Erasure, Erasures, Retraction, marks_of
from streamclust.engine.facts.rows import REMOVED, rows_of
from streamclust.engine.facts.soundness import damage_explained
from streamclust.engine.facts.stored import (
    AppendedTable,
    FactsReader,
    FactsWriter,
    Fields,
    read_table,
)
from streamclust.engine.facts.story_log import MarkedEvent
from streamclust.engine.indexed import IndexedFacts
from streamclust.engine.intake.admission import Admission, Offer
from streamclust.engine.intake.known import GONE, Known, kept_keys
from streamclust.engine.intake.retention import SLACK, Retention
from streamclust.engine.intake.revisions import WAITING, Revisions
from streamclust.engine.publisher import Publisher
from streamclust.engine.requery import requery
from streamclust.engine.retraction import Retractor
from streamclust.engine.view.descriptions import FRESH, HURRIED
from streamclust.engine.view.past import Past
from streamclust.engine.view.story_view import StoryView
from streamclust.text.analyzer import Analyzer

_CHUNK = 4096  # messages analysed at once: enough to hide the cost of a call, few enough to stay in cache
IDS_PER_MESSAGE = 10  # ids remembered for each message of capacity
_MOST_REMOVED = 0.01  # the share of removed rows at which the window is closed up


class Stats(NamedTuple):
    """The counts of what has happened run from the start of the subscription."""

    matched: int
    skipped: Skipped
    removed: int
    edited: int
    live_messages: int
    live_stories: int
    merges: int
    splits: int
    largest_share: float


class Changes(NamedTuple):
    """What must be stored."""

    fields: Fields
    events: list[MarkedEvent]


class Engine:
    """Clusters a stream. The result depends on what it is given and in what order, not on the batches.

    Args:
        stored: The hash that `changes` has filled, to carry on from. It is emptied.
        alerts: What to alert on. With None, it does not even learn what is usual.
        retention: In place of the one that the settings describe.
        upkeep_timer: Entered around each upkeep, for whoever wants to time it.
        before_expiry: Told how many messages are about to expire, while they are still there.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        settings: Settings,
        stored: Fields | None = None,
        *,
        alerts: AlertRules | None = DEFAULT_RULES,
        retention: Retention | None = None,
        upkeep_timer: Callable[[], AbstractContextManager[object]] = nullcontext,
        before_expiry: Callable[[int], None] = lambda count: None,
    ) -> None:
        self._upkeep_timer, self._before_expiry = upkeep_timer, before_expiry
        limits = (seconds(settings.retention), settings.capacity, seconds(settings.history))
        self._retention, stored = retention or Retention(*limits), stored or {}
        with damage_explained():
            known = Known(IDS_PER_MESSAGE * settings.capacity, read_table("known", stored, np.dtype("<i8")))
            waiting = np.frombuffer(stored.get("waiting") or b"", WAITING)
        reader, fields = FactsReader(analyzer), list(stored)
        alerting = {field: stored[field] for field in fields if field.startswith("alert")}
        reader.apply(stored)
        self._facts = facts = reader.facts
        self._window, self._progress = facts.window, facts.progress
        self._writer, self._known_pages = FactsWriter(facts, fields), AppendedTable("known", known.entries)
        self._indexed = IndexedFacts(facts, settings.granularity)
        self._known, self._admission = known, Admission(facts, known, self._retention.history)
        self._revisions = Revisions(facts, known, self._admission, waiting)
        self._stored_waiting = waiting.tobytes()
        with damage_explained():
            self._detector = alerts and Detector(facts, self._indexed.clusterer, alerts, alerting)
        self._publisher = Publisher(facts)
        self._retractor = Retractor(facts, self._detector.log if self._detector else None)
        self._retention.reset(self._window.rows.all)

    @property
    def query(self) -> str | None:
        return self._progress.query

    @property
    def alerts(self) -> list[Alert]:
        """Oldest first: all since the last `changes`, and the last hundred before."""
        return self._detector.log.alerts if self._detector else []

    @property
    def ungrouped(self) -> float:
        return self._publisher.ungrouped

    @property
    def matched(self) -> int:
        return self._progress.expired + len(self._window) - self._indexed.removed

    @property
    def is_empty(self) -> bool:
        """It has never taken a message."""
        return not self._progress.next_serial

    @property
    def revision(self) -> tuple[int, ...]:
        """It moves when messages change what the front page would show."""
        progress = self._progress
        return progress.next_serial, progress.expired, progress.removed, progress.skipped.too_old

    @property
    def has_retracted(self) -> bool:
        """Since the last `changes`, so that the front page may quote a post that is gone."""
        return self._retractor.has_found

    @property
    def retraction(self) -> Retraction | None:
        """What must also go from the headlines that were stored before the last `changes`."""
        return self._retractor.done

    def add(
        self, messages: Sequence[Message], arrived: ArrayLike | None = None, *, again: bool = False
    ) -> int:
        """Take messages, edits and deletions, and return how many new messages there were.

        Args:
            arrived: When each one's record was written. It stands in for a missing time, and caps one.
            again: They are read a second time, for a new query, so the repeats among them are not counted.
        """
        times, progress = None if arrived is None else np.asarray(arrived, np.float64), self._progress
        before, stop = progress.next_serial - progress.edited, 0
        while stop < len(messages):
            # A young window is weighed often, and that would include all that was analysed ahead.
            part = slice(stop, stop := stop + min(256 + len(self._window), _CHUNK))
            self._take(Offer.of(messages[part], None if times is None else times[part], again))
        unanswered, self._revisions.unanswered = self._revisions.unanswered, []
        self._retractor.note(map(Erasure, unanswered if progress.expired else ()))
        if self._retractor.retract():
            self._indexed.apply_notes()
        return progress.next_serial - progress.edited - before

    def release_held_alerts(self, now: float) -> bool:
        """Tell it the time, after each `add` and while nothing comes. True if there is something to store.

        Otherwise only a later message could end the quiet hour for which a watch alert waits.
        """
        return bool(self._detector and self._detector.release_held(now))

    def may_know(self, messages: Sequence[Message]) -> bool:
        """False if none of these can be a repeat or an edit, or meet a deletion."""
        return self._revisions.may_know(messages)

    def turn_away(self, erased: Sequence[Message], rejected: int, *, again: bool = False) -> None:
        """Take note of posts that had been erased, and of how many could not be read."""
        if posts := [message for message in erased if not message.deleted]:
            self._revisions.bury(rows_of(posts))
        if not again:
            self._progress.skipped.erased += len(posts)
            self._progress.skipped.rejected += rejected

    def erase(self, erasures: Erasures) -> None:
        """Remove these posts, and all that was quoted from them."""
        rows = np.flatnonzero(erasures.cover(marks_of(self._window.rows.all)))
        self._known.remember(kept_keys(self._window, rows), GONE)
        self._revisions.bury(self._window.rows.all[rows])
        for row in rows.tolist():
            self._retractor.note_row(row)
            self._indexed.remove(row)
        self._progress.removed += len(rows)
        self._retractor.note(erasures)
        if self._retractor.retract(everywhere=True):
            self._rebuild()

    def change_query(self, query: str, *, can_recount: bool = False) -> None:
        """Remove what does not match, before the topic is read `again`. `can_recount` if it is whole."""
        if self.query is not None:
            requery(self._indexed, self._known, query, can_recount, SLACK * self._retention.seconds)
            self._rebuild()
            if self._detector:
                self._detector.recount()
        self._progress.query = query

    def edit(self, edit: Edit) -> None:
        """Do what an analyst asks."""
        self.close_up()
        editing.apply(edit, self._indexed)

    def close_up(self) -> None:
        """Take removed messages out of the index now. Until then it has their words, which are not stored."""
        if self._indexed.removed:
            self._rebuild()

    def publish(self, top: int = 50, *, regroup: bool = False, hurried: bool = False) -> list[Story]:
        """The front page as of now. What changed on it becomes events.

        Macro-clusters are found afresh now and then, and surely with `regroup`. If `hurried`, they and the
        headlines are renewed more seldom, and new stories of a message or two wait for their place.
        """
        view = StoryView(self._indexed.synced(), HURRIED if hurried else FRESH)
        return self._publisher.publish(view, top, regroup, hurried)

    def incomplete(self) -> Incomplete | None:
        return Past(self._facts).incomplete()

    def changes(self) -> Changes:
        """What must be stored since the last call."""
        log = self._indexed.synced().log
        fields = self._writer.changes() | self._known_pages.changes(self._known.entries)
        if (
            waiting := np.array([*self._revisions.waiting.items()], WAITING).tobytes()
        ) != self._stored_waiting:
            fields["waiting"], self._stored_waiting = waiting or None, waiting
        fields |= self._detector.changes() if self._detector else {}
        events, log.events = log.events, []
        self._retractor.forget()
        return Changes(fields, events)

    def view(self) -> StoryView:
        """Good until the engine next changes."""
        return StoryView(self._indexed.synced())

    def stats(self) -> Stats:
        progress, slots, removed = self._progress, self._indexed.clusterer.slots(), self._indexed.removed
        sizes = np.bincount(slots[self._window.rows.all["story"] != REMOVED] if removed else slots)
        live = len(self._window) - removed
        return Stats(
            matched=self.matched,
            skipped=copy.copy(progress.skipped),
            removed=progress.removed,
            edited=progress.edited,
            live_messages=live,
            live_stories=int(np.count_nonzero(sizes)),
            merges=progress.merges,
            splits=progress.splits,
            largest_share=float(sizes.max() / live) if live else 0.0,
        )

    def _take(self, offer: Offer) -> None:
        """Revisions go one by one, and the messages between them in runs."""
        start = 0
        for at in self._revisions.find(offer):
            self._admit(offer.part(start, at))
            start = at + self._revise(offer, at)
        self._admit(offer.part(start, len(offer.messages)))

    def _admit(self, offer: Offer) -> None:
        progress, retention = self._progress, self._retention
        while offer.messages:
            too_old: NDArray[np.bool_] | bool = False
            most = len(offer.messages)
            # No message may be let in ahead of an upkeep that could change its fate.
            if is_at_stake := retention.is_at_stake(offer.rows, progress.expired_until):
                followed_up = self._window.rows.all[: progress.followed_up]
                too_old = retention.too_old(followed_up, offer.rows, progress.expired_until)
                most = self._indexed.due - len(self._window)
            taken, count = self._admission.admit(offer, too_old, most)
            self._revisions.note_passed(offer.part(0, count))
            self._cluster(offer, taken, is_at_stake)
            offer = offer.part(count, len(offer.messages))

    def _revise(self, offer: Offer, at: int) -> bool:
        """Let a message delete or replace a kept one. False if it turns out to be an ordinary message."""
        if (verdict := self._revisions.judge(offer, at)) is None:
            return False
        if verdict.goes is not None:
            if offer.messages[at].is_deletion:
                self._retractor.note_row(verdict.goes)
            self._indexed.remove(verdict.goes)
            self._progress.edited += verdict.is_taken
            self._progress.removed += not verdict.is_taken
            # The old text is still in the index, so it leads the new one to their story.
            self._cluster(offer, np.full(int(verdict.is_taken), at), may_expire=True)
            if self._indexed.removed > _MOST_REMOVED * len(self._window):
                self._rebuild()
        return True

    def _cluster(self, offer: Offer, taken: NDArray[np.int64], may_expire: bool) -> None:
        if not len(taken):
            return
        indexed, rows = self._indexed, offer.rows.take(taken)
        indexed.append(list(map(offer.messages.__getitem__, taken.tolist())), rows)
        editing.inherit_corrections(self._window.rows.all, len(self._window) - len(rows))
        self._retention.add(rows)
        self._revisions.note_taken(rows)
        while (start := indexed.clusterer.count) < len(self._window):
            is_due = indexed.assign()
            if self._detector:
                self._detector.look(start)
            if not is_due:
                break
            with self._upkeep_timer():
                indexed.upkeep()
                if not (may_expire and self._expire()):
                    indexed.weigh_if_due()

    def _expire(self) -> bool:
        """True if it was time for some messages to go."""
        rows = self._window.rows.all
        if not (
            self._retention.is_at_stake(rows[:0], None) and (leaving := self._retention.expiring(rows)).any()
        ):
            return False
        leaving &= rows["story"] != REMOVED
        self._before_expiry(int(np.count_nonzero(leaving)))
        expire(self._indexed.synced(), leaving, self._retention.history)
        rows["story"][leaving] = REMOVED
        self._rebuild()
        return True

    def _rebuild(self) -> None:
        self._indexed.rebuild()
        self._revisions.reset()
        self._retention.reset(self._window.rows.all)
