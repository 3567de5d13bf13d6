"""What the engine reports about stories. Times are Unix seconds."""

import time
from typing import Literal

import msgspec

from streamclust.domain.message import Message, Tone

Order = Literal["best", "recent", "size", "reach", "negative"]
PostOrder = Literal["oldest", "newest", "copies", "reach"]
ToneBy = Literal["model", "source", "analyst"]


class Selection(msgspec.Struct, frozen=True):
    """Which posts to look at. A list, a chart, a panel and an export with the same selection agree.

    Attributes:
        since: Both ends of the range are in it. A post with no time is in no range.
        hidden: True takes only the posts of muted stories, spam and chatter, and False leaves those out.
    """

    since: float | None = None
    until: float | None = None
    query: str = ""
    tone: Tone | None = None
    hidden: bool | None = None
    story: int | None = None
    category: str | None = None

    @property
    def has_range(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def counts_expired(self) -> bool:
        """Whether expired posts can be counted. History has no texts to match a query or a category with."""
        return not (self.query or self.category)

    def for_a_list(self) -> "Selection":
        """The selection for a list of stories, which shows hidden ones only on request or in a search."""
        is_open = self.hidden is None and not (self.query or self.category) and self.story is None
        return msgspec.structs.replace(self, hidden=False) if is_open else self


EVERY_POST = Selection()


class ToneSplit(msgspec.Struct, frozen=True, gc=False):
    """Messages by tone. The `unknown` ones expired before tones were counted."""

    positive: int = 0
    neutral: int = 0
    negative: int = 0
    unknown: int = 0

    @property
    def total(self) -> int:
        return self.positive + self.neutral + self.negative + self.unknown

    def __str__(self) -> str:
        counts = {
            "positive": self.positive,
            "neutral": self.neutral,
            "negative": self.negative,
            "of unknown tone": self.unknown,
        }
        return ", ".join(f"{count:,} {tone}" for tone, count in counts.items() if count)


class Story(msgspec.Struct, kw_only=True):
    """A row of the front page.

    Attributes:
        languages: ISO 639-1 codes, the headline's first. Empty if none is sure, or if it has ended.
        headlines: One in each of those languages, quoted from a post in it.
        first_message: The earliest message that is really about the story. `first_seen` is its time. A few
            unrelated messages may be older.
        size: Messages, copies included. `expired` of them are only counted, and no longer kept.
        texts: Distinct texts; a text and its reposts count as one.
        authors: Distinct authors, 0 where the source names none.
        macro: The id of the leading story of its macro-cluster; its own id if it stands alone.
        activity: Messages in equal steps of the page's time span, oldest first.
        hidden: Why it is kept off the front page, if it is.
        tone: It adds up to `size`.
        reach: The sum over its messages. None if none of them has one.
        whole_size: All its messages. The other counts are of the selected ones.
    """

    id: int
    headline: str
    size: int
    keywords: list[str]
    first_seen: float | None
    last_seen: float | None
    texts: int
    authors: int
    first_message: Message
    macro: int
    macro_headline: str
    activity: list[int]
    score: float
    new: bool = False
    rising: bool = False
    pinned: bool = False
    hidden: Literal["muted", "spam", "chatter"] | None = None
    expired: int = 0
    not_spam: bool = False
    languages: list[str] = []
    headlines: dict[str, str] = {}
    tone: ToneSplit = ToneSplit()
    reach: int | None = None
    whole_size: int = 0

    def __post_init__(self) -> None:
        if not self.whole_size:  # it was stored before stories had tones
            self.whole_size = self.size
            self.tone = self.tone if self.tone.total else ToneSplit(unknown=self.size)

    @property
    def other_headlines(self) -> dict[str, str]:
        return {code: headline for code, headline in self.headlines.items() if headline != self.headline}


class Incomplete(msgspec.Struct):
    """Some messages of a view are missing, all of them from `until` or before.

    Attributes:
        expired: Those that are no longer kept. Counts and charts still have them.
        too_old: Those that came too late to be kept, in any range. No count has them.
        earlier_query: The expired ones were counted before the query was changed.
    """

    until: float
    expired: int
    too_old: int
    earlier_query: bool

    def __str__(self) -> str:
        until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.until))
        parts = {
            f"{self.expired:,} have expired and are only counted": self.expired,
            f"{self.too_old:,} came too late to be kept or counted": self.too_old,
            "some counts were made under an earlier query": self.earlier_query,
        }
        reasons = "; ".join(part for part, applies in parts.items() if applies)
        return f"Messages up to {until} are incomplete: {reasons or 'they have expired'}."


class Skipped(msgspec.Struct):
    """Messages that were not taken, by reason. Nobody knows whether a `rejected` one matched."""

    duplicates: int = 0
    too_old: int = 0
    erased: int = 0
    rejected: int = 0


class Totals(msgspec.Struct, kw_only=True):
    """A selection's posts. The `expired` ones among its `messages` are only counted, and no longer kept.

    Attributes:
        stories: The length of their whole list. None for a file.
        hidden: The further posts that were left out because their stories are hidden.
    """

    stories: int | None
    messages: int
    expired: int
    tone: ToneSplit
    reach: int | None
    hidden: int


class FrontPage(msgspec.Struct, kw_only=True):
    """A subscription's stories, best first. `matched` counts its distinct messages so far.

    Unless it is the live page, `scope` says which posts it describes, and `totals` counts those.
    """

    subscription: str
    updated: float
    matched: int
    stories: list[Story]
    incomplete: Incomplete | None = None
    scope: Selection | None = None
    totals: Totals | None = None


class Event(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A change to a story that has been on the front page.

    Attributes:
        ts: The stream's own time, which is in the past during a backfill.
        other: The survivor that a story was `merged` into, or the part `split` from it.
        alert: The number of the alert that a `spiked` event tells of.
    """

    type: Literal["published", "renamed", "merged", "split", "spiked", "expired"]
    story: int
    headline: str
    size: int
    ts: float | None
    other: int | None = None
    alert: int | None = None


class Copies(msgspec.Struct):
    """One message that stands for all with the same text, and how many those are.

    Attributes:
        number: Names that message within its subscription, for as long as it is kept.
        tone: The tone that counts for it. `tone_by` says who gave that tone.
        matches: The words of its text that a search asked for.
    """

    message: Message
    count: int
    number: int | None = None
    tone: Tone | None = None
    tone_by: ToneBy | None = None
    matches: list[str] = []


class Erased(msgspec.Struct):
    """How many posts an erasure removed from each subscription, the dead letters and the stream of `up`."""

    removed: dict[str, int]
    dead_letters: int
    stream: int = 0


class ErasurePreview(msgspec.Struct):
    """How many posts an erasure would remove from each subscription and the stream, with the newest ones."""

    removed: dict[str, int]
    stream: int
    examples: list[Message]
