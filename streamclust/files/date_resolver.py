"""The dates of one file, which all have day and month in the same order."""

from collections.abc import Iterable, Iterator
from datetime import UTC, tzinfo
from typing import Any, TypeVar

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.files.remarks import Remarks
from streamclust.formats.times import AmbiguousDate, DateOrder, read_time, shown_order

_MAX_WAITING = 200_000  # rows held back for a date that settles the order
_FIX = "give --date-order dmy (day first) or mdy (month first)"

Rows = TypeVar("Rows", bound=list)


class DateResolver:
    """Gives messages their times. One dated 01/02/2024 waits for a row such as 13/02/2024 to explain it."""

    def __init__(self, remarks: Remarks, order: DateOrder | None = None, zone: tzinfo = UTC) -> None:
        self._remarks = remarks
        self._order = order
        self._is_given = order is not None
        self._zone = zone
        self._witness = ""  # the date that settled the order, or the first that waits for it
        self._waiting: list[tuple[Message, str, tzinfo | None]] = []

    def stamp(self, message: Message, value: Any, zone: tzinfo | None = None) -> None:
        if not self._is_given and (shown := shown_order(value)) and shown != self._order:
            self._settle(shown, value)
        try:
            message.ts = read_time(value, zone or self._zone, self._order)
        except AmbiguousDate:
            self._witness = self._witness or f"{value!r} ({self._remarks.place})"
            self._waiting.append((message, value, zone))
        except ValueError:
            self._remarks.bad_date()

    def dated(self, batches: Iterable[Rows]) -> Iterator[Rows]:
        """Pass the batches on, each once all its messages have their times."""
        held: list[Rows] = []
        for batch in batches:
            held.append(batch)
            if not self._waiting:
                yield from held
                held = []
            elif sum(map(len, held)) > _MAX_WAITING:
                break
        if self._waiting:
            raise UserError(f"the date {self._witness} is ambiguous: {_FIX}", code="file_dates")

    def _settle(self, order: DateOrder, value: str) -> None:
        witness = f"{value[:64]!r} ({self._remarks.place})"
        if self._order:
            raise UserError(
                f"the dates {self._witness} and {witness} differ in order: {_FIX}", code="file_dates"
            )
        self._order, self._witness = order, witness
        waiting, self._waiting = self._waiting, []
        for message, date, zone in waiting:
            self.stamp(message, date, zone)
