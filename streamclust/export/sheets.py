"""Tables for spreadsheets, in which a message can never become a formula."""

import codecs
import csv
import io
import traceback
from datetime import datetime
from itertools import chain, count, islice
from typing import BinaryIO

from streamclust.export.rows import Table
from streamclust.formats.exported import guarded
from streamclust.story import Incomplete

SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_CELL_LENGTH = 32_767


def write_csv(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    """It has no room for word of what is missing, so whoever asked for it must be told."""
    # Excel needs the byte-order mark to see that the file is UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out))
    writer.writerow(map(guarded, table.widths))
    writer.writerows([guarded(cell) if type(cell) is str else cell for cell in row] for row in table.rows)


def write_xlsx(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # after a failed write, XlsxWriter leaves an archive open that would write again
    try:
        _write_book(packed, table, incomplete)
    except FileCreateError as error:  # of its temporary files
        # Let go of that archive while it can still close.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    out.write(packed.getbuffer())


def _write_book(out: BinaryIO, table: Table, incomplete: Incomplete | None) -> None:
    from xlsxwriter import Workbook

    with Workbook(out, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})
        date = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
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
                        sheet.write_number(line, column, cell)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, line, len(table.widths) - 1)
            if not (following := list(islice(rows, 1))):
                break
        if incomplete:
            book.add_worksheet("Incomplete").write_string(0, 0, str(incomplete), bold)
