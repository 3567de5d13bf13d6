"""The questions that the API asks of a subscription's kept messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from streamclust.domain.story import EVERY_POST, Copies, FrontPage, Order, PostOrder, Selection, Story, Totals
from streamclust.errors import UserError
from streamclust.export import MessageRow, Pace, message_rows, page_of, quotes_of, saved_page
from streamclust.formats.times import read_period
from streamclust.web.shapes import (
    Detail,
    MessagePage,
    NameCount,
    Overview,
    Panel,
    Series,
    Span,
    ToneSeries,
    Volume,
)

if TYPE_CHECKING:
    from streamclust.engine import SelectedStories, StoryView

TOP_NAMES = 5


class UnknownStory(UserError):
    def __init__(self, name: str, id: int) -> None:
        super().__init__(f"{name!r} has no story {id}; it may have expired", code="unknown_story")


class Period(NamedTuple):
    """Two ends as the user wrote them: a time, a duration before the newest message, or None for open."""

    since: str | None = None
    until: str | None = None


class Wanted(NamedTuple):
    """A selection as a request gives it. Its range can be read only once the newest message is known."""

    period: Period = Period()
    selection: Selection = EVERY_POST


class Listing(NamedTuple):
    """A part of a list of stories, or else just these `ids`."""

    order: Order = "best"
    offset: int = 0
    top: int = 50
    ids: tuple[int, ...] = ()


class Bars(NamedTuple):
    """A chart's steps, and its ends where they are not those of the range."""

    steps: int
    start: float | None = None
    end: float | None = None


class Paging(NamedTuple):
    """A part of a story's messages."""

    fold: bool
    order: PostOrder
    offset: int
    limit: int
    copies_of: int | None


_EVERYTHING = Wanted()


class Snapshot:
    """A subscription as of one commit."""

    def __init__(self, name: str, view: "StoryView") -> None:
        self._name, self.view = name, view

    def span(self) -> Span | None:
        if not (counted := self.view.counted_span):
            return None
        return Span(*(self.view.span or counted), counted_since=counted[0])

    def stories(self, wanted: Wanted, listing: Listing) -> FrontPage:
        return self._page(self._listed(wanted), listing)

    def totals(self, wanted: Wanted, order: Order) -> Totals:
        return self._listed(wanted).totals(order)

    def volume(self, wanted: Wanted, ids: tuple[int, ...], bars: Bars) -> Volume:
        return self._volume(self.selected(wanted), ids, bars)

    def _volume(self, posts: "SelectedStories", ids: tuple[int, ...], bars: Bars) -> Volume:
        first, last = self.view.extent or (0.0, 0.0)
        start = posts.selection.since if bars.start is None else bars.start
        end = posts.selection.until if bars.end is None else bars.end
        start = min(first, end or first) if start is None else start
        end = max(last, start + 1) if end is None else end
        if start > end:
            raise UserError("a chart must start before it ends", code="backwards")
        counts = posts.volume(ids, start, end, bars.steps)
        series = [
            Series(self.view.survivor(id), row.sum(axis=0).tolist(), ToneSeries.of(row.tolist()))
            for id, row in zip(ids, counts[:-1], strict=True)
        ]
        others, tones = counts[-1].sum(axis=0).tolist(), ToneSeries.of(counts.sum(axis=0).tolist())
        uncharted = max(posts.totals().messages - int(counts.sum()), 0)
        return Volume(start, end, series, others, posts.incomplete(), tones, uncharted)

    def story(self, id: int) -> Story:
        return self._story(id, _EVERYTHING)[0]

    def detail(self, id: int, wanted: Wanted = _EVERYTHING) -> Detail:
        from streamclust.engine.view.post_list import commonest

        (story, posts), view = self._story(id, wanted), self.view
        positions = posts.positions()
        sources = [NameCount(*pair) for pair in commonest(view, positions, "source", TOP_NAMES)]
        authors = [NameCount(*pair) for pair in commonest(view, positions, "author", TOP_NAMES)]
        strays = view.strays(story.id, story.first_seen)
        return Detail(story, sources, authors, view.lineage(story.id), view.undoable(story.id), strays)

    def overview(
        self,
        wanted: Wanted,
        listing: Listing,
        charted: tuple[int, ...],
        bars: Bars,
        opened: int | None,
        timeline: Bars,
    ) -> Overview:
        listed, panel = self._listed(wanted), None
        if opened is not None:
            with suppress(UnknownStory):  # the list is still of use when the open story has gone
                own = wanted._replace(selection=replace(wanted.selection, hidden=None))
                panel = Panel(self.detail(opened, own), self.volume(own, (opened,), timeline))
        return Overview(self._page(listed, listing), self._volume(listed, charted, bars), panel)

    def messages(self, id: int, wanted: Wanted, paging: Paging) -> MessagePage:
        story, posts = self._story(id, wanted)
        listed = posts.post_list(story.id, paging.order, fold=paging.fold, copies_of=paging.copies_of)
        entries = listed.entries(paging.limit, paging.offset, posts.selection.query)
        return MessagePage(len(listed), entries, story.expired)

    def quotes(
        self, wanted: Wanted, listing: Listing, pace: Pace = iter
    ) -> tuple[FrontPage, Callable[[int], list[Copies]]]:
        """The listed stories for a file, and a function that gives each one's most copied selected texts."""
        posts = self._listed(wanted)
        return saved_page(posts, self._name, pace(_part(posts, listing)), listing.order), quotes_of(posts)

    def rows(self, wanted: Wanted) -> tuple[FrontPage, Iterator[MessageRow]]:
        posts = self.selected(wanted)
        return page_of(posts, self._name, []), message_rows(self.view, posts.positions())

    def story_rows(self, id: int, wanted: Wanted) -> tuple[FrontPage, Iterator[MessageRow]]:
        story, posts = self._story(id, wanted)
        page, whole = page_of(posts, self._name, [story]), self.story(id)
        # A story can lack messages only if some were lost during its own lifetime.
        since = None if whole.expired else whole.first_seen
        if incomplete := page.incomplete and self.view.incomplete(since, whole.last_seen):
            incomplete.expired = story.expired if posts.selection.counts_expired else whole.expired
        page.incomplete = incomplete
        return page, message_rows(self.view, posts.positions())

    def selected(self, wanted: Wanted) -> "SelectedStories":
        since, until = self.ends(wanted.period)
        return self.view.selected(replace(wanted.selection, since=since, until=until))

    def ends(self, period: Period) -> tuple[float | None, float | None]:
        return read_period(*period, (self.view.counted_span or (0, 0))[1])

    def _page(self, posts: "SelectedStories", listing: Listing) -> FrontPage:
        return page_of(posts, self._name, list(_part(posts, listing)), listing.order)

    def _listed(self, wanted: Wanted) -> "SelectedStories":
        return self.selected(wanted._replace(selection=wanted.selection.for_a_list()))

    def _story(self, id: int, wanted: Wanted) -> tuple[Story, "SelectedStories"]:
        posts = self.selected(wanted._replace(selection=replace(wanted.selection, story=id, hidden=None)))
        if story := posts.story(id):
            return story, posts
        raise UnknownStory(self._name, id)


def _part(posts: "SelectedStories", listing: Listing) -> Iterable[Story]:
    order, offset, top, ids = listing
    return posts.these(ids, order) if ids else posts.each_story(top, order, offset)
