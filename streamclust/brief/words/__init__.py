"""A reader's language and time zone. ICU knows the plurals and numbers, and Babel the dates."""

import tomllib
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from babel.dates import format_date, format_skeleton, format_timedelta

from streamclust.brief.content import Period
from streamclust.domain.one_line import one_line
from streamclust.domain.phrases import fill, fill_line
from streamclust.domain.schedule import Language

_DATES = {"en": "en_GB", "ru": "ru"}  # with the day first, and 24 hours


class Words:
    def __init__(self, language: Language, zone: tzinfo) -> None:
        self.language, self._zone, self._dates = language, zone, _DATES[language]
        self._patterns = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
        self.columns: dict[str, str] = self._patterns["column"]

    def __call__(self, key: str, **values: str | float) -> str:
        """A sentence, or a part of one. Users' text among the values is made one line."""
        return fill_line(self._patterns[key], self.language, **values)

    def quoted(self, text: str) -> str:
        marks = self._patterns["quotation_marks"]
        return marks[0] + one_line(text).translate(str.maketrans(marks[:2], marks[2:])) + marks[1]

    def number(self, number: int) -> str:
        return fill("{n, number}", self.language, n=number)

    def rounded(self, number: int) -> str:
        return fill("{n, number, ::compact-short}", self.language, n=number)

    def percent(self, share: float | None) -> str:
        """It is never rounded to 0% or 100%."""
        if share is None:
            return "–"
        sign, share = ("<", 0.01) if 0 < share < 0.01 else (">", 0.99) if 0.99 < share < 1 else ("", share)
        return sign + fill("{n, number, percent}", self.language, n=share)

    def local(self, ts: float) -> datetime:
        return datetime.fromtimestamp(max(ts, 0), self._zone)  # the period before may begin before 1970

    def day(self, ts: float) -> str:
        return format_date(self.local(ts), "medium", self._dates)

    def time(self, ts: float, near: float | None = None) -> str:
        """Without the year, if it is that of `near`."""
        local = self.local(ts)
        has_year = near is None or self.local(near).year != local.year
        day = self.day(ts) if has_year else format_skeleton("MMMd", local.date(), locale=self._dates)
        return f"{day}, {local:%H:%M}"

    def period(self, period: Period) -> str:
        since, until = self.time(period.since, period.until), self.time(period.until)
        return self("period", since=since, until=until, zone=str(self._zone))

    def duration(self, seconds: float) -> str:
        return format_timedelta(timedelta(0, seconds), threshold=2, locale=self._dates)
