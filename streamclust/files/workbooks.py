"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator, Mapping
from itertools import chain, groupby, islice
from typing import BinaryIO

from streamclust.errors import UserError
from streamclust.files.headers import TOP_ROWS, find_header, named_header, no_header
from streamclust.files.lines import RowBatch
from streamclust.files.remarks import Remarks
from streamclust.files.sheet_reader import read_sheets
from streamclust.files.table import TableRows, numbered, spell
from streamclust.formats.messages import Stamp

MAX_WORKBOOK = 1 << 30  # bytes, unpacked; a sheet is read into memory whole


def unpacked_size(file: BinaryIO) -> int:
    is_packed = zipfile.is_zipfile(file)
    return sum(part.file_size for part in zipfile.ZipFile(file).infolist()) if is_packed else file.seek(0, 2)


def read_workbook(
    file: BinaryIO, fields: Mapping[str, str], stamp: Stamp, remarks: Remarks
) -> Iterator[RowBatch]:
    """Read every visible sheet that names a text column or, if none does, that has one.

    The other sheets of a vendor's report have sentences too, but they are no posts.
    """
    widest: list[list[str]] = []
    for may_guess in (False, True):
        left_out, has_table = [], False
        for rows in _sheets(file, remarks):
            top = list(islice(rows, TOP_ROWS))
            is_named = (named := named_header(top, fields)) and named.has_posts
            if (is_named or may_guess) and (header := find_header(top, fields)):
                has_table = True
                data = chain(top[header.row + 1 :], rows)
                yield from TableRows(header, stamp, remarks).read(numbered(data, remarks, header.row + 2))
            else:
                widest.append(max(top, key=lambda cells: sum(map(bool, cells))))
                left_out.append(f"left out the sheet {remarks.sheet!r}, which has no text column")
        remarks.sheet = None
        if has_table:
            remarks.general += left_out
            return
    raise no_header(widest, fields)


def _sheets(file: BinaryIO, remarks: Remarks) -> Iterator[Iterator[list[str]]]:
    if (size := unpacked_size(file)) > MAX_WORKBOOK:
        raise UserError("the workbook unpacks to over 1 GB; save it as CSV")
    for (_, remarks.sheet), pieces in groupby(read_sheets(file, size), lambda piece: piece[:2]):
        yield (list(map(spell, row)) for _, _, rows in pieces for row in rows)
