"""Which posts a selection takes, and how many they are: in all, by story and over time."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.category import number_of
from streamclust.domain.message import TONES
from streamclust.domain.story import Incomplete, Order, PostOrder, Selection, Totals
from streamclust.engine.facts.tallies import KINDS, MESSAGES, Tallies, split_and_reach, tally
from streamclust.engine.view import search
from streamclust.engine.view.past import Past
from streamclust.engine.view.post_list import PostList
from streamclust.engine.view.story_counts import histogram
from streamclust.numbering import Numbering

if TYPE_CHECKING:
    from streamclust.engine.view.story_view import StoryView


class SelectedPosts:
    """A post is selected if it matches, and if the selection takes its story.

    Arrays about stories are indexed by entry: first come the slots of the stories that have kept messages,
    and then the stories that have ended.
    """

    def __init__(self, view: "StoryView", selection: Selection) -> None:
        self.view, self.selection = view, selection
        self._kept, self.past = view.kept, Past(view.facts, selection)

    def positions(self) -> NDArray[np.int64]:
        """The selected posts that are kept, in the order that they came. Those of one story go by time."""
        if self.selection.story is None:
            return np.flatnonzero(self._matching & self._takes[self._kept.slots])
        return self._positions_in(self.selection.story)

    def post_list(
        self, story_id: int, order: PostOrder = "oldest", *, fold: bool = True, copies_of: int | None = None
    ) -> PostList:
        """A story's matching posts, or those that are `copies_of` the post with that number, one by one."""
        positions, texts = self._positions_in(story_id), self._kept.rows["original"]
        if copies_of is not None:
            positions = positions[np.isin(texts[positions], texts[self.view.serials == copies_of])]
        return PostList(self.view, positions, order, fold=fold and copies_of is None)

    def totals(self, order: Order = "best") -> Totals:
        """The number of stories depends on `order`, since "recent" lists none that has ended."""
        kept, expired = (  # einsum sums over the stories five times as fast as `sum` does
            np.einsum("s,skt->kt", self._takes, one) for one in (self._kept_tallies, self._expired_tallies)
        )
        if self._takes_the_rest:
            expired += (self.past.total() - np.einsum("skt->kt", self._expired_tallies)).clip(0)
        tone, reach = split_and_reach((kept + expired).tolist())
        return Totals(
            stories=int(np.count_nonzero(self._takes[self._listed(order)])),
            messages=tone.total,
            expired=int(expired[MESSAGES].sum()),
            tone=tone,
            reach=reach,
            hidden=int(self._sizes[~self._takes].sum()) if self._takes_the_rest else 0,
        )

    def by_story(self) -> tuple[NDArray[np.int64], Tallies]:
        """The ids of all its stories, in no order, and their tallies. It draws no headlines."""
        entries = self._listed("best")
        entries = entries[self._takes[entries]]
        return self._ids[entries], self._tallies[entries]

    def volume(self, ids: Sequence[int], start: float, end: float, steps: int) -> NDArray[np.int64]:
        """Messages by story, tone and equal step of time. The last story stands for all others."""
        stories, positions, pieces = Numbering(), self.positions(), self.past.pieces
        order = stories.add(np.array([self.view.survivor(story_id) for story_id in ids], np.int64))[0]
        entries = Numbering.of(self._ids).find(pieces["story"])
        pieces = pieces[np.append(self._takes, self._takes_the_rest)[entries]]
        owners = np.append(self.view.story_ids[positions], pieces["story"])
        lines = stories.find(owners) % (len(stories) + 1) * KINDS + np.append(
            self.view.tones[positions], pieces["tone"]
        )
        times = np.append(self._kept.times[positions], pieces["time"])
        counts, inside = (
            np.append(np.ones_like(positions), pieces["count"]),
            (times >= start) & (times <= end),
        )
        bars = histogram(
            lines[inside], (len(stories) + 1) * KINDS, times[inside], start, end, steps, counts[inside]
        )
        return bars.reshape(-1, KINDS, steps)[[*order, len(stories)]]

    def incomplete(self) -> Incomplete | None:
        """What is missing of the range's messages, if anything is."""
        return self.past.incomplete()

    def _positions_in(self, story_id: int) -> NDArray[np.int64]:
        members = (
            np.zeros(0, np.int64) if (slot := self._kept.slot(story_id)) is None else self._kept.members(slot)
        )
        members = members[self._matching[members]]
        return members[self._kept.times[members].argsort(kind="stable")]

    @cached_property
    def _matching(self) -> NDArray[np.bool_]:
        """For each kept post, whether it passes the range, the tone, the query and the category."""
        selection, matching = self.selection, self._kept.within(self.selection.since, self.selection.until)
        if selection.tone:
            matching &= self.view.tones == TONES.index(selection.tone)
        if selection.query:  # it reads texts, so it gets only the posts that are left
            rows = self._kept.places[matching]
            matching[matching] = search.matching(self.view.facts.window, selection.query, rows)
        if selection.category:
            matching &= self.view.category_numbers == number_of(
                selection.category, self.view.facts.categories
            )
        return matching

    @cached_property
    def _takes(self) -> NDArray[np.bool_]:
        """For each entry, whether the selection takes that story."""
        if self.selection.story is not None:
            return self._ids == self.view.survivor(self.selection.story)
        if self.selection.hidden is None:
            return np.ones(len(self._ids), np.bool_)
        slots, hidden = np.flatnonzero(self._sizes[: len(self._kept.ids)]), np.zeros(len(self._ids), np.bool_)
        hidden[slots] = self.view.descriptions.are_hidden(slots)
        return hidden == self.selection.hidden

    @property
    def _takes_the_rest(self) -> bool:
        """Whether it takes the expired messages whose stories history has not kept."""
        return self.selection.story is None and not self.selection.hidden

    @cached_property
    def _ids(self) -> NDArray[np.int64]:
        return np.append(self._kept.ids, self.past.ended["story"])

    @cached_property
    def _kept_tallies(self) -> Tallies:
        at = np.flatnonzero(self._matching)
        return tally(self._kept.slots[at], len(self._ids), self.view.tones[at], self.view.reaches[at])

    @cached_property
    def _expired_tallies(self) -> Tallies:
        return np.concatenate([self.past.of_living(self._kept.ids), self.past.of_ended(self.past.ended)])

    @cached_property
    def _tallies(self) -> Tallies:
        return self._kept_tallies + self._expired_tallies

    @cached_property
    def _sizes(self) -> NDArray[np.int64]:
        return self._tallies[:, MESSAGES].sum(axis=1)

    def _listed(self, order: Order) -> NDArray[np.int64]:
        """The entries that have matching posts. The order "recent" leaves out the stories that have ended."""
        entries = np.flatnonzero((self._sizes > 0) & (self._ids >= 0))
        return entries[entries < len(self._kept.ids)] if order == "recent" else entries
