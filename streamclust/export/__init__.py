"""Stories or messages as CSV, xlsx, JSON, JSON Lines or an HTML report."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from streamclust.domain.category import names_of
from streamclust.domain.message import TONES
from streamclust.domain.story import Copies, FrontPage, Order, Story
from streamclust.export import report, sheets
from streamclust.export.rows import MessageRow, message_table, story_table
from streamclust.export.words import ReportWords
from streamclust.formats.exported import CATEGORY_COLUMN, GUESS_COLUMN

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from streamclust.engine import SelectedStories, StoryView

__all__ = [
    "MEDIA_TYPES",
    "MessageRow",
    "ReportWords",
    "message_rows",
    "page_of",
    "quotes_of",
    "saved_page",
    "write_messages",
    "write_stories",
]

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "html": "text/html; charset=utf-8",
}
Pace = Callable[[Iterable[Any]], Iterable[Any]]
_AT_ONCE = 500  # messages
_SHEETS = {"csv": sheets.write_csv, "xlsx": sheets.write_xlsx}


def write_stories(
    out: BinaryIO,
    format: str,
    page: FrontPage,
    copies: Callable[[int], Sequence[Copies]] | None = None,
    words: ReportWords | None = None,
) -> None:
    """With `copies`, which gives a story's distinct messages, the HTML report quotes some of them.

    `words` has that report's language and time zone, which are otherwise English and UTC.
    """
    if format == "json":
        out.write(msgspec.json.encode(page) + b"\n")
    elif format == "jsonl":
        write_lines(out, page.stories)
    elif format == "html":
        out.writelines(part.encode() for part in report.of_stories(page, copies, words or ReportWords()))
    else:
        _SHEETS[format](out, story_table(page), page.incomplete)


def write_messages(
    out: BinaryIO,
    format: str,
    page: FrontPage,
    rows: Iterable[MessageRow],
    pace: Pace = iter,
    words: ReportWords | None = None,
) -> None:
    """`pace` is put around each pass over the rows, for whoever wants to pause or stop it."""
    rows = pace(rows)
    if format == "json":
        out.write(b"[")
        for number, row in enumerate(rows):
            out.write((b",\n" if number else b"\n") + msgspec.json.encode(_record(row)))
        out.write(b"\n]\n")
    elif format == "jsonl":
        write_lines(out, map(_record, rows))
    elif format == "html":
        out.writelines(part.encode() for part in report.of_messages(page, rows, words or ReportWords()))
    else:
        table = message_table(rows)
        _SHEETS[format](out, table._replace(rows=pace(table.rows)), page.incomplete)


def write_lines(out: BinaryIO, records: Iterable[Any]) -> None:
    encoder, rest = msgspec.json.Encoder(), iter(records)
    while batch := list(islice(rest, 1024)):
        out.write(encoder.encode_lines(batch))


def page_of(posts: "SelectedStories", name: str, stories: list[Story], order: Order = "best") -> FrontPage:
    """These stories of a selection, with its totals, and with word of any messages that are missing."""
    return FrontPage(
        subscription=name,
        updated=time.time(),
        matched=posts.view.matched,
        stories=stories,
        incomplete=posts.incomplete(),
        scope=posts.selection,
        totals=posts.totals(order),
    )


def saved_page(
    posts: "SelectedStories", name: str, stories: Iterable[Story], order: Order = "best"
) -> FrontPage:
    """The same for a file, in which a story's dates and first message are those of its selected posts."""
    return page_of(posts, name, list(map(posts.with_selected_ends, stories)), order)


def quotes_of(posts: "SelectedStories") -> Callable[[int], list[Copies]]:
    """What gives the most copied texts among a story's selected messages."""
    return lambda story: posts.post_list(story, "copies").entries(report.QUOTES)


def message_rows(
    view: "StoryView", positions: "NDArray[np.int64]", headlines: Mapping[int, str] | None = None
) -> Iterator[MessageRow]:
    """These messages of a view, each with its story and tone. Without `headlines`, it draws them all."""
    names = names_of(view.facts.categories) if view.facts.categories else None
    known: dict[Any, str] = dict(headlines or {})
    for start in range(0, len(positions), _AT_ONCE):
        some = positions[start : start + _AT_ONCE]
        stories, macros = (
            [None if id < 0 else id for id in ids[some].tolist()] for ids in (view.story_ids, view.macro_ids)
        )
        if headlines is None:
            new = [story for story in set(stories) if story is not None and story not in known]
            known |= zip(new, view.headlines(new), strict=True)
        tones = map(TONES.__getitem__, view.tones[some].tolist())
        guesses = map("model".__eq__, view.tones_by(some))
        categories = map(names.__getitem__, view.category_numbers[some].tolist()) if names else repeat(None)
        columns = (stories, macros, map(known.get, stories), tones, guesses, categories)
        yield from map(MessageRow, view.members(some), *columns)


def _record(row: MessageRow) -> dict[str, Any]:
    record = msgspec.to_builtins(row.message) | {
        "story": row.story,
        "macro": row.macro,
        "story_headline": row.headline,
    }
    if row.tone:
        record |= {"tone": row.tone, GUESS_COLUMN: row.guessed_tone}
    if row.category:
        record[CATEGORY_COLUMN] = row.category
    return record
