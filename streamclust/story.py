"""What the engine reports about stories, and what an analyst may ask of it. Times are Unix seconds."""

from typing import Literal

import msgspec

from streamclust.message import Message


class Story(msgspec.Struct, kw_only=True):
    """A row of the front page.

    Attributes:
        size: Messages, copies included.
        texts: Distinct texts; reposts and near-copies count as one.
        authors: Distinct authors, 0 where the source names none.
        macro: The id of the leading story of its macro-cluster; its own id if it stands alone.
        activity: Messages in equal steps of the page's time span, oldest first.
        hidden: Why it is kept off the front page, if it is.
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


class FrontPage(msgspec.Struct, kw_only=True):
    """A subscription's stories, best first. `matched` counts its distinct messages so far."""

    subscription: str
    updated: float
    matched: int
    stories: list[Story]


class Event(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A change to a story that has been on the front page.

    Attributes:
        ts: The stream's own time, which is in the past during a backfill.
        other: The survivor that a story was `merged` into, or the part `split` from it.
    """

    type: Literal["published", "renamed", "merged", "split", "spiked", "expired"]
    story: int
    headline: str
    size: int
    ts: float | None
    other: int | None = None


class Copies(msgspec.Struct):
    """The earliest of some messages that share a text, and how many they are."""

    message: Message
    count: int


class Mute(msgspec.Struct, tag="mute"):
    """Keep a story off the front page, or let it back."""

    story: int
    muted: bool = True


class Merge(msgspec.Struct, tag="merge"):
    """Join two stories for good: upkeep will not part them again."""

    story: int
    into: int


class Pin(msgspec.Struct, tag="pin"):
    """Fix a story's headline. `None` hands the choice back to the engine."""

    story: int
    headline: str | None


Edit = Mute | Merge | Pin
