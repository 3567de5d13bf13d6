"""Tables: CSV, TSV and Excel workbooks."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from streamclust.errors import UserError
from streamclust.files.lines import RowBatch, kept, whole_lines
from streamclust.files.ordering import BATCH
from streamclust.files.remarks import Remarks
from streamclust.formats import exported
from streamclust.formats.extras import READERS, as_extra, take_fields
from streamclust.formats.fields import FieldValues, Rejected, Stamp, bare, encodable, find_fields, to_message
from streamclust.message import Message

MAX_WORKBOOK = 1 << 30  # bytes, unpacked; a sheet is read into memory whole
_HEADER_ROWS = 30  # how far down a header may be
_MAX_ROW_LINES = 10_000
_DELIMITERS = ",;\t|"
_NOTHING = frozenset({"", "-", "—", "null", "NULL", "None", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "\\N"})
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)  # how a spreadsheet saves a long number
_DAY_NUMBER = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # and a date in a cell that lost its format
_DAY_ZERO = datetime(1899, 12, 30)


class Header(NamedTuple):
    row: int  # -1 where columns were given by number, and no row names them
    names: list[str]
    columns: dict[str, int]  # field -> position


def find_header(rows: Iterable[list[str]], fields: Mapping[str, str]) -> Header | None:
    """The first row that names the most fields, if the text is among them, or it is a list of deletes."""
    headers = []
    for number, names in enumerate(rows):
        spelled = {bare(name): name for name in reversed(names)}
        named = {field: spelled.get(bare(name)) for field, name in fields.items()}
        usual = find_fields(name for name in names if name not in named.values())
        if "text" in fields:
            usual.pop("title", None)
        found = usual | named
        if None not in named.values() and found:
            headers.append(Header(number, names, {field: names.index(str(found[field])) for field in found}))
    if not headers and "text" in fields and all(re.fullmatch(r"[1-9]\d{0,3}", n) for n in fields.values()):
        return Header(-1, [], {field: int(number) - 1 for field, number in fields.items()})
    # A row below a header that lacks the text may hold a word such as "Comment", and is no header for that.
    best = max(headers, key=lambda header: len(header.columns), default=None)
    named_fields = best.columns.keys() if best else set()
    return best if named_fields & {"text", "title"} or named_fields >= {"id", "deleted"} else None


def is_table(head: bytes, fields: Mapping[str, str]) -> bool:
    """Plain text may have a line that begins "Comment, ", so one known name is not enough to tell."""
    delimiter, header = _sniff(head, fields)
    if header is None or fields or len(header.columns) > 1:
        return header is not None
    widths = [len(cells) for cells in _top_rows(head, delimiter) if cells]
    return header.row == 0 and (len(header.names) == 1 or set(widths) == {len(header.names)})


def _top_rows(head: bytes, delimiter: str) -> list[list[str]]:
    return list(islice(_split(_lines(head), delimiter, Remarks()), _HEADER_ROWS))


def _sniff(head: bytes, fields: Mapping[str, str]) -> tuple[str, Header | None]:
    """The delimiter that gives the best header, with a space if one follows it, and that header."""

    def merit(delimiter: str) -> tuple[int, int, str, Header | None]:
        rows = _top_rows(head, delimiter)
        header = find_header(rows, fields)
        width = len(header.names) if header and header.names else min(filter(None, map(len, rows)), default=0)
        if header and all(name.startswith(" ") for name in header.names[1:] or [""]):
            delimiter += " "
        return len(header.columns) if header else 0, width, delimiter, header

    return max(map(merit, _DELIMITERS), key=lambda merits: merits[:2])[2:]


def read_csv(
    head: bytes, blocks: Iterable[bytes], fields: Mapping[str, str], stamp: Stamp, remarks: Remarks
) -> Iterator[RowBatch]:
    delimiter, header = _sniff(head, fields)
    unread: deque[str] = deque()

    def lines() -> Iterator[str]:
        for block in whole_lines(blocks):
            unread.extend(_lines(block))
            while unread:
                yield unread.popleft()

    rows = _split(lines(), delimiter, remarks)
    if not header:
        raise _no_header(islice(rows, _HEADER_ROWS), fields)
    # A batch ends with its block, so that the rows of a slow pipe are not kept waiting.
    table = _Table(header, stamp, remarks, delimiter)
    yield from table.read(islice(rows, header.row + 1, None), has_more=lambda: bool(unread))


def read_workbook(
    blocks: Iterable[bytes], fields: Mapping[str, str], stamp: Stamp, remarks: Remarks
) -> Iterator[RowBatch]:
    """Read every visible sheet that has a text column."""
    tops: list[list[str]] = []
    has_table = False
    for rows in _sheets(blocks, remarks):
        top = list(islice(rows, _HEADER_ROWS))
        if header := find_header((cells for _, cells in top), fields):
            has_table = True
            yield from _Table(header, stamp, remarks).read(
                _numbered(chain(top[header.row + 1 :], rows), remarks)
            )
        elif top:
            tops += (cells for _, cells in top)
            remarks.general.append(f"left out the sheet {remarks.sheet!r}, which has no text column")
    if not has_table:
        raise _no_header(tops, fields)


class _Table:
    def __init__(self, header: Header, stamp: Stamp, remarks: Remarks, delimiter: str | None = None) -> None:
        self._header, self._stamp, self._remarks, self._delimiter = header, stamp, remarks, delimiter
        self._text = header.columns.get("text", header.columns.get("title"))
        self._width = len(header.names)
        date = bare(header.names[header.columns["ts"]]) if "ts" in header.columns and header.names else ""
        self._has_dates = "date" in date or "дата" in date
        self._is_export = exported.EXPORT_MARK in header.names
        self._own = {field: at for field, at in header.columns.items() if field not in READERS}
        self._other_names: dict[int, str] = {}
        self._named = 0  # columns that have been looked at for `_other_names`
        self._name_columns(max(self._width, max(header.columns.values()) + 1))
        self._field_names = {
            field: self._other_names[at]
            for field, at in header.columns.items()
            if field in READERS and at in self._other_names
        }

    def read(
        self, rows: Iterable[list[str]], has_more: Callable[[], bool] = lambda: True
    ) -> Iterator[RowBatch]:
        batch: RowBatch = []
        for cells in rows:
            # Files that were joined end to end repeat their header.
            if any(map(str.strip, cells)) and cells != self._header.names:
                batch.append(kept(self._message(cells), self._remarks))
            if len(batch) >= BATCH or not has_more():
                yield batch
                batch = []
        yield batch

    def _message(self, cells: list[str]) -> Message | Rejected:
        if self._delimiter and 0 < self._width < len(cells) and any(cells[self._width :]):
            if self._text != self._width - 1:
                return Rejected("extra_cells")
            cells[self._text :] = [self._delimiter.join(cells[self._text :])]  # nobody quoted the text
        try:
            "".join(cells).encode()
        except UnicodeEncodeError:
            if any(encodable(cells[at]) != cells[at] for at in self._own.values() if at < len(cells)):
                return Rejected("not_utf8")
            cells = list(map(encodable, cells))
            self._remarks.general.append("other columns hold bytes that are not UTF-8; try --encoding")
        try:
            values = self._exported_values(cells) if self._is_export else self._values(cells)
            if _ROUNDED_ID.fullmatch(values.get("id", "")):
                del values["id"]
            if self._has_dates and _DAY_NUMBER.fullmatch(values.get("ts", "")):
                moment = _DAY_ZERO + timedelta(seconds=round(float(values["ts"].replace(",", ".")) * 86_400))
                values["ts"] = str(moment).removesuffix(" 00:00:00")
            return to_message(values, self._stamp)
        except Rejected as rejected:
            return rejected

    def _values(self, cells: list[str]) -> FieldValues:
        width = len(cells)
        if width > self._named:
            self._name_columns(width)
        values: FieldValues = {
            field: cell
            for field, at in self._own.items()
            if at < width and (cell := cells[at].strip()) not in _NOTHING
        }
        if self._other_names:
            others = {name: cells[at].strip() for at, name in self._other_names.items() if at < width}
            for name in self._field_names.values():
                if others.get(name) in _NOTHING:
                    del others[name]
            values |= take_fields(others, self._field_names)
            values["extra"] = as_extra(others.items(), self._remarks.cut_extra)
        return values

    def _exported_values(self, cells: list[str]) -> FieldValues:
        """An export's cells mean just what they say, once the guards against formulas are off."""
        filled = {
            at: exported.unguarded(cell) if self._delimiter else cell for at, cell in enumerate(cells) if cell
        }
        others = {name: filled[at] for at, name in self._other_names.items() if at in filled}
        with suppress(KeyError, msgspec.DecodeError):
            overflow = msgspec.json.decode(others[exported.OVERFLOW_COLUMN], type=dict[str, str])
            del others[exported.OVERFLOW_COLUMN]
            others |= {exported.column_name(key): text for key, text in overflow.items()}
        values = take_fields(others, self._field_names)
        extra = zip(map(exported.extra_key, others), others.values(), strict=True)
        values["extra"] = as_extra(extra, self._remarks.cut_extra)
        return values | {field: filled[at] for field, at in self._own.items() if at in filled}

    def _name_columns(self, width: int) -> None:
        """Give each column that is not a post's own a name that no other has."""
        names, used = self._header.names, set(self._other_names.values())
        for at in range(self._named, width):
            name = names[at] if at < len(names) else ""
            if self._is_export:
                name = exported.unguarded(name) if self._delimiter else name
            else:
                name = name.strip()
            if at in self._own.values() or (self._is_export and name in exported.STORY_COLUMNS):
                continue
            name = encodable(name) or f"column {at + 1}"
            while name in used:
                name = f"{name} (column {at + 1})"
            used.add(name)
            self._other_names[at] = name
        self._named = width


def _lines(block: bytes) -> Iterable[str]:
    return io.StringIO(block.decode(errors="surrogateescape"), newline="")


def _split(lines: Iterable[str], delimiter: str, remarks: Remarks) -> Iterator[list[str]]:
    """Lines to cells. A quote that is never closed, or not meant as one, spoils no row but its own.

    The lenient modes of `csv` and CleverCSV let such a quote swallow the rows after it.
    """
    source = iter(lines)
    again: list[str] = []
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(again, source):
            taken.append(line)
            if len(taken) > _MAX_ROW_LINES:
                raise csv.Error
            yield line

    def reader(lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=delimiter[0], skipinitialspace=len(delimiter) > 1, strict=True)

    number = 1
    while True:
        with suppress(csv.Error):
            for cells in reader(feed()):
                remarks.line, number = number, number + len(taken)
                taken.clear()
                yield cells
            return
        # The line that showed the fault may well begin a good row.
        again = [taken.pop()] if len(taken) > 1 else []
        for line in taken:
            remarks.line, number = number, number + 1
            try:
                cells = next(reader([line]))
            except csv.Error:
                cells = line.rstrip("\r\n").split(delimiter)
            yield cells
        taken.clear()


def _sheets(blocks: Iterable[bytes], remarks: Remarks) -> Iterator[Iterator[tuple[int, list[str]]]]:
    import zipfile

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    packed = io.BytesIO()
    for block in blocks:
        packed.write(block)
    try:
        parts = zipfile.ZipFile(packed).infolist() if zipfile.is_zipfile(packed) else []
        if sum(part.file_size for part in parts) > MAX_WORKBOOK:
            raise UserError("the workbook unpacks to over 1 GB; save it as CSV")
        packed.seek(0)
        workbook = CalamineWorkbook.from_filelike(packed)
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                remarks.sheet = about.name if len(workbook.sheet_names) > 1 else None
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.start:
                    yield enumerate(([_spell(cell) for cell in row] for row in sheet.iter_rows()), 1)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"not a workbook that can be read ({error}); if it is an archive, unpack it"
        ) from None


def _numbered(rows: Iterable[tuple[int, list[str]]], remarks: Remarks) -> Iterator[list[str]]:
    for remarks.line, cells in rows:
        yield cells


def _spell(cell: Any) -> str:
    """A cell as a CSV file would hold it."""
    if type(cell) is float:
        return f"{cell:.14E}" if abs(cell) >= 1e15 else str(cell).removesuffix(".0")
    return str(cell)


def _no_header(rows: Iterable[list[str]], fields: Mapping[str, str]) -> UserError:
    widest = max(rows, key=lambda cells: sum(map(bool, cells)), default=[])
    found = ", ".join(repr(name[:30]) for name in widest[:12])
    if fields:
        wanted = " and ".join(map(repr, fields.values())) + ("" if "text" in fields else " beside the text")
        return UserError(f"no header names {wanted}; the columns are {found}")
    return UserError(f"no text column among {found}; give its name or number, as in --field text=NAME")
