"""The questions that the API asks of a subscription's kept messages."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from streamclust.errors import UserError
from streamclust.export import MessageRow, message_rows
from streamclust.formats.times import read_moment
from streamclust.story import Copies, FrontPage, Story
from streamclust.web.shapes import Detail, MessagePage, NameCount, Series, Span, Volume

if TYPE_CHECKING:
    from streamclust.engine import StoryView
    from streamclust.text.tokens import Tokenizer

Order = Literal["oldest", "newest", "copies"]

TOP_TALLIES = 5
SEARCH_BATCH = 5000  # messages; it bounds the memory that their tokens take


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

    def __init__(self, name: str, view: "StoryView", tokenizer: "Tokenizer") -> None:
        self._name, self._digest, self._tokenizer = name, view, tokenizer
        self._taken = time.time()

    def span(self) -> Span | None:
        return Span(*self._digest.span) if self._digest.span else None

    def stories(self, selection: Selection) -> FrontPage:
        period, query, recent, hidden, top = selection
        since, until = self._ends(period)
        if query:
            return self._page(self._digest.search(self._matching(query), top, since=since, until=until))
        return self._page(self._digest.top(top, since=since, until=until, recent=recent, hidden=hidden))

    def volume(self, ids: tuple[int, ...], period: Period, steps: int) -> Volume:
        since, until = self._ends(period)
        first, last = self._digest.span or (0.0, 0.0)
        since = min(first, until or first) if since is None else since
        until = max(last, since + 1) if until is None else until
        survivors = [story.id if (story := self._digest.story(id)) else id for id in ids]
        *rows, others = self._digest.volume(survivors, since, until, steps).tolist()
        return Volume(since, until, list(map(Series, survivors, rows)), others)

    def story(self, id: int) -> Story:
        if story := self._digest.story(id):
            return story
        raise UnknownStory(self._name, id)

    def detail(self, id: int) -> Detail:
        story = self.story(id)
        members = self._digest.members(story.id)
        sources, authors = _top(one.source for one in members), _top(one.author for one in members)
        return Detail(story, sources, authors, self._digest.lineage(story.id))

    def messages(self, id: int, fold: bool, order: Order, offset: int, limit: int) -> MessagePage:
        id = self.story(id).id
        entries = self._digest.copies(id) if fold else [Copies(one, 1) for one in self._digest.members(id)]
        if order == "newest":
            entries = entries[::-1]
        elif order == "copies":
            entries = sorted(entries, key=lambda entry: -entry.count)
        return MessagePage(len(entries), entries[offset : offset + limit])

    def quotes(self, selection: Selection) -> tuple[FrontPage, dict[int, list[Copies]]]:
        """The selected stories, and the distinct messages of each."""
        page = self.stories(selection)
        return page, {story.id: self._digest.copies(story.id) for story in page.stories}

    def rows(self, selection: Selection) -> tuple[FrontPage, list[MessageRow]]:
        """The messages of the period that match the query."""
        since, until = self._ends(selection.period)
        rows = list(message_rows(self._digest, since=since, until=until))
        if selection.query:
            found = {id(self._digest.messages[position]) for position in self._matching(selection.query)}
            rows = [row for row in rows if id(row.message) in found]
        return self._page([]), rows

    def story_rows(self, id: int) -> tuple[FrontPage, list[MessageRow]]:
        return self._page([self.story(id)]), list(message_rows(self._digest, id))

    def _page(self, stories: list[Story]) -> FrontPage:
        return FrontPage(
            subscription=self._name, updated=self._taken, matched=self._digest.matched, stories=stories
        )

    def _matching(self, query: str) -> list[int]:
        from streamclust.text.matcher import Matcher

        matcher, messages = Matcher({"search": query}, self._tokenizer), self._digest.messages
        return [
            start + position
            for start in range(0, len(messages), SEARCH_BATCH)
            for position in matcher.match(messages[start : start + SEARCH_BATCH]).get("search", ())
        ]

    def _ends(self, period: Period) -> tuple[float | None, float | None]:
        newest = (self._digest.span or (0, 0))[1]
        since, until = (read_moment(end, newest) for end in period)
        if since is not None and until is not None and since >= until:
            raise UserError("since must be earlier than until")
        return since, until


def _top(names: Iterable[str | None]) -> list[NameCount]:
    return [NameCount(*pair) for pair in Counter(filter(None, names)).most_common(TOP_TALLIES)]
