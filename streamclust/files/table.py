"""A table's rows as messages, whatever kind of file or frame holds them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Any

import msgspec

from streamclust.config import DAY
from streamclust.domain.message import Message
from streamclust.files.headers import Header, judged, no_header
from streamclust.files.lines import RowBatch, kept
from streamclust.files.ordering import BATCH
from streamclust.files.remarks import Remarks
from streamclust.formats import exported
from streamclust.formats.columns import SAMPLE, describe
from streamclust.formats.extras import READERS, as_extra, take_fields
from streamclust.formats.fields import NOTHING, bare, says_utc
from streamclust.formats.messages import FieldValues, Stamp, encodable, to_message
from streamclust.formats.quirks import mends_for
from streamclust.formats.rejected import Rejected

_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)  # how a spreadsheet saves a long number
_DAY_NUMBER = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # how it saves a date whose cell has lost its format
_DAY_ZERO = datetime(1899, 12, 30)


class TableRows:
    """The rows below one header. Those of a CSV file come with their `delimiter`."""

    def __init__(self, header: Header, stamp: Stamp, remarks: Remarks, delimiter: str | None = None) -> None:
        self._header, self._stamp, self._remarks, self._delimiter = header, stamp, remarks, delimiter
        self._text = header.positions.get("text", header.positions.get("title"))
        self._width = len(header.names or header.columns)
        date = bare(header.names[header.positions["ts"]]) if "ts" in header.positions and header.names else ""
        self._has_dates = "date" in date or "дата" in date
        timed = [header.positions.get(field) for field in ("ts", "clock")]
        self._is_utc = any(says_utc(name) for at, name in enumerate(header.names) if at in timed)
        self._is_export = exported.EXPORT_MARK in header.names
        self._own = {field: at for field, at in header.positions.items() if field not in READERS}
        self._mends = mends_for(header.columns, header.positions)
        remarks.name_columns(describe(header.columns, header.positions))
        self._other_names: dict[int, str] = {}
        self._named = 0  # columns that have been looked at for `_other_names`
        self._name_columns(max(self._width, max(header.positions.values()) + 1))
        self._field_names = {
            field: self._other_names[at]
            for field, at in header.positions.items()
            if field in READERS and at in self._other_names
        }

    def read(
        self, rows: Iterable[list[str]], has_more: Callable[[], bool] = lambda: True
    ) -> Iterator[RowBatch]:
        batch: RowBatch = []
        for cells in rows:
            # Files that were joined end to end repeat their header.
            if any(map(str.strip, cells)) and cells != self._header.names:
                batch.append(kept(self.message(cells), self._remarks))
            if len(batch) >= BATCH or not has_more():
                yield batch
                batch = []
        yield batch

    def message(self, cells: list[str]) -> Message | Rejected:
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
                moment = _DAY_ZERO + timedelta(seconds=round(float(values["ts"].replace(",", ".")) * DAY))
                values["ts"] = str(moment).removesuffix(" 00:00:00")
            if self._is_utc:
                values["zone"] = UTC
            for mend in self._mends:
                mend(values)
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
            if at < width and (cell := cells[at].strip()) not in NOTHING
        }
        if self._other_names:
            others = {name: cells[at].strip() for at, name in self._other_names.items() if at < width}
            for name in self._field_names.values():
                if others.get(name) in NOTHING:
                    del others[name]
            values |= take_fields(others, self._field_names)
            values["extra"] = as_extra(others.items(), self._remarks.cut_extra)
        return values

    def _exported_values(self, cells: list[str]) -> FieldValues:
        """The values of a row that we exported. They need no guessing, only the formula guards removed."""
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
        """Give a unique name to each column that is not one of a message's main fields."""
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


def typed_table(
    names: list[str], rows: Iterator[list[str]], fields: Mapping[str, str], stamp: Stamp, remarks: Remarks
) -> tuple[TableRows, Iterator[list[str]]]:
    """For a frame or a Parquet file, whose column names are not a row: its reader, and all its rows."""
    top = list(islice(rows, SAMPLE))
    header = judged(names, top, fields)
    if not header.has_posts:
        raise no_header([names], fields)
    remarks.unit = "row"
    return TableRows(header, stamp, remarks), chain(top, rows)


def numbered(rows: Iterable[list[str]], remarks: Remarks, first: int = 1) -> Iterator[list[str]]:
    for remarks.line, cells in enumerate(rows, first):
        yield cells


def spell(cell: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if type(cell) is str:
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.14E}" if abs(cell) >= 1e15 else str(cell).removesuffix(".0")
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")  # so that a column of times can complete it
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str, skipkeys=True)
    return "" if cell is None else str(cell)
