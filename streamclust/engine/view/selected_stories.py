"""A selection's stories, in order, each with the numbers of its selected posts."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.domain.message import TONES, Message
from streamclust.domain.story import Order, Story
from streamclust.engine.facts.cells import ALL
from streamclust.engine.facts.tallies import MESSAGES, REACH, tally
from streamclust.engine.view import ranking
from streamclust.engine.view.selected_posts import SelectedPosts
from streamclust.engine.view.story_counts import count_stories
from streamclust.numbering import firsts_of

_MOST_PASSED_OVER = 500  # stories looked at in vain before the front page is left short
_AT_ONCE = 200  # stories that are described together


class SelectedStories(SelectedPosts):
    def stories(self, n: int, order: Order = "best", offset: int = 0) -> list[Story]:
        """A part of the whole list."""
        return list(self.each_story(n, order, offset))

    def each_story(self, n: int, order: Order = "best", offset: int = 0) -> Iterator[Story]:
        """The same, described only as they are taken, so that a long export can pause or stop."""
        entries, scores = self._ranked(order)
        if order in ("best", "recent"):
            chosen = np.arange(len(entries))
        else:
            chosen = np.argsort(-self._measure(order)[entries], kind="stable")
        chosen = chosen[self._takes[entries[chosen]]][offset : offset + n]
        for start in range(0, len(chosen), _AT_ONCE):
            some = chosen[start : start + _AT_ONCE]
            scored = dict(zip(entries[some].tolist(), scores[some].tolist(), strict=True))
            yield from self._described(scored, self._looks_back(order))

    def these(self, ids: Sequence[int], order: Order = "best") -> list[Story]:
        """These stories in this order, with their scores in that list. Those that are gone are left out."""
        entries, scores = self._ranked(order)
        known = dict(zip(entries.tolist(), scores.tolist(), strict=True))
        wanted = (entry for entry in map(self._entry, ids) if entry is not None)
        return self._described({entry: known.get(entry, 0.0) for entry in wanted}, self._looks_back(order))

    def top(self, n: int, order: Order, hurried: bool) -> list[Story]:
        """The best `n` stories that are not hidden. Only those near the top are checked for junk."""
        scores, living, descriptions = self._scores(order), len(self._kept.ids), self.view.descriptions
        entries, count = np.flatnonzero(scores > 0), 2 * n + _MOST_PASSED_OVER
        if len(entries) > count:
            # Drop those that would stay behind `count` others even if all of these were marked down.
            entries = entries[
                scores[entries] >= ranking.SECOND_STORY * np.partition(scores[entries], -count)[-count]
            ]
        entries, scores = self._best_first(entries, scores)
        chosen = np.flatnonzero(descriptions.cannot_wait(entries[:count])) if hurried else slice(count)
        descriptions.prepare([entry for entry in entries[chosen][:n].tolist() if entry < living])
        best = zip(entries[chosen].tolist(), scores[chosen].tolist(), strict=True)
        shown = ((entry, score) for entry, score in best if entry >= living or not descriptions.hidden(entry))
        return self._described(dict(islice(shown, n)), self._looks_back(order))

    def story(self, story_id: int) -> Story | None:
        """A merged story's id leads to its survivor, and an ended story's to what history has of it."""
        if (entry := self._entry(story_id)) is None:
            return None
        if entry >= len(self._kept.ids):
            return self._described({entry: ranking.EXPIRED_VOICE * self._sizes.item(entry)}, True)[0]
        members, note = self._kept.members(entry), self.view.facts.log[self._kept.ids.item(entry)]
        score = float(self._kept.voices[members[self._matching[members]]].sum())
        return self._described({entry: score}, note.expired > 0)[0]

    def with_selected_ends(self, story: Story) -> Story:
        """The story with the dates and the first message of its selected posts, in place of those of all."""
        if story.size == story.whole_size:
            return story
        positions, pieces = self._positions_in(story.id), self.past.pieces
        # Strays and undated rows are passed over here too, unless nothing else is selected.
        if len(belonging := positions[self._kept.story_times[positions] >= (story.first_seen or -np.inf)]):
            positions = belonging
        times = self._kept.times[positions]
        if story.expired:
            times = np.append(times, pieces["time"][pieces["story"] == story.id])
        times = times[~np.isnan(times)]
        first_seen, last_seen = (float(times.min()), float(times.max())) if len(times) else (None, None)
        first = self._kept.message(positions.item(0)) if len(positions) else Message("", ts=first_seen)
        return replace(story, first_seen=first_seen, last_seen=last_seen, first_message=first)

    def _entry(self, story_id: int) -> int | None:
        if (slot := self._kept.slot(story_id)) is not None:
            return slot
        found = np.flatnonzero(self.past.ended["story"] == self.view.survivor(story_id))
        return len(self._kept.ids) + int(found[0]) if len(found) else None

    def _ranked(self, order: Order) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        return self._best_first(self._listed(order), self._scores(order))

    def _scores(self, order: Order) -> NDArray[np.floating]:
        """A score for each entry. The order "recent" has none for the stories that have ended."""
        kept, past = self._kept, self.past
        if self.selection.query:
            return self._sizes.astype(np.float64)
        voices = kept.voices if self._matching.all() else kept.voices * self._matching
        if order == "recent":
            scores = ranking.buzz(voices, kept.timeline)
        else:
            scores = np.bincount(kept.slots, voices) + ranking.EXPIRED_VOICE * past.placed(kept.ids)[
                :, MESSAGES
            ].sum(axis=1)
        # One message is not yet a story, however fresh.
        scores = scores * np.where((kept.sizes > 1) | (scores > 1), 1, 0.01) * (kept.ids >= 0)
        if order == "recent":
            return scores
        return np.append(scores, ranking.EXPIRED_VOICE * past.of_ended(past.ended)[:, MESSAGES].sum(axis=1))

    def _best_first(
        self, entries: NDArray[np.int64], scores: NDArray[np.floating]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Scores are lowered for all but a macro-cluster's best story, or one affair would fill the page."""
        ids = self._kept.ids if len(scores) == len(self._kept.ids) else self._ids
        entries = entries[np.lexsort((ids[entries], -scores[entries]))]
        leaders, is_living = entries.copy(), entries < len(self._kept.ids)
        if not self.selection.query:  # a search goes by its matches alone
            leaders[is_living] = self.view.grouping.leaders[entries[is_living]]
        factors = np.full(len(entries), ranking.SECOND_STORY)
        factors[firsts_of(leaders)] = 1
        order = np.argsort(-(marked := scores[entries] * factors), kind="stable")
        return entries[order], marked[order]

    def _measure(self, order: Order) -> NDArray[np.int64]:
        if order == "reach":
            return self._tallies[:, REACH].sum(axis=1)
        return self._sizes if order == "size" else self._tallies[:, MESSAGES, TONES.index("negative")]

    def _looks_back(self, order: Order) -> bool:
        """Whether sparklines include expired messages. The live page is drawn too often to read history."""
        return order != "recent" or self.selection.has_range

    def _described(self, scores: dict[int, float], looks_back: bool) -> list[Story]:
        """The stories of these entries. Unless it `looks_back`, their sparklines have only kept messages."""
        living = len(self._kept.ids)
        kept = {entry: score for entry, score in scores.items() if entry < living}
        stories = dict(zip(kept, self._living(kept, looks_back), strict=True))
        if ended := {entry: score for entry, score in scores.items() if entry >= living}:
            chart, rows = self._chart(self.view.counted_span), self.past.ended[np.array(list(ended)) - living]
            stories |= zip(ended, self.past.described(rows, list(ended.values()), chart), strict=True)
        return [stories[entry] for entry in scores]

    def _living(self, scores: dict[int, float], looks_back: bool) -> list[Story]:
        kept, view, window = self._kept, self.view, self.view.facts.window
        slots = np.array(list(scores), np.int64)
        expired = self.past.of_living(kept.ids[slots])
        has_past = looks_back and bool((self.past.pieces["story"] != ALL).any())
        chart = self._chart(view.counted_span if has_past else view.span or view.counted_span)
        counted = count_stories(kept, slots, self._matching, chart)
        if has_past and chart:
            counted.activity[:] += self.past.activity(kept.ids[slots], chart)
        (by_story, ends), sizes = kept.by_story, kept.sizes[slots]
        lines = np.arange(len(slots)).repeat(sizes)
        members = by_story[(ends[slots] - sizes.cumsum())[lines] + np.arange(len(lines))]
        inside = self._matching[members]
        rows = kept.places[members[inside]]
        tallies = tally(lines[inside], len(slots), window.tones(rows), window.rows.all["reach"][rows])
        return view.descriptions.stories(scores, view.grouping.leaders[slots], counted, tallies + expired)

    def _chart(self, span: tuple[float, float] | None) -> tuple[float, float] | None:
        since, until = self.selection.since, self.selection.until
        return span and (span[0] if since is None else since, span[1] if until is None else until)
