"""CSV and TSV."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice

from streamclust.files.headers import HEADER_ROWS, TOP_ROWS, Header, find_header, named_header, no_header
from streamclust.files.lines import RowBatch, whole_lines
from streamclust.files.remarks import Remarks
from streamclust.files.table import TableRows
from streamclust.formats.columns import Column, is_typed
from streamclust.formats.messages import Stamp

_MAX_ROW_LINES = 10_000
_DELIMITERS = ",;\t|"


def is_table(head: bytes, fields: Mapping[str, str]) -> bool:
    """Whether this is a table. One known column name is not enough, since prose may begin "Comment, "."""
    delimiter, header = _sniff(head, fields)
    if header and (fields or len(header.positions) > 1):
        return True
    rows = [cells for cells in _top_rows(head, delimiter) if cells]
    if header and header.has_posts and header.row == 0:
        return len(header.names) == 1 or set(map(len, rows)) == {len(header.names)}
    if not (rows := _regular(rows)):
        return False
    if delimiter == "," and all(cells[1].startswith(" ") for cells in rows):
        return False  # as in sentences
    columns = (Column("", [cell.strip() for cell in cells]) for cells in zip(*rows[1:], strict=True))
    has_names = len(rows[0]) > 2 and all(len(cell.split()) == 1 for cell in rows[0])
    return delimiter[0] == "\t" or has_names or any(column.mostly(is_typed) for column in columns)


def read_csv(
    head: bytes, blocks: Iterable[bytes], fields: Mapping[str, str], stamp: Stamp, remarks: Remarks
) -> Iterator[RowBatch]:
    delimiter = _sniff(head, fields)[0]
    top = _top_rows(head, delimiter, TOP_ROWS)
    if not (header := find_header(top, fields)):
        raise no_header(top, fields)
    unread: deque[str] = deque()

    def lines() -> Iterator[str]:
        for block in whole_lines(blocks):
            unread.extend(_lines(block))
            while unread:
                yield unread.popleft()

    # A batch ends with its block, so that the rows of a slow pipe are not kept waiting.
    rows = islice(_split(lines(), delimiter, remarks), header.row + 1, None)
    yield from TableRows(header, stamp, remarks, delimiter).read(rows, has_more=lambda: bool(unread))


def _top_rows(head: bytes, delimiter: str, count: int = HEADER_ROWS) -> list[list[str]]:
    return list(islice(_split(_lines(head), delimiter, Remarks()), count))


def _regular(rows: list[list[str]]) -> list[list[str]]:
    """The rows of the commonest width, if most rows have it and it is over one cell. Otherwise none."""
    width, count = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0))
    is_regular = width > 1 and count >= max(2, 0.7 * len(rows))
    return [cells for cells in rows if len(cells) == width] if is_regular else []


def _sniff(head: bytes, fields: Mapping[str, str]) -> tuple[str, Header | None]:
    """The delimiter that gives the best header, or else the most even rows, and that header.

    If a space follows it throughout the header, the space is part of the delimiter.
    """

    def merit(delimiter: str) -> tuple[int, int, int, str, Header | None]:
        rows = _top_rows(head, delimiter)
        header, regular = named_header(rows, fields), _regular(list(filter(None, rows)))
        if header and header.names:
            spaces = " " * all(name.startswith(" ") for name in header.names[1:] or [""])
            is_sure = header.has_posts or len(header.positions) > 1
            return is_sure * len(header.positions), len(header.names), 0, delimiter + spaces, header
        widths = [len(cells) for cells in regular or rows if cells]
        # With no even rows, the table is one column, and the delimiter that cuts it least is best.
        return bool(header), min(widths, default=0), -sum(widths) * (not regular), delimiter, header

    return max(map(merit, _DELIMITERS), key=lambda merits: merits[:3])[3:]


def _lines(block: bytes) -> Iterable[str]:
    return io.StringIO(block.decode(errors="surrogateescape"), newline="")


def _split(lines: Iterable[str], delimiter: str, remarks: Remarks) -> Iterator[list[str]]:
    """Split lines into cells. A stray or unclosed quote spoils only its own row.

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
