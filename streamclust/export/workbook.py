"""Tables as an xlsx workbook.

XlsxWriter makes the workbook with only its headers. The rows are written here, as it would write them but
several times as fast, and are put into its sheets.
"""

import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import chain, count, islice
from operator import call
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from streamclust.export.rows import Cell, Table

SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_CELL_LENGTH = 32_767
_COMPRESSION = 2  # much quicker than the usual 6, for a file that is a seventh larger
_REMEMBERED = 128  # cells of a column, since most repeat a few values
_DAY, _DAY_ZERO = timedelta(1), datetime(1899, 12, 30)  # from which Excel counts
_LINE = "\0"  # stands for the number of a cell's row. No escaped text has it
# What XML cannot hold is written as _x001B_, so a text that has such a code needs its underscore escaped.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


class _Styles(NamedTuple):
    """The numbers that the workbook gave them."""

    date: int
    share: int


class _Rows(NamedTuple):
    """The `size` bytes of a sheet's rows, and the range of cells that they fill with the header."""

    size: int
    cells: str


def write_workbook(out: BinaryIO, tables: Iterable[Table]) -> None:
    """A sheet for each table, or several for one that is too long."""
    from xlsxwriter import Workbook

    with TemporaryFile() as xml:
        with Workbook(headers := io.BytesIO(), {"in_memory": True}) as book:
            formats = (book.add_format({"num_format": one}) for one in ("yyyy-mm-dd hh:mm:ss", "0.0%"))
            styles = _Styles(*(one._get_xf_index() for one in formats))
            sheets = [rows for table in tables for rows in _add_sheets(book, table, styles, xml)]
        xml.seek(0)
        out.write(_filled(headers, sheets, xml))


def _add_sheets(book: Any, table: Table, styles: _Styles, xml: BinaryIO) -> Iterator[_Rows]:
    """Give the book the table's headers, and write its rows to `xml`."""
    from xlsxwriter.utility import xl_col_to_name

    bold, columns = book.add_format({"bold": True}), list(map(xl_col_to_name, range(len(table.widths))))
    writers = [lru_cache(_REMEMBERED, typed=True)(partial(_cell, column, styles)) for column in columns]
    rows = iter(table.rows)
    following = list(islice(rows, 1))
    for part in count(1):
        sheet = book.add_worksheet(table.name if part == 1 else f"{table.name} {part}")
        for column, (name, width) in enumerate(table.widths.items()):
            sheet.set_column(column, column, width)
            sheet.write_string(0, column, name, bold)
        line, size = 1, 0
        for line, row in enumerate(islice(chain(following, rows), SHEET_ROWS), 2):
            cells = "".join(map(call, writers, row)).replace(_LINE, str(line))
            size += xml.write(f'<row r="{line}">{cells}</row>'.encode())
        if len(columns) > 1:  # one column is prose
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, line - 1, len(columns) - 1)
        yield _Rows(size, f"A1:{columns[-1]}{line}")
        if not (following := list(islice(rows, 1))):
            break


def _cell(column: str, styles: _Styles, cell: Cell) -> str:
    if isinstance(cell, str):
        text = cell[:_CELL_LENGTH].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        if "_x" in text or not text.isprintable():
            text = _UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)
        spaces = "" if text == text.strip() else ' xml:space="preserve"'
        return f'<c r="{column}{_LINE}" t="inlineStr"><is><t{spaces}>{text}</t></is></c>'
    if isinstance(cell, datetime):
        return f'<c r="{column}{_LINE}" s="{styles.date}"><v>{(cell - _DAY_ZERO) / _DAY:.16G}</v></c>'
    style = f' s="{styles.share}"' if type(cell) is float else ""
    return "" if cell is None else f'<c r="{column}{_LINE}"{style}><v>{cell:.16G}</v></c>'


def _filled(headers: BinaryIO, sheets: list[_Rows], xml: BinaryIO) -> memoryview:
    """The workbook with the rows in its sheets. `xml` has them, one sheet after another."""
    rows_of = {f"xl/worksheets/sheet{number}.xml": rows for number, rows in enumerate(sheets, 1)}
    packed = io.BytesIO()
    with ZipFile(headers) as empty, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as book:
        for name in empty.namelist():
            if name not in rows_of:
                book.writestr(name, empty.read(name))
        for name, (size, cells) in rows_of.items():
            sheet = re.sub('<dimension ref=".*?"', f'<dimension ref="{cells}"', empty.read(name).decode())
            start, end_of_rows, rest = sheet.encode().partition(b"</sheetData>")
            with book.open(name, "w", force_zip64=size > ZIP64_LIMIT // 2) as member:
                member.write(start)
                for done in range(0, size, 1 << 20):
                    member.write(xml.read(min(size - done, 1 << 20)))
                member.write(end_of_rows + rest)
    return packed.getbuffer()
