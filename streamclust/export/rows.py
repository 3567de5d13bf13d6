"""What the tables of stories and of messages hold."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from streamclust.message import Message
from streamclust.story import FrontPage

Cell = str | int | datetime | None

_EPOCH = datetime(1970, 1, 1)


class MessageRow(NamedTuple):
    message: Message
    story: int | None = None
    macro: int | None = None
    headline: str | None = None


class Table(NamedTuple):
    name: str
    widths: dict[str, int]  # of each column, in letters
    rows: Iterable[tuple[Cell, ...]]


def moment(ts: float | None) -> datetime | None:
    """In UTC, to the second."""
    return None if ts is None else _EPOCH + timedelta(0, int(ts))


def story_table(page: FrontPage) -> Table:
    widths = {
        "id": 8, "headline": 80, "size": 8, "texts": 8, "authors": 10, "keywords": 40,
        "first_seen (UTC)": 19, "last_seen (UTC)": 19, "macro": 9, "macro_headline": 50,
        "first_text": 60, "first_author": 18, "first_url": 30,
    }  # fmt: skip
    rows = (
        (
            *(story.id, story.headline, story.size, story.texts, story.authors, ", ".join(story.keywords)),
            *(moment(story.first_seen), moment(story.last_seen), story.macro, story.macro_headline),
            *(story.first_message.text, story.first_message.author, story.first_message.url),
        )
        for story in page.stories
    )
    return Table("Stories", widths, rows)


def message_table(rows: Iterable[MessageRow]) -> Table:
    """The columns have the names that `cluster` and `feed` look for."""
    widths = {
        "id": 20, "date (UTC)": 19, "author": 18, "text": 90, "source": 14, "url": 30, "geo": 14,
        "story": 9, "macro": 9, "story_headline": 60,
    }  # fmt: skip
    # An id goes as text, since a spreadsheet keeps only 15 digits of a number.
    cells = (
        (None if m.id is None else str(m.id), moment(m.ts), m.author, m.text, m.source, m.url, m.geo, *place)
        for m, *place in rows
    )
    return Table("Messages", widths, cells)
