"""Removing quotes of deleted and erased posts from notes, events, alerts and history."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from streamclust.engine.alerts.log import AlertLog
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import ERASED, UNMARKED, Erasure, Erasures, Retraction, marks_at, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.facts.story_log import MarkedEvent, Note
from streamclust.engine.view.summaries.candidates import headlines_from


class Retractor:
    """Collects the posts that are deleted or erased, and then removes all that was quoted from them."""

    def __init__(self, facts: Facts, alerts: AlertLog | None) -> None:
        self._facts, self._alerts = facts, alerts
        self._pending = Retraction(Erasures(), set())
        self.done: Retraction | None = None  # all that was retracted since the last `forget`
        self.has_found = False  # whether any of that was quoted in the facts

    def note_row(self, row: int) -> None:
        """Note a post that is about to be removed. Call it while the window still has its text."""
        window = self._facts.window
        self._pending.sentences.update(headlines_from(window.messages[row].text))
        self.note([Erasure(marks_at(window.rows.all, row)[1])])

    def note(self, erasures: Iterable[Erasure]) -> None:
        self._pending.erasures.add(erasures)

    def retract(self, *, everywhere: bool = False) -> bool:
        """Remove the quotes of all noted posts, and return True if there were any.

        The stored events are then searched too. With `everywhere`, they are searched in any case.
        """
        retraction = self._pending
        if not (retraction.sentences or len(retraction.erasures)):
            return False
        self._pending = Retraction(Erasures(), set())
        found = _retract(self._facts, retraction) or bool(retraction.sentences)
        found |= bool(self._alerts and self._alerts.retract(retraction))
        self.has_found |= found
        if found or everywhere:
            if self.done:
                retraction.add(self.done)
            self.done = retraction
        if found and everywhere:
            # A post may have given keywords to a story that it has since left.
            for story, note in self._facts.log.notes.items():
                if note.summary and note.summary.keywords:
                    self._facts.log.edit(story).summary = note.summary.headline_only()
        return found

    def forget(self) -> None:
        self.done, self.has_found = None, False


def _retract(facts: Facts, retraction: Retraction) -> bool:
    log = facts.log
    notes = [*log.notes.items(), *((story, undo.note) for story, undo in log.undos.items())]
    changed = {notes[at][0] for at in _retract_notes([note for _, note in notes], retraction)}
    log.touched |= changed
    for at in retraction.among([(event.headline, marks) for event, marks in log.events]):
        log.events[at] = MarkedEvent(replace(log.events[at].event, headline=ERASED), UNMARKED)
    ended = facts.archive.stories()
    facts.archive.rename(ended := ended[retraction.erasures.cover(ended["marks"])], ERASED)
    return bool(changed or len(ended))


def _retract_notes(notes: list[Note], retraction: Retraction) -> list[int]:
    firsts = [at for at, note in enumerate(notes) if note.first_message]
    marks = marks_of(rows_of([note.first_message for note in notes if note.first_message]))
    quoted = [firsts[at] for at in np.flatnonzero(retraction.erasures.cover(marks))]
    pinned = retraction.among([(note.pinned, note.pinned_marks) for note in notes])
    published = retraction.among([(note.headline, note.marks) for note in notes])
    quotes = [(at, quote) for at, note in enumerate(notes) if note.summary for quote in note.summary.quotes]
    drawn = [quotes[found][0] for found in retraction.among([quote for _, quote in quotes])]
    for at in quoted:
        notes[at].first_message = None
    for at in pinned:
        notes[at].pinned, notes[at].pinned_marks = None, UNMARKED
    for at in published:
        notes[at].headline, notes[at].marks = ERASED, UNMARKED
    for at in (changed := quoted + pinned + published + drawn):
        notes[at].summary = None
    return changed
