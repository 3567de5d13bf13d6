"""What the archive has of one range of time."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.archive import ALL
from streamclust.engine.facts.facts import Facts
from streamclust.engine.view import ranking
from streamclust.engine.view.story_counts import STEPS, histogram
from streamclust.growing import Structs
from streamclust.message import Message
from streamclust.numbering import Numbering
from streamclust.story import Incomplete, Story, ToneSplit


class Past:
    def __init__(self, facts: Facts, since: float | None, until: float | None) -> None:
        self._facts, self._since, self._until = facts, since, until
        self._is_whole = since is None and until is None

    @property
    def has_stories(self) -> bool:
        return bool(len(self._cells))

    @cached_property
    def _all_cells(self) -> Structs:
        expired_until = self._facts.progress.expired_until
        # A cell has the mean time of its messages, so it could reach into a range that has none of them.
        is_reached = expired_until is not None and (self._since or 0) <= expired_until
        return self._facts.archive.cells(self._since if is_reached else np.inf, self._until)

    @cached_property
    def _all(self) -> Structs:
        return self._all_cells[self._all_cells["story"] == ALL]

    @cached_property
    def _cells(self) -> Structs:
        return self._all_cells[self._all_cells["story"] != ALL]

    @cached_property
    def _stories(self) -> NDArray[np.int64]:
        return self._facts.log.survivors(self._cells["story"]) if len(self._cells) else self._cells["story"]

    def counts(self, stories: Numbering) -> NDArray[np.int64]:
        """The expired messages of each of these stories."""
        lines = stories.find(self._stories)
        return np.bincount(lines[lines >= 0], self._cells["count"][lines >= 0], len(stories)).astype(np.int64)

    def volume(self, stories: Numbering, since: float, until: float, steps: int) -> NDArray[np.int64]:
        """A row for each of these stories, and a last one for all others."""
        whole = histogram(0, 1, self._all["time"], since, until, steps, self._all["count"])
        # A story is counted by the hour, and the whole more finely. Where they differ, the whole is right.
        stacked = np.minimum(self.activity(stories, since, until, steps).cumsum(axis=0), whole)
        return np.diff(np.concatenate([stacked, whole]), axis=0, prepend=0)

    def activity(self, stories: Numbering, since: float, until: float, steps: int) -> NDArray[np.int64]:
        lines = stories.find(self._stories)
        cells = self._cells[lines >= 0]
        return histogram(lines[lines >= 0], len(stories), cells["time"], since, until, steps, cells["count"])

    def top(self, n: int, span: tuple[float, float]) -> list[Story]:
        """The largest of the stories that have no messages left."""
        if not self.has_stories:
            return []
        ended = self._facts.archive.stories()
        sizes = ended["size"] if self._is_whole else self.counts(Numbering.of(ended["story"]))
        best = np.argsort(-sizes, kind="stable")[: min(n, np.count_nonzero(sizes))]
        return self._described(ended[best], sizes[best], span)

    def story(self, story_id: int, span: tuple[float, float]) -> Story | None:
        ended = self._facts.archive.stories()
        ended = ended[ended["story"] == self._facts.archive.survivor(story_id)]
        return next(iter(self._described(ended, ended["size"], span)), None)

    def incomplete(self) -> Incomplete | None:
        progress, since = self._facts.progress, self._since or 0
        expired, too_old, earlier_query = (
            until if until is not None and since <= until else 0.0
            for until in (progress.expired_until, progress.too_old_until, progress.earlier_query_until)
        )
        if not (expired or too_old):
            return None
        count = progress.expired if self._is_whole else int(self._all["count"].sum())
        return Incomplete(
            max(expired, too_old), count, progress.skipped.too_old if too_old else 0, bool(earlier_query)
        )

    def _described(
        self, ended: Structs, sizes: NDArray[np.integer], span: tuple[float, float]
    ) -> list[Story]:
        headlines = self._facts.archive.headlines(ended)
        activities = self.activity(Numbering.of(ended["story"]), *span, STEPS).tolist()
        rows = ended[["story", "first_seen", "last_seen"]].tolist()
        return [
            Story(
                id=id,
                headline=headlines[id],
                size=size,
                keywords=[],
                first_seen=float(first),
                last_seen=float(last),
                texts=0,
                authors=0,
                first_message=Message("", ts=float(first)),
                macro=id,
                macro_headline=headlines[id],
                activity=activity,
                score=round(ranking.EXPIRED_VOICE * size, 3),
                expired=size,
                tone=ToneSplit(unknown=size),
            )
            for (id, first, last), size, activity in zip(rows, sizes.tolist(), activities, strict=True)
        ]
