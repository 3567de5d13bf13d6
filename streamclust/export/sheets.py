"""Tables for spreadsheets, in which a message can never become a formula."""

import codecs
import csv
import io
import traceback
from collections.abc import Iterable
from datetime import datetime
from itertools import chain, count, islice
from typing import Any, BinaryIO

from streamclust.domain.story import Incomplete
from streamclust.export.rows import Cell, Table
from streamclust.formats.exported import guarded

SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_ROWS_AT_ONCE = 1000
_CELL_LENGTH = 32_767


def write_csv(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    """It has no room for word of what is missing, so whoever asked for it must be told."""
    out.write(codecs.BOM_UTF8)  # Excel needs it to see that the file is UTF-8
    rows = chain([tuple(table.widths)], table.rows)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        csv.writer(lines := io.StringIO()).writerows(
            zip(*map(_guarded_column, zip(*some, strict=True)), strict=True)
        )
        out.write(lines.getvalue().encode())


def _guarded_column(cells: tuple[Cell, ...]) -> Iterable[Cell]:
    """Most columns repeat a few values, or have no text."""
    texts = {cell: guarded(cell) for cell in set(cells) if type(cell) is str}
    return map(texts.get, cells, cells) if texts else cells  # type: ignore[arg-type]


def write_xlsx(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    write_workbook(out, [table, *([Table("Incomplete", {str(incomplete): 120}, [])] if incomplete else [])])


def write_workbook(out: BinaryIO, tables: Iterable[Table]) -> None:
    """A sheet for each table, or several for one that is too long."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # after a failed write, XlsxWriter leaves an archive open that would write again
    try:
        with Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
            for table in tables:
                _write_table(book, table)
    except FileCreateError as error:  # of its temporary files
        # Let go of that archive while it can still close.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    out.write(packed.getbuffer())


def _write_table(book: Any, table: Table) -> None:
    bold = book.add_format({"bold": True})
    date = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    share = book.add_format({"num_format": "0.0%"})
    rows = iter(table.rows)
    following = list(islice(rows, 1))
    for part in count(1):
        sheet = book.add_worksheet(table.name if part == 1 else f"{table.name} {part}")
        for column, (name, width) in enumerate(table.widths.items()):
            sheet.set_column(column, column, width)
            sheet.write_string(0, column, name, bold)
        line = 0
        for line, row in enumerate(islice(chain(following, rows), SHEET_ROWS), 1):
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(line, column, cell[:_CELL_LENGTH])
                elif isinstance(cell, datetime):
                    sheet.write_datetime(line, column, cell, date)
                elif cell is not None:
                    sheet.write_number(line, column, cell, share if type(cell) is float else None)
        if len(table.widths) > 1:  # one column is prose
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, line, len(table.widths) - 1)
        if not (following := list(islice(rows, 1))):
            break
