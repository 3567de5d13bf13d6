"""Changing a subscription's query: what no longer matches is removed here.

The messages that newly match come later, when the topic is read again.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.engine.facts.archive import ArchivedDay
from streamclust.engine.facts.cells import ALL
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.indexed import IndexedFacts
from streamclust.engine.intake.known import Known, kept_keys
from streamclust.engine.view import search
from streamclust.engine.view.story_view import StoryView
from streamclust.errors import UserError


def requery(indexed: IndexedFacts, known: Known, query: str, can_recount: bool, retention: float) -> None:
    """Apply a new query. `can_recount` means that the topic still has all that was ever read from it."""
    facts = indexed.synced()
    window, progress = facts.window, facts.progress
    kept, found = window.rows.all["story"] != REMOVED, search.matching(window, query, np.arange(len(window)))
    leaving = np.flatnonzero(kept & ~found)
    _drop_ended(facts, query)
    progress.reread_from, progress.is_recounting = progress.expired_until or -1.0, can_recount
    if can_recount:
        progress.expired, progress.skipped.too_old, progress.too_old_until = 0, 0, None
        progress.expired_tally = ()
        facts.archive.reassign(lambda stories: np.where(stories == ALL, -1, stories))
        known.forget_taken(but=kept_keys(window, np.flatnonzero(kept & found)))
        if len(leaving):
            _forget_expired(facts, (StoryView(facts).span or (0, 0))[1] - retention)
    else:
        progress.earlier_query_until = progress.expired_until
        known.forget(kept_keys(window, leaving))
    for row in leaving.tolist():
        indexed.remove(row)
    progress.removed += len(leaving)


def _drop_ended(facts: Facts, query: str) -> None:
    """Drop the ended stories whose headline matches the old query but not the new one.

    Only their headlines are left to judge by, and one that matches neither query is kept.
    """
    try:
        before = search.matcher(facts.progress.query or query, facts.window)
    except UserError:
        return  # it never matched anything
    now = search.matcher(query, facts.window)

    def no_longer_match(day: ArchivedDay) -> NDArray[np.bool_]:
        headlines = list(map(Message, day.headlines))
        return search.matches(before, headlines) & ~search.matches(now, headlines)

    facts.archive.drop(no_longer_match)


def _forget_expired(facts: Facts, since: float) -> None:
    """Forget the expired messages after `since`, and their stories.

    The new query has made room for them, so they will be read and clustered again.
    """
    progress, archive = facts.progress, facts.archive
    progress.reread_from = min(progress.reread_from, since)
    for story in [story for story, note in facts.log.notes.items() if note.expired]:
        facts.log.edit(story).forget_expired()
    archive.drop(lambda day: day.stories["last_seen"] > progress.reread_from)
    ended = archive.stories()
    archive.reassign(lambda stories: np.where(np.isin(stories, ended["story"]), stories, -1))
    progress.expired_until = float(ended["last_seen"].max()) if len(ended) else None
    progress.earlier_query_until = progress.expired_until
