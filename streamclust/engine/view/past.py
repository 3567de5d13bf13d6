"""What history has of a selection: the counts of expired messages, and the stories that have ended."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import TONES, Message
from streamclust.domain.story import EVERY_POST, Incomplete, Selection, Story
from streamclust.engine.facts.archive import ENDED
from streamclust.engine.facts.cells import PIECE
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.tallies import KINDS, Tallies, read_tallies, split_and_reach, tally
from streamclust.engine.view.story_counts import STEPS, histogram
from streamclust.growing import Structs
from streamclust.numbering import Numbering


class Past:
    """Counts the expired messages of a selection's range and tone in all stories, hidden ones included.

    Without a range, that is every message that ever expired. With one, it is those that the archive has
    for that time.
    """

    def __init__(self, facts: Facts, selection: Selection = EVERY_POST) -> None:
        self._facts, self._selection = facts, selection
        # A cell has the mean time of its messages, so it could reach into a range that has none of them.
        until = facts.progress.expired_until
        self._is_reached = selection.counts_expired and until is not None and (selection.since or 0) <= until
        self._is_whole = selection.counts_expired and not selection.has_range
        self._tones = (
            np.arange(KINDS) == TONES.index(selection.tone) if selection.tone else np.ones(KINDS, bool)
        )

    @cached_property
    def pieces(self) -> Structs:
        """The archive's counts in the range. Those of a merged story are under its survivor's id."""
        if not self._is_reached:
            return np.zeros(0, PIECE)
        pieces = self._facts.archive.pieces(self._selection.since, self._selection.until)
        pieces["story"] = self._facts.log.survivors(pieces["story"])
        return pieces[self._tones[pieces["tone"]]] if self._selection.tone else pieces

    @cached_property
    def ended(self) -> Structs:
        return self._facts.archive.stories() if self._selection.counts_expired else np.zeros(0, ENDED)

    def total(self) -> Tallies:
        if self._is_whole:
            progress = self._facts.progress
            return read_tallies(progress.expired, [progress.expired_tally])[0] * self._tones
        return tally(0, 1, self.pieces["tone"], self.pieces["reach"], self.pieces["count"])[0]

    def of_living(self, ids: NDArray[np.int64]) -> Tallies:
        if not self._is_whole:
            return self.placed(ids)
        tallies, notes = np.zeros((len(ids), 2, KINDS), np.int64), self._facts.log.notes
        if self._facts.progress.expired or self._is_reached:
            noted = {at: notes[story] for at, story in enumerate(ids.tolist()) if story in notes}
            counts, stored = (
                [note.expired for note in noted.values()],
                [note.expired_tally for note in noted.values()],
            )
            tallies[list(noted)] = read_tallies(counts, stored) * self._tones
        return tallies

    def of_ended(self, ended: Structs) -> Tallies:
        return ended["tally"] * self._tones if self._is_whole else self.placed(ended["story"])

    def placed(self, ids: NDArray[np.int64]) -> Tallies:
        """What the archive has of each of these stories."""
        lines, pieces = self._pieces_of(ids)
        return tally(lines, len(ids), pieces["tone"], pieces["reach"], pieces["count"])

    def activity(self, ids: NDArray[np.int64], chart: tuple[float, float]) -> NDArray[np.int64]:
        lines, pieces = self._pieces_of(ids)
        return histogram(lines, len(ids), pieces["time"], *chart, STEPS, pieces["count"])

    def described(
        self, ended: Structs, scores: list[float], chart: tuple[float, float] | None
    ) -> list[Story]:
        headlines, tallies = self._facts.archive.headlines(ended), self.of_ended(ended).tolist()
        activities, stories = self.activity(ended["story"], chart or (0, 0)).tolist(), list[Story]()
        for at, (id, size, first, last) in enumerate(
            ended[["story", "size", "first_seen", "last_seen"]].tolist()
        ):
            tone, reach = split_and_reach(tallies[at])
            story = Story(
                id=id,
                headline=headlines[id],
                size=tone.total,
                keywords=[],
                first_seen=float(first),
                last_seen=float(last),
                texts=0,
                authors=0,
                first_message=Message("", ts=float(first)),
                macro=id,
                macro_headline=headlines[id],
                activity=activities[at],
                score=round(scores[at], 3),
                expired=tone.total,
                tone=tone,
                reach=reach,
                whole_size=size,
            )
            stories.append(story)
        return stories

    def incomplete(self) -> Incomplete | None:
        """What is missing of the range's messages, whatever else the selection asks of them."""
        progress, since, until = self._facts.progress, self._selection.since, self._selection.until
        expired, too_old, earlier_query = (
            end if end is not None and (since or 0) <= end else 0.0
            for end in (progress.expired_until, progress.too_old_until, progress.earlier_query_until)
        )
        if not (expired or too_old):
            return None
        count = split_and_reach(Past(self._facts, Selection(since, until)).total().tolist())[0].total
        return Incomplete(
            max(expired, too_old), count, progress.skipped.too_old if too_old else 0, bool(earlier_query)
        )

    def _pieces_of(self, ids: NDArray[np.int64]) -> tuple[NDArray[np.int32], Structs]:
        """The pieces of these stories, each with its story's place among them."""
        lines = Numbering.of(ids[: None if len(self.pieces) else 0]).find(self.pieces["story"])
        return lines[lines >= 0], self.pieces[lines >= 0]
