"""The options, progress and notes of every command that reads a file of messages."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from streamclust.cli.progress import progress

if TYPE_CHECKING:
    from streamclust.config import Settings
    from streamclust.domain.message import Message
    from streamclust.files.message_file import MessageFile, MessageFiles

_FORMATS = "JSON, CSV, xlsx, Parquet, a feed, an archive or plain text, also compressed; - is standard input."

File = Annotated[Path, Argument(metavar="FILE", allow_dash=True, help=_FORMATS)]
Files = Annotated[list[Path], Argument(metavar="FILE...", allow_dash=True, help=_FORMATS)]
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
    from streamclust.files import message_file

    return message_file.open_file(
        file, settings.fields, field, encoding, date_order, timezone, lasting_ids=lasting_ids
    )


def open_files(
    paths: list[Path], settings: "Settings", *options: Any, lasting_ids: bool = False
) -> "MessageFile | MessageFiles":
    """Open one file or several, with the `options` of `open_file`.

    Row numbers repeat between files, so the rows of several files get ids from their content.
    """
    from streamclust.files.message_file import MessageFiles

    paths = list(dict.fromkeys(paths))
    files = [open_file(path, settings, *options, lasting_ids=lasting_ids or len(paths) > 1) for path in paths]
    return MessageFiles(files) if len(files) > 1 else files[0]


def read_file(
    opened: "MessageFile | MessageFiles",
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


def print_notes(file: "MessageFile | MessageFiles") -> None:
    for line in file.report():
        print(line, file=sys.stderr)
