"""Watch queries. One matching post alerts, and those that follow it soon, or in its story, wait."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.engine.alerts.log import GROWTH, RECENT, SETTLING, AlertLog
from streamclust.engine.alerts.recent import Posts, Recent, recent_of
from streamclust.engine.alerts.voices import worth_hearing
from streamclust.engine.clustering.clusterer import Clusterer
from streamclust.engine.facts.facts import Facts

_QUIET = HOUR  # after an alert
_GRACE = 60  # seconds more that a held alert waits for a post, since the source may be a little slow
_LEAST_GROWTH = 10  # posts that break the quiet
_MOST_WAITING, _MOST_STORIES = 1000, 32


class Watch(msgspec.Struct):
    """
    Attributes:
        alert: The number of its last alert, which had this many `posts` at this `time`.
        waiting: The serial numbers of the posts that have matched since.
        stories: Those that it has alerted on or found to be junk, each with the time of that.
        is_holding: A post of a new story waits for the quiet hour to end.
        due: When that ends by the time of `release_held`, in case no post comes to tell.
    """

    alert: int | None = None
    posts: int = 0
    time: float | None = None
    waiting: list[int] = []
    stories: dict[int, float] = {}
    is_holding: bool = False
    due: float | None = None

    @property
    def quiet_until(self) -> float:
        """0 among posts that have no time."""
        return self.time + _QUIET if self.time else 0.0

    def is_quiet(self, time: float) -> bool:
        return self.time is not None and abs(time - self.time) < _QUIET

    def is_new(self, story: int, time: float) -> bool:
        return story not in self.stories or abs(time - self.stories[story]) >= DAY

    def has_grown(self, time: float) -> bool:
        has_settled = not self.time or self.time <= time - SETTLING
        return has_settled and len(self.waiting) >= max(GROWTH * self.posts, _LEAST_GROWTH)

    def wait(self, serial: int) -> None:
        self.waiting.append(serial)
        del self.waiting[:-_MOST_WAITING]

    def note_story(self, story: int, time: float) -> None:
        self.stories.pop(story, None)
        self.stories = dict([*self.stories.items(), (story, time)][-_MOST_STORIES:])


class Watches:
    def __init__(
        self,
        facts: Facts,
        clusterer: Clusterer,
        log: AlertLog,
        queries: Sequence[str],
        stored: Mapping[str, Watch],
    ) -> None:
        self._facts, self._window, self._clusterer, self._log = facts, facts.window, clusterer, log
        self.by_query = {query: stored.get(query) or Watch() for query in queries}
        if queries:
            from streamclust.text.matcher import Matcher  # its parser is slow to import

            self._matcher = Matcher({query: query for query in queries}, self._window.analyzer.tokenizer)

    def matches(self, start: int, stop: int) -> list[tuple[int, str]]:
        """Each of these rows with each query that it matches, the last first."""
        if not self.by_query:
            return []
        window = self._window
        messages = [window.messages[row] for row in range(start, stop)]
        found = self._matcher.match(messages, window.tones(slice(start, stop)))
        return sorted([(start + at, query) for query, places in found.items() for at in places], reverse=True)

    def look(self, matches: list[tuple[int, str]], start: int, stop: int, nows: NDArray[np.float64]) -> None:
        """At these rows, whose `matches` it takes off the list. `nows` is the stream's time at each."""
        passed = start
        while matches and matches[-1][0] < stop:
            at, query = matches.pop()
            self._end_quiet_hours(passed, at)
            self._judge_match(at, query, nows.item(at - start))
            passed = at
        self._end_quiet_hours(passed, stop)

    def release_held(self, now: float) -> bool:
        """`now` need not be stream time: a hold gets what its quiet hour had left at the last post."""
        at, has_ended = self._clusterer.count - 1, False
        for query, watch in self.by_query.items():
            if watch.is_holding and at >= 0:
                left = np.fmin(watch.quiet_until - self._window.rows.all["time"][at], _QUIET)
                watch.due = watch.due or now + max(float(left), 0) + _GRACE
                if now >= watch.due:
                    self._end_quiet_hour(at, query)
                    has_ended = True
        return has_ended

    def _judge_match(self, at: int, query: str, now: float) -> None:
        rows, watch, story = self._window.rows.all, self.by_query[query], self._clusterer.story_id(at)
        time = rows["time"].item(at) if rows["time"].item(at) > 0 else now
        if time < now - DAY:
            return
        watch.wait(rows["serial"].item(at))
        is_new, is_quiet = watch.is_new(story, time), watch.is_quiet(time)
        watch.is_holding |= is_new and is_quiet
        if not ((is_new and not is_quiet) or watch.has_grown(time)):
            return
        heard = self._heard(watch, at, time)
        if is_new and not is_quiet and at in heard:
            posts = self._of_new_stories(watch, at, heard, time)
            self._announce(at, query, posts, time, self._clusterer.slot(story))
        elif watch.has_grown(time):
            self._announce(at, query, heard, time, follows=watch.alert)
        elif at not in heard:
            watch.note_story(story, time)

    def _end_quiet_hours(self, start: int, stop: int) -> None:
        """Any post tells that an hour has passed, so a held match does not wait for another match."""
        ends = []
        for query, watch in self.by_query.items():
            if watch.is_holding:
                end = watch.quiet_until or _QUIET
                later = np.flatnonzero(self._window.rows.all["time"][start:stop] >= end)
                ends += [(start + int(at), query) for at in later[:1]]
        for at, query in sorted(ends):
            self._end_quiet_hour(at, query)

    def _end_quiet_hour(self, at: int, query: str) -> None:
        watch = self.by_query[query]
        watch.is_holding, watch.due, end = False, None, watch.quiet_until
        if len(held := self._of_new_stories(watch, at, self._heard(watch, at, end), end)):
            self._announce(at, query, held, end)

    def _heard(self, watch: Watch, at: int, time: float) -> Posts:
        """Its waiting posts of the last day that are worth hearing. The others cease to wait."""
        serials = self._window.rows.all["serial"]
        latest = serials.item(at)  # it is before the waiting posts if the newest rows have been erased
        recent = self._recent(at, RECENT + latest - min([latest, *watch.waiting]))
        posts = recent.kept()
        is_waiting = np.isin(serials[posts], watch.waiting) & ~(recent.rows["time"][posts] < time - DAY)
        heard = worth_hearing(self._facts, posts[is_waiting], recent)
        watch.waiting = serials[heard].tolist()
        return heard

    def _of_new_stories(self, watch: Watch, at: int, posts: Posts, time: float) -> Posts:
        return posts[[watch.is_new(story, time) for story in self._recent(at).story_ids(posts).tolist()]]

    def _recent(self, at: int, count: int = RECENT) -> Recent:
        return recent_of(self._clusterer, at, count)

    def _announce(
        self,
        at: int,
        query: str,
        posts: Posts,
        time: float,
        slot: int | None = None,
        follows: int | None = None,
    ) -> None:
        watch = self.by_query[query]
        alert = self._log.announce(self._recent(at), "watch", posts, time, slot, query)
        alert.follows = follows or alert.follows
        watch.note_story(alert.story, time)
        watch.alert, watch.posts, watch.time = alert.number, alert.posts, time
        watch.waiting, watch.is_holding, watch.due = [], False, None
