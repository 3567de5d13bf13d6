"""The row that names a table's columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from streamclust.errors import UserError
from streamclust.files.remarks import NoPosts
from streamclust.formats.columns import SAMPLE, Column, choose_columns, is_typed
from streamclust.formats.exported import EXPORT_MARK, MESSAGE_COLUMNS
from streamclust.formats.fields import NOTHING, bare, find_fields

HEADER_ROWS = 30  # how far down a header may be
TOP_ROWS = HEADER_ROWS + SAMPLE

Rows = Sequence[list[str]]


class Header(NamedTuple):
    row: int  # its number, or -1 if the data starts at the top
    names: list[str]  # empty if no row names the columns
    positions: dict[str, int]  # the column of each field
    columns: Sequence[Column] = ()

    @property
    def has_posts(self) -> bool:
        """Whether it has a text or a title, or else the id and the mark of a list of deletions."""
        return bool(self.positions.keys() & {"text", "title"}) or self.positions.keys() >= {"id", "deleted"}


def named_header(rows: Rows, fields: Mapping[str, str]) -> Header | None:
    """The header by names alone: the first row that names the most fields, among them all of `fields`."""
    headers = []
    for number, names in enumerate(rows[:HEADER_ROWS]):
        if (given := _given(names, fields)) is None:
            continue
        usual = find_fields(name for at, name in enumerate(names) if at not in given.values())
        found = {field: names.index(name) for field, name in usual.items()} | given
        # A row of data may hold a word such as "Comment", and is no header for that.
        if len(found) > 1 or given or (found and not any(map(is_typed, names))):
            headers.append(Header(number, names, found))
    if not headers and "text" in fields and all(re.fullmatch(r"[1-9]\d{0,3}", n) for n in fields.values()):
        return Header(-1, [], {field: int(number) - 1 for field, number in fields.items()})
    return max(headers, key=lambda header: len(header.positions), default=None)


def find_header(rows: Rows, fields: Mapping[str, str]) -> Header | None:
    """The header, judged by its names and by the values below them. None if no column holds posts."""
    header = named_header(rows, fields)
    if header and not header.names:
        return header
    if not header or not (header.has_posts or fields or len(header.positions) > 1):
        header = None if fields else _first_full_row(rows)
    if header:
        header = judged(header.names, rows[header.row + 1 :], fields)._replace(row=header.row)
    return header if header and header.has_posts else None


def judged(names: list[str], rows: Rows, fields: Mapping[str, str]) -> Header:
    """The header of a table whose names are known, with these as its first rows."""
    if (given := _given(names, fields)) is None or not (names or any(rows)):
        raise no_header([names], fields)
    # In our own exports, the names need no checking against the values.
    is_export = {EXPORT_MARK, *MESSAGE_COLUMNS[:4]} <= {*names}
    rows = [] if is_export else [cells for cells in rows[:SAMPLE] if cells != names]
    columns = []
    for at, name in enumerate(names or [""] * Counter(map(len, filter(None, rows))).most_common(1)[0][0]):
        cells = (row[at].strip() for row in rows if at < len(row))
        columns.append(Column(name.strip(), [cell for cell in cells if cell not in NOTHING]))
    return Header(-1, names, choose_columns(columns, given), columns)


def no_header(rows: Iterable[list[str]], fields: Mapping[str, str]) -> UserError:
    widest = max(islice(rows, HEADER_ROWS), key=_filled, default=[])
    found = ", ".join(repr(name[:30]) for name in widest[:12])
    if fields:
        wanted = " and ".join(map(repr, fields.values())) + ("" if "text" in fields else " beside the text")
        return NoPosts(
            f"no header names {wanted}; the columns are {found}", code="file_no_column", columns=found
        )
    return NoPosts(
        f"no text column among {found}; give its name or number, as in --field text=NAME",
        code="file_columns",
        columns=found,
    )


def _given(names: list[str], fields: Mapping[str, str]) -> dict[str, int] | None:
    spelled = {bare(name): at for at, name in reversed(list(enumerate(names)))} if fields else {}
    found = {field: spelled[bare(name)] for field, name in fields.items() if bare(name) in spelled}
    return found if len(found) == len(fields) else None


def _first_full_row(rows: Rows) -> Header | None:
    """The first well-filled row, as the header. If it looks like data, the table has no names."""
    most = max(map(_filled, rows[:HEADER_ROWS]), default=0)
    for number, cells in enumerate(rows[:HEADER_ROWS]):
        if 2 * _filled(cells) > most:
            if any(map(is_typed, cells)) or (len(cells) == 1 and len(cells[0].split()) > 3):
                return Header(number - 1, [], {})
            return Header(number, cells, {}) if all(len(cell.split()) <= 4 for cell in cells) else None
    return None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
