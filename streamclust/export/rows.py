"""What the tables of stories and of messages hold."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from streamclust.domain.message import Message, Tone
from streamclust.domain.story import FrontPage
from streamclust.files.spool import Spool
from streamclust.formats.exported import (
    CATEGORY_COLUMN,
    LABEL_COLUMN,
    MESSAGE_COLUMNS,
    OVERFLOW_COLUMN,
    column_name,
)

Cell = str | int | float | datetime | None  # a float is a share, from 0 to 1

MAX_EXTRA_COLUMNS = 1000  # of one table; a worksheet has room for 16,384

_EPOCH = datetime(1970, 1, 1)
_WIDTHS = {
    "id": 20, "date (UTC)": 19, "author": 18, "text": 90, "url": 30, "story": 9, "macro": 9,
    "story_headline": 60, "guessed_tone": 15, "category": 24,
}  # fmt: skip
_USUAL_WIDTH = 14


class MessageRow(NamedTuple):
    message: Message
    story: int | None = None
    macro: int | None = None
    headline: str | None = None
    tone: Tone | None = None  # the one that counts
    is_guess: bool = False  # that is the tone model's
    category: str | None = None

    @property
    def guessed_tone(self) -> Tone | None:
        return self.tone if self.is_guess else None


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
        "first_text": 60, "first_author": 18, "first_url": 30, "languages": 12,
        "positive": 10, "neutral": 10, "negative": 10, "reach": 12,
    }  # fmt: skip
    # These are there only if they say something.
    others: dict[str, list[int]] = {}
    if any(story.tone.unknown for story in page.stories):
        others["unknown_tone"] = [story.tone.unknown for story in page.stories]
    if any(story.whole_size != story.size for story in page.stories):
        others["whole_size"] = [story.whole_size for story in page.stories]
    widths |= dict.fromkeys(others, _USUAL_WIDTH)
    codes = list(dict.fromkeys(code for story in page.stories for code in story.languages))
    # With one language, its column would only repeat `headline`.
    codes = codes if len(codes) > 1 else []
    widths |= {f"headline_{code}": 60 for code in codes}
    rows = (
        (
            *(story.id, story.headline, story.size, story.texts, story.authors, ", ".join(story.keywords)),
            *(moment(story.first_seen), moment(story.last_seen), story.macro, story.macro_headline),
            *(story.first_message.text, story.first_message.author, story.first_message.url),
            *(", ".join(story.languages), story.tone.positive, story.tone.neutral, story.tone.negative),
            *(story.reach, *(column[at] for column in others.values()), *map(story.headlines.get, codes)),
        )
        for at, story in enumerate(page.stories)
    )
    return Table("Stories", widths, rows)


def message_table(rows: Iterable[MessageRow]) -> Table:
    """The header depends on every row, so the rows wait on disk until the last has been seen."""
    others = _OtherColumns()
    spool = Spool(MessageRow)
    extents = spool.write(map(others.note, rows))
    widths = {name: _WIDTHS.get(name, _USUAL_WIDTH) for name in (*MESSAGE_COLUMNS, *others.names())}

    def cells(row: MessageRow) -> tuple[Cell, ...]:
        m = row.message
        # An id goes as text, since a spreadsheet keeps only 15 digits of a number.
        own = (None if m.id is None else str(m.id), moment(m.ts), m.author, m.text, m.source, m.url, m.geo)
        found = (row.story, row.macro, row.headline, row.tone or m.tone, m.reach, row.guessed_tone)
        return (*own, *found, *others.cells(row))

    return Table("Messages", widths, map(cells, spool.read(extents)))


class _OtherColumns:
    """The columns that a table has only if one of its messages needs them."""

    def __init__(self) -> None:
        self._keys: dict[str, None] = {}  # in the order of their first use
        self._has_categories = self._has_labels = self._overflows = False

    def note(self, row: MessageRow) -> MessageRow:
        self._has_categories |= row.category is not None
        self._has_labels |= row.message.label is not None
        for key in row.message.extra or ():
            if len(self._keys) < MAX_EXTRA_COLUMNS:
                self._keys[key] = None
            elif key not in self._keys:
                self._overflows = True
        return row

    def names(self) -> Iterator[str]:
        own = [CATEGORY_COLUMN] if self._has_categories else []
        yield from own
        if self._has_labels:
            yield LABEL_COLUMN
        yield from (column_name(key, own) for key in self._keys)
        if self._overflows:
            yield OVERFLOW_COLUMN

    def cells(self, row: MessageRow) -> Iterator[Cell]:
        message, extra = row.message, row.message.extra or {}
        if self._has_categories:
            yield row.category
        if self._has_labels:
            yield None if message.label is None else str(message.label)
        yield from map(extra.get, self._keys)
        if self._overflows:
            rest = {key: text for key, text in extra.items() if key not in self._keys}
            yield msgspec.json.encode(rest).decode() if rest else None
