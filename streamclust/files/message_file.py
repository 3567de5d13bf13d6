"""A file's messages, whatever its format."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any

from streamclust.errors import UserError
from streamclust.files import tables
from streamclust.files.blocks import Blocks, guess_encoding, in_utf8, peek
from streamclust.files.date_resolver import DateResolver
from streamclust.files.documents import read_document
from streamclust.files.lines import RowBatch, read_json_lines, read_text_lines
from streamclust.files.ordering import oldest_first
from streamclust.files.remarks import Remarks
from streamclust.files.row_ids import with_lasting_ids, with_row_numbers
from streamclust.formats.records import Decoder
from streamclust.formats.times import DateOrder, read_zone
from streamclust.message import Message

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_JSON_START = re.compile(rb'\s*(?:\[\s*(?:[{\]]|"[^\n]*"\s*[,\]])|\{\s*["}])')
_ONE_A_LINE = re.compile(rb'^\{\s*".*\}[ \t]*\r?$', re.MULTILINE)


def read_messages(path: Path | str, fields: Mapping[str, str] | None = None) -> Iterator[list[Message]]:
    """Stream a file's messages in batches, oldest first. `-` is standard input."""
    file = MessageFile(path, fields)
    return oldest_first(file.batches(), file.remarks)


def open_file(
    path: Path | str,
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
    """JSON Lines, JSON, CSV, TSV, a workbook or plain text, gzipped or not. It can be read once.

    Args:
        fields: Message field -> column name, or dotted path in a JSON record.
        zone: Of the dates that name none.
        lasting_ids: A row without an id gets one that is fit for a topic, in place of its number.
    """

    def __init__(
        self,
        path: Path | str,
        fields: Mapping[str, str] | None = None,
        *,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        zone: tzinfo = UTC,
        lasting_ids: bool = False,
        name: str | None = None,
    ) -> None:
        self.name = name or ("standard input" if str(path) == "-" else str(path))
        self.remarks = Remarks()
        self.count = 0
        self.source = Blocks(Path(path))
        self._path, self._fields, self._encoding = Path(path), fields or {}, encoding
        self._lasting_ids = lasting_ids
        self._dates = DateResolver(self.remarks, date_order, zone)
        self._decoder = Decoder(fields, self._dates.stamp, self.remarks.cut_extra)

    def batches(self) -> Iterator[list[Message]]:
        """The messages in the file's own order, as soon as they have been read."""
        rows = self._dates.dated(self._rows())
        try:
            is_file = str(self._path) != "-" and self._path.is_file()
            named = with_lasting_ids(rows, is_file=is_file) if self._lasting_ids else with_row_numbers(rows)
            for batch in filter(None, named):
                self.count += len(batch)
                yield batch
        except UnicodeError as error:
            raise UserError(
                f"{self.name} is in another encoding ({error}); name the right one with --encoding"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"cannot read {self.name}: {getattr(error, 'strerror', None) or error}") from None
        except UserError as error:
            raise UserError(f"{self.name}: {error}") from None
        if not self.count and self.remarks.skipped:
            hint = "; name the text with --field text=NAME" if "no_text" in self.remarks.skipped else ""
            raise UserError(f"{self.name} has no messages: {'; '.join(self.remarks.notes())}{hint}")
        if not self.count:
            self.remarks.general.append("holds no messages")

    def expected(self) -> float | None:
        """How many messages the file seems to hold, by the part that has been read."""
        return self.count / self.source.share_read if self.source.share_read else None

    def _rows(self) -> Iterator[RowBatch]:
        head, blocks = peek(iter(self.source))
        fields, stamp, remarks = self._fields, self._dates.stamp, self.remarks
        if head.startswith(_WORKBOOKS):
            yield from tables.read_workbook(blocks, fields, stamp, remarks)
            return
        encoding = self._encoding or guess_encoding(head)
        if not self._encoding and not encoding.startswith("utf"):
            remarks.general.append(f"read as {encoding}; if the letters look wrong, give --encoding")
        head, blocks = peek(in_utf8(blocks, encoding))
        suffix = Path(self._path.name.lower().removesuffix(".gz")).suffix
        if len(_CONTROL.findall(head, 0, 512)) > 12:
            raise UserError(
                "not a text file or a workbook; only gzip is unpacked. For UTF-16, try --encoding utf-16-le"
            )
        if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(head):
            read = read_json_lines if _is_json_lines(head, suffix) else read_document
            yield from read(blocks, self._decoder, remarks)
            remarks.general += [
                f"no record has {fields[field]!r}" for field in sorted(self._decoder.mapping.unseen)
            ]
        elif (suffix in (".csv", ".tsv") and head.strip()) or tables.is_table(head, fields):
            yield from tables.read_csv(head, blocks, fields, stamp, remarks)
        elif _ONE_A_LINE.search(head):
            yield from read_json_lines(blocks, self._decoder, remarks)
        else:
            yield from read_text_lines(blocks, remarks)


def _is_json_lines(head: bytes, suffix: str) -> bool:
    if head.lstrip().startswith(b"["):
        return False
    first, *others = head.lstrip().splitlines() or [b""]
    if first.rstrip().endswith(b"},"):
        return False
    if suffix in (".jsonl", ".ndjson"):
        return first.strip() != b"{"
    return first.rstrip().endswith(b"}") or (
        first.strip() != b"{" and any(map(_ONE_A_LINE.match, others[:5]))
    )
