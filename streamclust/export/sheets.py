"""Tables for spreadsheets, in which a message can never become a formula."""

import codecs
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from streamclust.domain.story import Incomplete
from streamclust.export.rows import Cell, Table
from streamclust.export.workbook import write_workbook
from streamclust.formats.exported import guarded

_ROWS_AT_ONCE = 1000


def write_csv(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    """It has no room for word of what is missing, so whoever asked for it must be told."""
    out.write(codecs.BOM_UTF8)  # Excel needs it to see that the file is UTF-8
    rows = chain([tuple(table.widths)], table.rows)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        lines = map(",".join, zip(*map(_fields, zip(*some, strict=True)), strict=True))
        out.write("\r\n".join([*lines, ""]).encode())


def _fields(column: tuple[Cell, ...]) -> Iterator[str]:
    """Most columns repeat a few values."""
    return map({cell: _field(cell) for cell in set(column)}.__getitem__, column)


def _field(cell: Cell) -> str:
    """Quoted as by `csv.writer`, with which a table takes twice as long."""
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    text = guarded(cell)
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def write_xlsx(out: BinaryIO, table: Table, incomplete: Incomplete | None = None) -> None:
    write_workbook(out, [table, *([Table("Incomplete", {str(incomplete): 120}, [])] if incomplete else [])])
