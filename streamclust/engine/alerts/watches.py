"""Watch queries: one matching post alerts, and those that follow it soon, or in its story, wait."""

from collections.abc import Mapping, Sequence

import msgspec

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.window import Window

_QUIET = HOUR  # after an alert
_LEAST_GROWTH = 10  # posts that break the quiet
_MOST_WAITING, _MOST_STORIES = 1000, 32


class Watch(msgspec.Struct):
    """
    Attributes:
        alert: The number of its last alert, which had this many `posts` at this `time`.
        waiting: The serial numbers of the posts that have matched since.
        stories: When each one was last looked at for this query.
    """

    alert: int | None = None
    posts: int = 0
    time: float | None = None
    waiting: list[int] = []
    stories: dict[int, float] = {}

    def is_news(self, story: int, time: float) -> bool:
        is_quiet = self.time is not None and abs(time - self.time) < _QUIET
        return not is_quiet and not (story in self.stories and abs(time - self.stories[story]) < DAY)

    def has_grown(self, growth: float, since: float) -> bool:
        """Never while its last alert is later than `since`."""
        return (self.time or since) <= since and len(self.waiting) >= max(growth * self.posts, _LEAST_GROWTH)

    def wait(self, serial: int) -> None:
        self.waiting.append(serial)
        del self.waiting[:-_MOST_WAITING]

    def note_story(self, story: int, time: float) -> None:
        self.stories.pop(story, None)
        self.stories = dict([*self.stories.items(), (story, time)][-_MOST_STORIES:])


class Watches:
    def __init__(self, window: Window, queries: Sequence[str], stored: Mapping[str, Watch]) -> None:
        self._window, self.by_query = window, {query: stored.get(query) or Watch() for query in queries}
        if queries:
            from streamclust.text.matcher import Matcher  # its parser is slow to import

            self._matcher = Matcher({query: query for query in queries}, window.analyzer.tokenizer)

    def matches(self, start: int, stop: int) -> list[tuple[int, str]]:
        """Each of these rows with each query that it matches, the last first."""
        if not self.by_query:
            return []
        window = self._window
        messages = [window.messages[row] for row in range(start, stop)]
        found = self._matcher.match(messages, window.tones(slice(start, stop)))
        return sorted([(start + at, query) for query, places in found.items() for at in places], reverse=True)
