"""A file's messages, whatever its format."""

import textwrap
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, tzinfo
from lzma import LZMAError
from pathlib import Path
from tarfile import TarError
from typing import Any, BinaryIO
from zipfile import BadZipFile

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.files.blocks import Blocks
from streamclust.files.contents import Contents
from streamclust.files.date_resolver import DateResolver
from streamclust.files.lines import RowBatch
from streamclust.files.ordering import oldest_first
from streamclust.files.remarks import Remarks
from streamclust.files.row_ids import with_lasting_ids, with_row_numbers
from streamclust.formats.fields import check_mapping
from streamclust.formats.times import DateOrder, read_zone


def read_messages(path: Path | str, fields: Mapping[str, str] | None = None) -> Iterator[list[Message]]:
    """Stream a file's messages in batches, oldest first. `-` is standard input."""
    file = MessageFile(path, fields)
    return oldest_first(file.batches(), file.remarks)


def open_file(
    path: Path | str | BinaryIO,
    fields: Mapping[str, str],
    field_pairs: Iterable[str] | None = None,
    encoding: str | None = None,
    date_order: DateOrder | None = None,
    timezone: str | None = None,
    **options: Any,
) -> "MessageFile":
    """With the options as a user types them. `FIELD=NAME` pairs outrank `fields`."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UserError(f"unknown encoding {encoding!r}; try utf-8, cp1251 or utf-16") from None
    named = {**fields, **dict(pair.partition("=")[::2] for pair in field_pairs or ())}
    zone = read_zone(timezone)
    return MessageFile(path, named, encoding=encoding, date_order=date_order, zone=zone, **options)


class MessageFile:
    """The messages of a file in any of the formats of `contents`. It can be read once.

    Args:
        path: Or a buffered file that is open. `-` is standard input.
        fields: Message field -> column name, or dotted path in a JSON record.
        zone: Of the dates that name none.
        lasting_ids: A row without an id gets one that is fit for a topic, in place of its number. An undated
            row's comes out the same next time only for a file at a path.
        name: In place of the path, in errors and for its ending.
        max_bytes: It is refused once more than this has been unpacked.
    """

    def __init__(
        self,
        path: Path | str | BinaryIO,
        fields: Mapping[str, str] | None = None,
        *,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        zone: tzinfo = UTC,
        lasting_ids: bool = False,
        name: str | None = None,
        max_bytes: int | None = None,
    ) -> None:
        check_mapping(fields or {})
        self._path = path = Path(path) if isinstance(path, str) else path
        self.name = name or ("standard input" if str(path) == "-" else str(path))
        self.remarks = Remarks()
        self.count = 0
        self.source = Blocks(path, max_bytes)
        self._lasting_ids = lasting_ids
        self._dates = DateResolver(self.remarks, date_order, zone)
        self._contents = Contents(self.source, fields or {}, encoding, self._dates.stamp, self.remarks)
        self._latest: RowBatch = []
        self._rows_before = 0

    @property
    def may_not_end(self) -> bool:
        return self.source.share_read is None

    @property
    def paused(self) -> bool:
        return self.source.paused

    def batches(self) -> Iterator[list[Message]]:
        """The messages in the file's own order, as soon as they have been read."""
        try:
            path, rows = self._path, self._rows()
            is_file = isinstance(path, Path) and str(path) != "-" and path.is_file()
            named = with_lasting_ids(rows, is_file=is_file) if self._lasting_ids else with_row_numbers(rows)
            for batch in filter(None, named):
                self.count += len(batch)
                yield batch
        except UnicodeError as error:
            raise UserError(
                f"{self.name} is in another encoding ({error}); name the right one with --encoding",
                code="file_encoding",
            ) from None
        except (OSError, EOFError, zlib.error, LZMAError, BadZipFile, TarError) as error:
            cause = textwrap.shorten(
                str(getattr(error, "strerror", None) or error), 200
            )  # it may quote the file
            raise UserError(f"cannot read {self.name}: {cause}") from None
        except UserError as error:
            raise error.reworded(f"{self.name}: {error}") from None
        if not self.count and self.remarks.skipped:
            hint = "; name the text with --field text=NAME" if "no_text" in self.remarks.skipped else ""
            raise UserError(
                f"{self.name} has no messages: {'; '.join(self.remarks.notes())}{hint}",
                code="file_all_skipped",
            )
        if not self.count:
            self.remarks.general.append("holds no messages")

    def row_numbers(self) -> list[int]:
        """Of the messages of the latest batch, among the file's data rows."""
        return [number for number, row in enumerate(self._latest, self._rows_before + 1) if row is not None]

    def expected(self) -> float | None:
        """How many messages the file seems to hold, by the part that has been read."""
        return self.count / self.source.share_read if self.source.share_read else None

    def report(self) -> list[str]:
        """Which columns were used and what was odd, once it has been read."""
        return [f"{self.name}: {line}" for line in (*self.remarks.columns, *self.remarks.notes())]

    def _rows(self) -> Iterator[RowBatch]:
        for batch in self._dates.dated(self._contents.rows(iter(self.source), self.name)):
            self._rows_before, self._latest = self._rows_before + len(self._latest), batch
            yield batch


class MessageFiles:
    """Several files, read as if they were joined end to end. `current` gave the latest batch."""

    may_not_end = paused = False

    def __init__(self, files: Sequence[MessageFile]) -> None:
        self._files, self.current = files, files[0]

    @property
    def remarks(self) -> Remarks:
        return self.current.remarks

    def batches(self) -> Iterator[list[Message]]:
        for file in self._files:
            self.current = file
            yield from file.batches()

    def expected(self) -> float | None:
        """Those that are still to be read are taken to be like the others."""
        counts = list(filter(None, (file.expected() for file in self._files)))
        return sum(counts) / len(counts) * len(self._files) if counts else None

    def report(self) -> list[str]:
        return [line for file in self._files for line in file.report()]
