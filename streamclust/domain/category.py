"""Categories, which count what recurs with no event behind it, and the comparison of subscriptions."""

import msgspec

from streamclust.domain.story import ToneSplit
from streamclust.errors import UserError

OTHER = "other"  # the category of a message that fits none
AUTO = "auto"  # in place of definitions, asks for a proposal
MOST_COMPARED = 12  # subscriptions


class Category(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An analyst's name for a kind of message, with a few example words or a query."""

    name: str
    examples: str


Categories = tuple[Category, ...]


def names_of(categories: Categories) -> list[str]:
    """With "other" last, so that a category's number leads to its name."""
    return [*(category.name for category in categories), OTHER]


def number_of(name: str, categories: Categories) -> int:
    names = [known.casefold() for known in names_of(categories)]
    if name.casefold() not in names:
        text = f"there is no category {name!r}; `streamclust categories list` prints them"
        raise UserError(text, code="unknown_category", name=name)
    return names.index(name.casefold())


class CategoryCount(msgspec.Struct, kw_only=True):
    """The messages of one category in a period.

    Attributes:
        examples: Its words or its query. Empty for "other".
        share: Of the period's kept messages, from 0 to 1.
        daily: Its messages on each of the period's days.
        earlier_count: Its kept messages in the period before.
        change: Its share, less its share in the period before. None if either period has no messages.
    """

    name: str
    examples: str
    count: int
    share: float
    tone: ToneSplit
    daily: list[int]
    earlier_count: int
    change: float | None


class Breakdown(msgspec.Struct, kw_only=True):
    """A period's messages by category, tone and day. Both its ends are included.

    Attributes:
        days: ISO dates in the reader's time zone. The first and the last may be only partly in the period.
        total: The kept messages. The categories' counts add up to it.
        expired: Messages that are only counted. They have no text any more, and so no category.
        tone: Of the kept and the expired ones together, and so is `daily`.
        undated: Those that no day has: they have no time, or one far from all others, or history lost it.
        earlier_total: The kept messages of the equally long period before.
        earlier_is_whole: False if that period began before the stream did, or if it or this one lacks some
            of its messages. Shares can then be compared, but counts cannot.
        categories: In the analyst's order, with "other" last. Empty if none are defined.
    """

    since: float | None
    until: float | None
    days: list[str]
    total: int
    expired: int
    tone: ToneSplit
    daily: list[ToneSplit]
    undated: int
    earlier_total: int
    earlier_is_whole: bool
    categories: list[CategoryCount]

    @property
    def has_changes(self) -> bool:
        return any(one.change is not None for one in self.categories)


class Voice(msgspec.Struct, kw_only=True):
    """One subscription beside others. A message that two of them match counts for both.

    Attributes:
        count: Its messages, the expired ones included.
        share: Its share of voice: its part of the sum of all the counts, from 0 to 1.
        starts_on: The day of its oldest count, if the period begins on an earlier one. Its share is then too
            low, unless nobody wrote of it before.
        left_out: Its messages that have no time, if the period has a start or an end. No count has them.
        categories_of: The subscription whose categories it was counted under, if it has none of its own.
    """

    name: str
    count: int
    share: float
    daily: list[int]
    daily_share: list[float]
    breakdown: Breakdown
    starts_on: str | None = None
    left_out: int = 0
    categories_of: str | None = None


class Comparison(msgspec.Struct, kw_only=True):
    """Several subscriptions over the same period and the same days."""

    since: float | None
    until: float | None
    days: list[str]
    subscriptions: list[Voice]
