"""A pandas or Polars frame, read as a file's table is."""

import sys
from collections.abc import Mapping
from typing import Any

from streamclust.errors import UserError
from streamclust.files.date_resolver import DateResolver
from streamclust.files.lines import RowBatch, kept
from streamclust.files.remarks import Remarks
from streamclust.files.table import numbered, spell, typed_table
from streamclust.formats.exported import EXPORT_MARK, STORY_COLUMNS
from streamclust.formats.fields import check_mapping
from streamclust.formats.times import DateOrder, read_zone


def as_frame(value: object) -> Any:
    """A narwhals frame or series, or None for anything else. A lazy frame is collected."""
    if not hasattr(value, "dtype") and not hasattr(type(value), "columns"):
        return None

    import narwhals as nw
    from narwhals.exceptions import DuplicateError

    try:
        frame = nw.from_native(value, allow_series=True, pass_through=True)
    except DuplicateError:
        raise UserError("the frame has two columns of one name; rename or drop one") from None
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame if isinstance(frame, nw.DataFrame | nw.Series) else None


def values_of(series: Any) -> list[Any]:
    """A series as a list, with None for each missing value, whatever the library uses for those."""
    pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return [None if is_missing else value for value, is_missing in pairs]


def read_frame(
    frame: Any, fields: Mapping[str, str], date_order: DateOrder | None = None, timezone: str | None = None
) -> RowBatch:
    """An item for each row. Which columns were used, and what was odd, goes to standard error."""
    check_mapping(fields)
    if date_order not in (None, "dmy", "mdy"):
        raise UserError(f"date_order must be 'dmy' or 'mdy', not {date_order!r}")
    remarks = Remarks()
    dates = DateResolver(remarks, date_order, read_zone(timezone))
    columns = _columns(frame)
    cells = map(list, zip(*(map(spell, values) for _, values in columns), strict=True))
    try:
        table, data = typed_table([name for name, _ in columns], cells, fields, dates.stamp, remarks)
        [rows] = dates.dated([[kept(table.message(row), remarks) for row in numbered(data, remarks, 0)]])
    except UserError as error:
        raise UserError(f"the frame: {_in_python(str(error))}") from None
    for line in (*remarks.columns, *remarks.notes()):
        print(f"streamclust: {_in_python(line)}", file=sys.stderr)
    return rows


def _columns(frame: Any) -> list[tuple[str, list[Any]]]:
    """The frame's columns, but for those that an earlier run added.

    A pandas index counts as a column if it has a name or holds times.
    """
    import narwhals as nw

    earlier = STORY_COLUMNS if EXPORT_MARK in frame.columns else ()
    columns = [
        (str(name), values_of(frame.get_column(name))) for name in frame.columns if name not in earlier
    ]
    index = nw.maybe_get_index(frame)
    for level in map(index.get_level_values, range(index.nlevels)) if index is not None else ():
        if level.name is not None or level.dtype.kind == "M":
            columns.append((str(level.name or "index"), values_of(as_frame(level.to_series()))))
    return columns


def _in_python(advice: str) -> str:
    for flag, argument in (
        ("--field text=NAME", 'fields={"text": NAME}'),
        ("--field ts=NAME", 'fields={"ts": NAME}'),
        ("its name or number", "its name"),
        ("--date-order dmy (day first) or mdy", 'date_order="dmy" (day first) or "mdy"'),
    ):
        advice = advice.replace(flag, argument)
    return advice
