"""What a brief says, as data in no language. Times are Unix seconds, and a period includes both its ends."""

import math
from typing import Literal, NamedTuple

import msgspec

from streamclust.domain.schedule import Bookmark
from streamclust.domain.story import ToneSplit

Format = Literal["html", "md", "xlsx", "json"]
Trend = Literal["new", "grown", "steady", "faded"]
ListName = Literal["negative", "largest", "late"] | Trend

FEWEST_POSTS = 3  # a story with fewer is not listed


class Period(NamedTuple):
    since: float
    until: float

    @classmethod
    def after(cls, bookmark: Bookmark, until: float) -> "Period":
        return cls(math.nextafter(bookmark.until, math.inf), until)

    @property
    def length(self) -> float:
        return self.until - self.since

    def before(self, start: float) -> "Period":
        """From `start` until just before this period."""
        return Period(start, math.nextafter(self.since, -math.inf))


class Post(msgspec.Struct, frozen=True):
    text: str
    author: str | None
    ts: float | None
    url: str | None
    reach: int | None


class Counts(msgspec.Struct, kw_only=True):
    """A period's posts. The `expired` among them are only counted, so `authors` leaves them out."""

    posts: int
    expired: int
    tone: ToneSplit
    authors: int
    reach: int | None

    @property
    def judged(self) -> int:
        """The number of posts whose tone is known."""
        return self.posts - self.tone.unknown

    def share(self, tone: str) -> float | None:
        return getattr(self.tone, tone) / self.judged if self.judged else None


class Spreader(msgspec.Struct):
    """An author, with the largest reach among these posts of theirs, or 0."""

    author: str
    posts: int
    reach: int


class BriefStory(msgspec.Struct, kw_only=True):
    """A story with its counts in the period.

    Attributes:
        headline: For a negative story, that of its negative posts if its own is a positive post's.
        trend: None if the period before cannot be compared.
        earlier: Its posts in the period before.
        first: Its first post, which may be older than the period.
        quote: Its most copied negative post of the period, if it is listed as negative.
    """

    id: int
    headline: str
    trend: Trend | None = None
    totals: Counts
    earlier: int = 0
    first: Post
    spreaders: list[Spreader]
    quote: Post | None = None


class StoryList(msgspec.Struct):
    """The first few stories of a kind, and how many there are."""

    name: ListName
    stories: list[BriefStory]
    total: int


class CategoryChange(msgspec.Struct, kw_only=True):
    """`has_moved` if its share changed by more than chance would explain."""

    name: str
    posts: int
    negative: int
    share: float
    earlier: int
    earlier_share: float | None
    has_moved: bool


class Coverage(msgspec.Struct, kw_only=True):
    """How much was said of one name.

    Attributes:
        earlier_period: The period that `earlier` counts.
        begins: The time of its first post, if that leaves a part of the two periods uncovered.
        lost_until: Up to this time some posts were not counted, or were counted under another query.
        silence: From its last post until now, or in a file to the period's end, if that is unusually long.
        pause: A stretch with no posts that fills much of the period before, as when its source was down.
        undated: Its posts that have no time, and so are in no period.
        ahead: Its posts after the period that lie so far ahead of the rest that stream time ignores them.
        is_behind: Its worker was absent or catching up, so the newest posts may be missing.
        top: Its largest story of the period.
    """

    name: str
    totals: Counts
    earlier: Counts
    earlier_period: Period
    begins: float | None
    lost_until: float | None
    silence: Period | None
    pause: Period | None
    undated: int = 0
    ahead: int = 0
    is_behind: bool = False
    top: BriefStory | None

    @property
    def is_comparable(self) -> bool:
        return self.begins is None and self.lost_until is None


class Brief(msgspec.Struct, kw_only=True):
    """All the counts of one brief.

    Attributes:
        removed: Competitors that a schedule names, but that are no longer subscriptions.
        volume: Posts in equal steps of the period, and `negative_volume` the negative ones among them.
        hidden: Posts of the period that are spam, chatter or muted. The counts have them, and lists do not.
        late: Posts dated before the period that came, or were edited, after the last brief.
        loudest: The period's negative post with the widest reach.
        serial: The serial of the first message that this brief has not seen.
    """

    since: float
    until: float
    subject: Coverage
    competitors: list[Coverage] = []
    removed: list[str] = []
    volume: list[int]
    negative_volume: list[int]
    lists: list[StoryList]
    categories: list[CategoryChange]
    hidden: int
    late: Counts | None
    loudest: Post | None
    serial: int

    @property
    def period(self) -> Period:
        return Period(self.since, self.until)

    def share_of_voice(self, coverage: Coverage) -> float | None:
        whole = sum(one.totals.posts for one in [self.subject, *self.competitors])
        return coverage.totals.posts / whole if whole else None
