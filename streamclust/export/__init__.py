"""Stories or messages as CSV, xlsx, JSON, JSON Lines or an HTML report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from streamclust.export import report, sheets
from streamclust.export.rows import MessageRow, message_table, story_table
from streamclust.story import Copies, FrontPage

if TYPE_CHECKING:
    from streamclust.engine import StoryView

__all__ = ["MEDIA_TYPES", "MessageRow", "message_rows", "write_messages", "write_stories"]

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "html": "text/html; charset=utf-8",
}
_SHEETS = {"csv": sheets.write_csv, "xlsx": sheets.write_xlsx}


def write_stories(
    out: BinaryIO, format: str, page: FrontPage, copies: Callable[[int], Sequence[Copies]] | None = None
) -> None:
    """With `copies`, which gives a story's distinct messages, the HTML report quotes some of them."""
    if format == "json":
        out.write(msgspec.json.encode(page) + b"\n")
    elif format == "jsonl":
        write_lines(out, page.stories)
    elif format == "html":
        out.writelines(part.encode() for part in report.of_stories(page, copies))
    else:
        _SHEETS[format](out, story_table(page))


def write_messages(out: BinaryIO, format: str, page: FrontPage, rows: Iterable[MessageRow]) -> None:
    if format == "json":
        out.write(b"[")
        for number, row in enumerate(rows):
            out.write((b",\n" if number else b"\n") + msgspec.json.encode(_record(row)))
        out.write(b"\n]\n")
    elif format == "jsonl":
        write_lines(out, map(_record, rows))
    elif format == "html":
        out.writelines(part.encode() for part in report.of_messages(page, rows))
    else:
        _SHEETS[format](out, message_table(rows))


def write_lines(out: BinaryIO, records: Iterable[Any]) -> None:
    encoder, rest = msgspec.json.Encoder(), iter(records)
    while batch := list(islice(rest, 1024)):
        out.write(encoder.encode_lines(batch))


def message_rows(
    view: "StoryView", story: int | None = None, *, since: float | None = None, until: float | None = None
) -> Iterator[MessageRow]:
    """All the messages that a digest holds, or those of one story, within a time range."""
    for row in _all_rows(view, story):
        ts = row.message.ts
        if ts is None or ((since is None or since <= ts) and (until is None or ts <= until)):
            yield row


def _all_rows(view: "StoryView", story: int | None) -> Iterator[MessageRow]:
    if story is not None:
        if found := view.story(story):
            for message in view.members(found.id):
                yield MessageRow(message, found.id, found.macro, found.headline)
        return
    headlines: dict[int, str | None] = {}
    places = zip(view.messages, view.story_ids.tolist(), view.macro_ids.tolist(), strict=True)
    for message, id, macro in places:
        if id not in headlines:
            found = view.story(id)
            headlines[id] = found.headline if found else None
        yield MessageRow(message, id, macro, headlines[id]) if id >= 0 else MessageRow(message)


def _record(row: MessageRow) -> dict[str, Any]:
    place = {"story": row.story, "macro": row.macro, "story_headline": row.headline}
    return msgspec.to_builtins(row.message) | place
