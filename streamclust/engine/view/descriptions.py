"""Stories as readers see them: in words, and with their numbers."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.story_log import Junk, Note, Summary, earliest
from streamclust.engine.view.membership import Membership
from streamclust.engine.view.story_counts import StoryCounts
from streamclust.engine.view.summary import summarise
from streamclust.story import Story

_GRACE = 4  # messages
_FEWEST_TIMED = 9  # messages, before any story is called new or rising


class Descriptions:
    """`drawn` has the summaries that were not in the notes, by story id.

    A summary holds until its story has grown by a tenth. Unless `fresh`, a small story's lasts longer.
    """

    def __init__(self, facts: Facts, kept: Membership, fresh: bool) -> None:
        self._facts, self._kept, self._grace = facts, kept, 0 if fresh else _GRACE
        self._found: dict[int, tuple[Note, Summary]] = {}
        self.drawn: dict[int, Summary] = {}

    def of(self, slot: int) -> tuple[Note, Summary]:
        if found := self._found.get(slot):
            return found
        kept, story_id, size = self._kept, self._kept.ids.item(slot), self._kept.sizes.item(slot)
        note = self._facts.log[story_id]
        summary = note.summary if note.settled else None
        if not (summary and self._still_fits(summary.size, size)):
            summary = self.drawn[story_id] = summarise(
                self._facts.window, kept.places[kept.members(slot)], summary
            )
        found = self._found[slot] = note, summary
        return found

    def headline(self, slot: int) -> str:
        note, summary = self.of(slot)
        return note.pinned or summary.headline

    def hidden(self, slot: int) -> Literal["muted"] | Junk | None:
        return _hidden(*self.of(slot))

    def stories(
        self,
        scores: dict[int, float],
        leaders: NDArray[np.int64],
        counted: StoryCounts,
        expired: list[int] | None,
    ) -> list[Story]:
        """For these slots. Without `expired`, each has all its expired messages."""
        kept, slots, stories = self._kept, list(scores), list[Story]()
        timed = bool(kept.span) and len(kept.rows) >= _FEWEST_TIMED
        ids, sizes, macros = (
            column.tolist() for column in (kept.ids[slots], kept.sizes[slots], kept.ids[leaders])
        )
        rows = zip(slots, leaders.tolist(), *map(np.ndarray.tolist, counted), strict=True)
        for at, (slot, leader, counts, (first_seen, last_seen), activity) in enumerate(rows):
            size, texts, authors, latest, lately, first = counts
            (note, summary), message = self.of(slot), kept.message(first)
            if note.first_message and earliest(note.first_message, message) is note.first_message:
                message, first_seen = note.first_message, note.first_message.ts or first_seen
            gone, headline = note.expired if expired is None else expired[at], note.pinned or summary.headline
            story = Story(
                id=ids[at],
                headline=headline,
                size=size + gone,
                keywords=summary.keywords,
                first_seen=first_seen if first_seen == first_seen else None,
                last_seen=last_seen if last_seen == last_seen else None,
                texts=texts,
                authors=authors,
                first_message=message,
                macro=macros[at],
                macro_headline=headline if leader == slot else self.headline(leader),
                activity=activity,
                score=round(scores[slot], 3),
            )
            # Apart, since Python is several times slower at a call with more than 15 keywords.
            story.new = timed and latest == sizes[at] and not note.expired
            story.rising = timed and latest >= 3 and 3 * latest > 2 * (lately - latest)
            story.pinned, story.not_spam = note.pinned is not None, note.not_spam
            story.hidden, story.expired = _hidden(note, summary), gone
            stories.append(story)
        return stories

    def _still_fits(self, drawn_at: int, size: int) -> bool:
        return 0 <= size - drawn_at <= max(drawn_at / 10, min(drawn_at, self._grace))


def _hidden(note: Note, summary: Summary) -> Literal["muted"] | Junk | None:
    is_vouched_for = note.not_spam or note.joined or note.pinned is not None
    return "muted" if note.muted else None if is_vouched_for else summary.junk
