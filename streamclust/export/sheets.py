"""Tables for spreadsheets, in which a message can never become a formula."""

import codecs
import csv
import io
import re
import traceback
from datetime import datetime
from itertools import chain, count, islice
from typing import BinaryIO

from streamclust.export.rows import Table

SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_CELL_LENGTH = 32_767

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# Where the list separator is a semicolon, Excel begins a cell after each one, whatever the quotes say.
_INNER_FORMULA = re.compile(r'[;\n\r](?=[ "]{0,9}(?:=|[+\-@][^\s;]{1,64}[(|]))')


def write_csv(out: BinaryIO, table: Table) -> None:
    # Excel needs the byte-order mark to see that the file is UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out))
    writer.writerow(table.widths)
    writer.writerows([_inert(cell) if type(cell) is str else cell for cell in row] for row in table.rows)


def write_xlsx(out: BinaryIO, table: Table) -> None:
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # after a failed write, XlsxWriter leaves an archive open that would write again
    try:
        _write_book(packed, table)
    except FileCreateError as error:  # of its temporary files
        traceback.clear_frames(
            error.args[0].__traceback__
        )  # lets go of that archive while it can still close
        raise error.args[0] from None
    out.write(packed.getbuffer())


def _write_book(out: BinaryIO, table: Table) -> None:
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


def _inert(text: str) -> str:
    if ";" in text or "\n" in text or "\r" in text:
        text = _INNER_FORMULA.sub(r"\g<0>'", text)
    return f"'{text}" if _FORMULA.match(text) else text
