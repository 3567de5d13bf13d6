"""When a brief goes out, to whom, and how far each destination has got. Times are Unix seconds."""

import hashlib
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, get_args

import msgspec

Language = Literal["en", "ru"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class Bookmark(msgspec.Struct, frozen=True):
    """Where a brief ended, and so where the next begins.

    Attributes:
        serial: The serial of the first message that it had not seen. None before the first brief.
        created: When the subscription was made. One that is made again numbers its messages afresh.
    """

    until: float
    serial: int | None = None
    created: float = 0.0


class Schedule(msgspec.Struct, frozen=True, kw_only=True):
    """A brief on these subscriptions, the subject first, every day or on one `weekday`."""

    names: tuple[str, ...]
    at: time
    weekday: Weekday | None = None
    timezone: str
    language: Language = "en"

    @property
    def id(self) -> str:
        """The same for equal schedules, so that adding one twice sends nothing twice."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:8]

    def latest(self, now: float, zone: tzinfo) -> float:
        return max(due for due in self._around(now, zone) if due <= now)

    def following(self, now: float, zone: tzinfo) -> float:
        return min(due for due in self._around(now, zone) if due > now)

    def _around(self, now: float, zone: tzinfo) -> Iterator[float]:
        """A time that the clocks skip comes an hour later, and one that they repeat counts the first time."""
        today = datetime.fromtimestamp(now, zone).date()
        for day in (today + timedelta(days) for days in range(-8, 9)):
            if self.weekday in (None, get_args(Weekday)[day.weekday()]):
                yield datetime.combine(day, self.at, zone).timestamp()


class Delivery(msgspec.Struct, frozen=True):
    """One destination of a schedule. Its bookmark moves only once it has taken a brief.

    Attributes:
        sent: When it last took one.
        error: Why the last try failed, if it did. The next one is not before `retry`.
    """

    bookmark: Bookmark
    sent: float | None = None
    error: str | None = None
    retry: float = 0.0


class Scheduled(msgspec.Struct, frozen=True):
    """A schedule with its destinations, by name."""

    schedule: Schedule
    deliveries: dict[str, Delivery]
