"""Expiry: before messages go, their counts and their published stories are saved to history."""

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.archive import ALIAS, ENDED
from streamclust.engine.facts.cells import ALL
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.story_log import MERGED, earliest
from streamclust.engine.facts.tallies import read_tallies, tally
from streamclust.engine.view.story_view import StoryView
from streamclust.growing import Structs


def expire(facts: Facts, leaving: NDArray[np.bool_], history: float) -> None:
    """Record what the `leaving` rows leave behind. Call it while they are still in the window."""
    log, rows = facts.log, facts.window.rows.all
    stories, times = rows["story"].copy(), rows["time"].copy()
    tones = facts.window.tones()
    living = np.unique(stories[~leaving & (stories != REMOVED)])
    published = [story for story, note in log.notes.items() if note.headline is not None and not note.muted]
    ending = np.setdiff1d(np.intersect1d(stories[leaving], published), living)
    remembered = np.flatnonzero(leaving & np.isin(stories, np.append(living, ending)))
    remembered = remembered[times[remembered].argsort(kind="stable")]

    ids, firsts, counts = np.unique(stories[remembered], return_index=True, return_counts=True)
    lines = ids.searchsorted(stories[remembered])
    tallies = map(np.ravel, tally(lines, len(ids), tones[remembered], rows["reach"][remembered]))
    view = StoryView(facts)
    for story, first, lost in zip(ids.tolist(), remembered[firsts].tolist(), counts.tolist(), strict=True):
        note = log.edit(story)
        note.count_expired(lost, next(tallies).tolist())
        if not note.first_message:
            first = view.first_row(story)
        if leaving[first]:
            note.first_message = earliest(note.first_message, facts.window.messages[first])
    facts.count_expired(rows[leaving], tones[leaving], history)
    if history:
        start = facts.history_start(history)
        recent = remembered[times[remembered] >= start]
        facts.archive.count(rows[recent], tones[recent], stories[recent])
        _archive(facts, view, recent[np.isin(stories[recent], ending)], living)
        facts.archive.forget(start)
        facts.archive.limit(times[leaving], published)
    for story in ids.tolist():
        # Drop its keywords. They may come from an expired post, and an erasure could no longer find that.
        if summary := log[story].summary:
            log.edit(story).summary = summary.headline_only()


def _archive(facts: Facts, view: StoryView, last_rows: NDArray[np.int64], living: NDArray[np.int64]) -> None:
    """Save the stories that have no messages left. `last_rows` are their last messages, oldest first."""
    log, archive = facts.log, facts.archive
    rows = facts.window.rows.all[last_rows[::-1]]
    ids, lasts = np.unique(rows["story"], return_index=True)
    ended, headlines = np.zeros(len(ids), ENDED), {}
    for at, (story, last_seen) in enumerate(zip(ids.tolist(), rows["time"][lasts].tolist(), strict=True)):
        note = log[story]
        headlines[story], marks = note.shown(view.summary(story))
        first_seen = min((note.first_message and note.first_message.ts) or last_seen, last_seen)
        [counted] = read_tallies(note.expired, [note.expired_tally])
        ended[at] = (story, note.expired, first_seen, last_seen, marks, counted)
    lasting = np.concatenate([[ALL], living, ids, archive.stories()["story"]])
    archive.reassign(lambda stories: np.where(np.isin(now := log.survivors(stories), lasting), now, -1))
    archive.add(ended, headlines, _aliases(facts))


def _aliases(facts: Facts) -> Structs:
    changes = facts.log.changes.all
    merged = changes["story"][changes["kind"] == MERGED]
    aliases = np.zeros(len(merged), ALIAS)
    aliases["merged"], aliases["story"] = merged, facts.log.survivors(merged)
    return aliases
