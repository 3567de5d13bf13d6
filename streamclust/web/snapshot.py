"""The questions that the API asks of a subscription's kept messages."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from streamclust.errors import UserError
from streamclust.export import MessageRow, message_rows, page_of
from streamclust.export.report import QUOTES
from streamclust.formats.times import read_moment
from streamclust.story import Copies, FrontPage, Story
from streamclust.web.shapes import Detail, MessagePage, NameCount, Series, Span, Volume

if TYPE_CHECKING:
    from streamclust.engine import StoryView

Order = Literal["oldest", "newest", "copies"]

TOP_NAMES = 5


class UnknownStory(UserError):
    def __init__(self, name: str, id: int) -> None:
        super().__init__(f"{name!r} has no story {id}; it may have expired")


class Period(NamedTuple):
    """Two ends as the user wrote them: a time, a duration before the newest message, or None for open."""

    since: str | None
    until: str | None


class Selection(NamedTuple):
    period: Period
    query: str | None
    recent: bool
    hidden: bool
    top: int


class Snapshot:
    """A subscription as of one commit."""

    def __init__(self, name: str, view: "StoryView") -> None:
        self._name, self._view = name, view

    def span(self) -> Span | None:
        if not (counted := self._view.counted_span):
            return None
        return Span(*(self._view.span or counted), counted_since=counted[0])

    def stories(self, selection: Selection) -> FrontPage:
        period, query, recent, hidden, top = selection
        since, until = self._ends(period)
        if query:
            stories = self._view.search(query, top, since=since, until=until)
        else:
            stories = self._view.top(top, since=since, until=until, recent=recent, hidden=hidden)
        return page_of(self._view, self._name, stories, since, until)

    def volume(self, ids: tuple[int, ...], period: Period, steps: int) -> Volume:
        since, until = self._ends(period)
        first, last = self._view.extent or (0.0, 0.0)
        since = min(first, until or first) if since is None else since
        until = max(last, since + 1) if until is None else until
        *rows, others = self._view.volume(ids, since, until, steps).tolist()
        series = list(map(Series, map(self._view.survivor, ids), rows))
        return Volume(since, until, series, others, self._view.incomplete(since, until))

    def story(self, id: int) -> Story:
        if story := self._view.story(id):
            return story
        raise UnknownStory(self._name, id)

    def detail(self, id: int) -> Detail:
        story, view = self.story(id), self._view
        sources = [NameCount(*pair) for pair in view.commonest("source", story.id, TOP_NAMES)]
        authors = [NameCount(*pair) for pair in view.commonest("author", story.id, TOP_NAMES)]
        strays = view.strays(story.id, story.first_seen)
        return Detail(story, sources, authors, view.lineage(story.id), view.undoable(story.id), strays)

    def messages(self, id: int, fold: bool, order: Order, offset: int, limit: int) -> MessagePage:
        story = self.story(id)
        firsts, counts = self._view.fold(self._view.select(story=story.id), copies=fold)
        entries = (-counts).argsort(kind="stable").tolist() if order == "copies" else range(len(counts))
        shown = list(entries[:: -1 if order == "newest" else 1][offset : offset + limit])
        copies = list(map(Copies, self._view.members(firsts[shown]), counts[shown].tolist()))
        return MessagePage(len(entries), copies, story.expired)

    def quotes(self, selection: Selection) -> tuple[FrontPage, Callable[[int], list[Copies]]]:
        """The selected stories, and what gives the most copied messages of each."""
        since, until = self._ends(selection.period)
        return self.stories(selection), lambda id: self._view.copies(id, since, until, QUOTES)

    def rows(self, selection: Selection) -> tuple[FrontPage, Iterator[MessageRow]]:
        """The messages of the period that match the query."""
        since, until = self._ends(selection.period)
        chosen = self._view.select(since, until, query=selection.query)
        return page_of(self._view, self._name, [], since, until), message_rows(self._view, chosen)

    def story_rows(self, id: int) -> tuple[FrontPage, Iterator[MessageRow]]:
        story = self.story(id)
        page = page_of(
            self._view, self._name, [story], None if story.expired else story.first_seen, story.last_seen
        )
        if page.incomplete:
            page.incomplete.expired = story.expired
        return page, message_rows(self._view, self._view.select(story=story.id))

    def _ends(self, period: Period) -> tuple[float | None, float | None]:
        newest = (self._view.counted_span or (0, 0))[1]
        since, until = (read_moment(end, newest) for end in period)
        if since is not None and until is not None and since >= until:
            raise UserError("since must be earlier than until")
        return since, until
