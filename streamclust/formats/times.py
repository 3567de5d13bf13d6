"""Times as people and programs write them, to Unix seconds."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal

from streamclust.config import HOUR, seconds
from streamclust.domain.message import SECONDS_END
from streamclust.errors import UserError

DateOrder = Literal["dmy", "mdy"]

_MAX_LENGTH = 64
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?|\d\.\d{9,}[eE]\+\d\d")  # with fewer digits it has been rounded
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{6})?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b(?: ?г\.?)?[ ,]*(.*)")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?: ?([AP])M)?", re.IGNORECASE)
_TWEET_DATE = re.compile(r"\w{3} (\w{3}) (\d\d) ([\d:]{8}) ([+-]\d{4}) (\d{4})")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_EPOCH, _NO_OFFSET = datetime(1970, 1, 1), timedelta()
_RUSSIAN_MONTHS = {
    "янв": "Jan", "фев": "Feb", "мар": "Mar", "апр": "Apr", "май": "May", "мая": "May", "июн": "Jun",
    "июл": "Jul", "авг": "Aug", "сен": "Sep", "окт": "Oct", "ноя": "Nov", "дек": "Dec", "мск": "MSK",
}  # fmt: skip
# CST and IST each name several zones.
_ZONE_HOURS = {
    "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4,
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip


class AmbiguousDate(ValueError):
    """A date such as 01/02/2024, while the order of day and month is unknown."""


def read_time(value: Any, zone: tzinfo = UTC, order: DateOrder | None = None) -> float:
    """Read a Unix time in any unit, or a date. `zone` serves for a date that names none.

    Raises:
        ValueError: It is no time since 1970.
    """
    if type(value) in (int, float):
        return _in_seconds(value)
    if not isinstance(value, str) or len(value) > _MAX_LENGTH:
        raise ValueError("not a time")
    # Most dates begin with the year, and need none of the patterns.
    is_iso = value[4:5] == "-" and value[:4].isdigit()
    text = value if is_iso else " ".join(value.split())
    if not is_iso and _NUMBER.fullmatch(text):
        if not (compact := _COMPACT.fullmatch(text)):
            return _in_seconds(float(text.replace(",", ".")))
        text = f"{compact[1]}T{compact[2] or '00'}"
    try:
        moment = _read_iso(text) if is_iso else _read_date(text, order)
        if moment.tzinfo:
            seconds = moment.timestamp()
        else:
            seconds = (moment - _EPOCH - (zone.utcoffset(moment) or _NO_OFFSET)).total_seconds()
    except ArithmeticError:
        raise ValueError("out of range") from None
    if not 0 <= seconds < SECONDS_END:
        raise ValueError("out of range")
    return seconds


def shown_order(value: Any) -> DateOrder | None:
    """The order of day and month, if this date allows only one."""
    match = _YEAR_LAST.match(value.strip()) if isinstance(value, str) else None
    if not match:
        return None
    first, second = int(match[1]), int(match[3])
    if first <= 12 < second <= 31:
        return "mdy"
    # Dates with dots have the day first.
    return "dmy" if second <= 12 and (12 < first <= 31 or match[2] == ".") else None


def _in_seconds(number: float) -> float:
    for per_second in (1, 1_000, 1_000_000, 1_000_000_000):
        if 0 <= number < SECONDS_END * per_second:
            return number / per_second
    raise ValueError("out of range")


def _read_date(text: str, order: DateOrder | None) -> datetime:
    if match := _YEAR_LAST.fullmatch(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        order = order or shown_order(text)
        if order is None and day != month and max(day, month) <= 12:
            raise AmbiguousDate(text)
        if order == "mdy":
            day, month = month, day
        date = datetime(year + 2000 if year < 100 else year, month, day)
        if clock := _CLOCK.fullmatch(match[5]):
            hours = int(clock[1]) if not clock[4] else int(clock[1]) % 12 + 12 * (clock[4] in "Pp")
            return date + timedelta(0, hours * HOUR + int(clock[2]) * 60 + int(clock[3] or 0))
        text = f"{date.date()} {match[5]}".strip()
    elif (match := _TWEET_DATE.fullmatch(text)) and match[1] in _MONTHS:
        # Tweets come in bulk, and dateutil would take most of the time spent on them.
        text = f"{match[5]}-{_MONTHS.index(match[1]) + 1:02}-{match[2]}T{match[3]}{match[4]}"
    return _read_iso(text)


def _read_iso(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _read_free_form(" ".join(text.split()))


def _read_free_form(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"[а-я]+\.?", lambda word: _RUSSIAN_MONTHS.get(word[0][:3].lower(), ""), text, flags=re.I)
    text = re.sub(r"(UTC|GMT)(?=[+-])", "", text)  # dateutil would turn the sign round, as POSIX does
    # A date without a year stays in the year 1, which is out of range.
    return parser.parse(text, default=datetime.min, tzinfos=_zone_offset)


def _zone_offset(name: str | None, offset: int | None) -> Any:
    if name is None or offset is not None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError(f"unknown time zone {name}")
    return _ZONE_HOURS[name] * HOUR


def read_zone(name: str | None) -> tzinfo:
    if not name:
        return UTC

    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return datetime.strptime(name, "%z").tzinfo or UTC if name[0] in "+-" else ZoneInfo(name)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise UserError(f"unknown time zone {name!r}; write one like Europe/Moscow or +03:00") from None


def read_moment(text: str | None, now: float, zone: tzinfo = UTC) -> float | None:
    """One end of a time range: a date, a duration before `now`, or None where it is left open."""
    if not text:
        return None
    try:
        is_duration = text[-1] in "smhdw" and text[:-1].replace(".", "", 1).isdecimal()
        return max(0.0, now - seconds(text)) if is_duration else read_time(text, zone)
    except ValueError:
        raise UserError(
            f"{text!r} is not a time; write Unix seconds, 2015-07-31T14:05Z, or a duration such as 12h"
        ) from None


def read_period(
    since: str | None, until: str | None, now: float, zone: tzinfo = UTC
) -> tuple[float | None, float | None]:
    """Both ends, as `read_moment` reads them."""
    start, end = read_moment(since, now, zone), read_moment(until, now, zone)
    if start is not None and end is not None and start >= end:
        raise UserError("since must be earlier than until", code="backwards")
    return start, end


def seconds_to_wait(retry_after: str) -> float:
    """From HTTP's Retry-After, which holds seconds or a date. 0 if it holds neither."""
    try:
        return float(retry_after) if retry_after.isdecimal() else read_time(retry_after) - time.time()
    except ValueError:
        return 0.0
