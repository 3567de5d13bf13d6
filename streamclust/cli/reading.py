"""The options, progress and notes of every command that reads a file of messages."""

import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from streamclust.cli.progress import progress
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.config import Settings
    from streamclust.files.message_file import MessageFile
    from streamclust.message import Message

File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        allow_dash=True,
        help="JSON Lines, JSON, CSV, TSV, xlsx or plain text, also gzipped; - is standard input.",
    ),
]
Field = Annotated[
    list[str] | None,
    Option(
        "--field",
        metavar="FIELD=NAME",
        help="The column or JSON path of text, id, ts, author, tone, reach and so on; repeatable.",
    ),
]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="Such as cp1251 or koi8-r.")]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, Option("--date-order", help="Whether 01/02/2024 has the day first.")
]
Timezone = Annotated[
    str | None,
    Option("--timezone", metavar="ZONE", help="Of dates that name none: Europe/Moscow, +03:00. Default UTC."),
]


def open_file(
    file: Path | str,
    settings: "Settings",
    field: list[str] | None = None,
    encoding: str | None = None,
    date_order: DateOrder = None,
    timezone: str | None = None,
    *,
    lasting_ids: bool = False,
) -> "MessageFile":
    from streamclust.files.message_file import MessageFile

    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UserError(f"unknown encoding {encoding!r}; try utf-8, cp1251 or utf-16") from None
    fields = settings.fields | dict(pair.partition("=")[::2] for pair in field or ())
    zone = _zone(timezone) if timezone else UTC
    return MessageFile(
        file, fields, encoding=encoding, date_order=date_order, zone=zone, lasting_ids=lasting_ids
    )


def read_file(
    opened: "MessageFile",
    description: str = "Reading",
    on_read: Callable[[list["Message"]], None] | None = None,
) -> Iterator[list["Message"]]:
    """A file's messages, oldest first. `on_read` sees them in the file's own order."""
    from streamclust.files.ordering import oldest_first

    with progress(description, opened.expected) as advance:

        def watched() -> Iterator[list["Message"]]:
            for batch in opened.batches():
                if on_read:
                    on_read(batch)
                advance(0)
                yield batch

        for batch in oldest_first(watched(), opened.remarks):
            yield batch
            advance(len(batch))
    print_notes(opened)


def print_notes(file: "MessageFile") -> None:
    for note in file.remarks.notes():
        print(f"{file.name}: {note}", file=sys.stderr)


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return datetime.strptime(name, "%z").tzinfo or UTC if name[0] in "+-" else ZoneInfo(name)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise UserError(f"unknown time zone {name!r}; write one like Europe/Moscow or +03:00") from None
