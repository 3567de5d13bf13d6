"""Results as pandas or Polars frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import narwhals as nw

from streamclust.domain.category import Breakdown
from streamclust.domain.story import FrontPage, Story
from streamclust.errors import UserError
from streamclust.export import rows
from streamclust.formats.exported import CATEGORY_COLUMN, EXPORT_MARK

Library = Literal["pandas", "polars"]

_COUNTS = ("story", "macro", "size", "texts", "authors", "positive", "neutral", "negative", "reach")
_UTC = " (UTC)"  # a spreadsheet has to say so in a column's name


def story_frame(stories: list[Story], library: str) -> Any:
    return _frame(
        rows.story_table(FrontPage(subscription="", updated=0, matched=0, stories=stories)), library
    )


def message_frame(messages: Iterable[rows.MessageRow], library: str) -> Any:
    return _frame(rows.message_table(messages), library)


def category_frame(found: Breakdown, library: str) -> Any:
    backend: Any = _checked(library)
    schema = {
        "category": nw.String, "examples": nw.String, "count": nw.Int64, "share": nw.Float64,
        "positive": nw.Int64, "neutral": nw.Int64, "negative": nw.Int64,
        "earlier_count": nw.Int64, "change": nw.Float64,
    } | dict.fromkeys(found.days, nw.Int64)  # fmt: skip
    table = [
        (
            *(one.name, one.examples, one.count, one.share),
            *(one.tone.positive, one.tone.neutral, one.tone.negative),
            *(one.earlier_count, one.change, *one.daily),
        )
        for one in found.categories
    ]
    columns = {name: [row[at] for row in table] for at, name in enumerate(schema)}
    return nw.from_dict(columns, {name: kind() for name, kind in schema.items()}, backend=backend).to_native()


def with_columns(frame: Any, columns: Mapping[str, Sequence[int | str | None]]) -> Any:
    """A copy of the frame with these columns added.

    They replace the columns of an earlier run. A name that the user's own column has gets an underscore.
    """
    # An earlier run may have had no categories, so such a column may be the user's.
    taken = {CATEGORY_COLUMN} & {*frame.columns} if EXPORT_MARK in frame.columns else frame.columns
    added = []
    for name, values in columns.items():
        while name in taken:
            name += "_"
        added.append(_series(name, values, frame.implementation))
    return frame.with_columns(*added).to_native()


def text_frame(texts: Sequence[str | None], library: str) -> Any:
    return _series("text", texts, _checked(library)).to_frame()


def _frame(table: rows.Table, library: str) -> Any:
    backend = _checked(library)
    columns = list(zip(*table.rows, strict=True)) or [()] * len(table.widths)
    first, *others = (_series(*column, backend) for column in zip(table.widths, columns, strict=True))
    return first.to_frame().with_columns(*others).to_native()


def _series(name: str, values: Sequence[Any], backend: Any) -> Any:
    """A column has its type even if it is empty, and whole numbers stay whole beside missing ones."""
    if name.endswith(_UTC):
        times = nw.new_series(name.removesuffix(_UTC), list(values), nw.Datetime("us"), backend=backend)
        return times.dt.replace_time_zone("UTC")
    is_number = name in _COUNTS or any(type(value) is int for value in values)
    if nw.Implementation.from_backend(backend).is_pandas():
        pandas = nw.Implementation.PANDAS.to_native_namespace()
        kind = "string" if not is_number else "Int64" if None in values else "int64"
        return nw.from_native(pandas.Series(values, name=name, dtype=kind), series_only=True)
    return nw.new_series(name, list(values), nw.Int64 if is_number else nw.String, backend=backend)


def _checked(library: Any) -> nw.Implementation:
    backend = nw.Implementation.from_backend(library)
    try:
        backend.to_native_namespace()
    except (ImportError, AssertionError):
        raise UserError(
            f'there is no {library} here; give library="pandas" or "polars", or install it'
        ) from None
    return backend
