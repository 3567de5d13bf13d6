"""What the API answers with, beyond the types of `story` and `store.reader`. Times are Unix seconds."""

import msgspec

from streamclust.domain.category import Categories
from streamclust.domain.message import TONES
from streamclust.domain.story import Copies, Event, FrontPage, Incomplete, Story


class Span(msgspec.Struct):
    """The times of the oldest and the newest message kept, and of the oldest that history still counts."""

    first: float
    last: float
    counted_since: float


class ToneSeries(msgspec.Struct):
    """Messages in each step, by tone. The `unknown` ones expired before tones were counted."""

    positive: list[int]
    neutral: list[int]
    negative: list[int]
    unknown: list[int]

    @classmethod
    def of(cls, rows: list[list[int]]) -> "ToneSeries":
        return cls(**dict(zip((*TONES, "unknown"), rows, strict=True)))


class Series(msgspec.Struct):
    """One story's messages in each step."""

    id: int
    counts: list[int]
    tones: ToneSeries


class Volume(msgspec.Struct):
    """Messages in equal steps from `since` to `until`. `others` are those of no story asked for.

    `tones` splits them all. The `uncharted` ones are selected but in no step: they have no time, lie outside
    the chart, or are older than history.
    """

    since: float
    until: float
    stories: list[Series]
    others: list[int]
    incomplete: Incomplete | None
    tones: ToneSeries
    uncharted: int


class NameCount(msgspec.Struct):
    """How many of a story's messages came from a source or an author."""

    name: str
    count: int


class Detail(msgspec.Struct):
    """A story with its top sources and authors, and its merges and splits.

    `undoable` are the stories that analysts have merged into it, the latest last. `strays` counts its kept
    messages from before `first_seen`, which only share some words with it.
    """

    story: Story
    sources: list[NameCount]
    authors: list[NameCount]
    lineage: list[Event]
    undoable: list[int]
    strays: int


class Panel(msgspec.Struct):
    """An open story, with its selected messages over time."""

    detail: Detail
    timeline: Volume


class Overview(msgspec.Struct):
    """A list, its chart and an open story, counted from one commit. Without that story, `panel` is null."""

    page: FrontPage
    volume: Volume
    panel: Panel | None


class MessagePage(msgspec.Struct):
    """Some of a story's messages. `total` counts the entries of all pages; `expired` ones are gone."""

    total: int
    messages: list[Copies]
    expired: int


class Accepted(msgspec.Struct):
    """An edit is stored. If it is not `applied` yet, it waits for a worker."""

    applied: bool


class Session(msgspec.Struct):
    """Nobody is `signed_in` on a server without a token."""

    signed_in: bool


class Proposal(msgspec.Struct):
    """Categories that nobody has accepted yet, the most marked first."""

    categories: Categories
