"""Tones, counts and yes-or-no values as people write them. Each reader gives None for what it cannot read."""

import re
import unicodedata
from typing import Any

from streamclust.domain.message import Tone
from streamclust.formats.times import AmbiguousDate, read_time

_MAX_LENGTH = 64
_MAX_COUNT = 10**15
_EARLIEST_MARK = 1e8  # exports write a time in 1970 for "never"

_TONES: dict[Tone, re.Pattern[str]] = {
    "positive": re.compile(
        r"(\w+ly |very )?pos(itive?|itif|itiv[oa])?|(позитив|положительн)\w*|\+?[15]([.,]0+)?"
    ),
    "neutral": re.compile(r"neu(tral|tr[eoa])?|нейтрал\w*|0([.,]0+)?"),
    "negative": re.compile(
        r"(\w+ly |very )?n[eé]g(ative?|atif|ativ[oa])?|(негатив|отрицательн)\w*|[-−–][15]([.,]0+)?"
    ),
}
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "да", "истина"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", "нет", "ложь"), False
)
_MULTIPLES = {
    "": 1, "k": 10**3, "к": 10**3, "тыс": 10**3, "m": 10**6, "м": 10**6, "млн": 10**6,
    "b": 10**9, "bn": 10**9, "млрд": 10**9,
}  # fmt: skip
_GAPS = re.compile(r"[\s'’]")
# People are counted in whole numbers, so 1.234 and 1,234 are both over a thousand.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,]\d+)?")
_DECIMAL = re.compile(r"(\d+(?:[.,]\d+)?(?:e\+?\d\d?)?)([^\W\d]*)\.?")


def read_tone(value: Any) -> Tone | None:
    word = unicodedata.normalize("NFKC", _word(value)).rstrip(".")
    for tone, spelling in _TONES.items():
        if spelling.fullmatch(word):
            return tone
    return None


def read_count(value: Any) -> int | None:
    """Such as 12345, `12 345`, `12,345`, `12.3K` or `1,2 млн`."""
    if isinstance(value, str):
        word = _GAPS.sub("", _word(value))
        if grouped := _GROUPED.fullmatch(word):
            value = int(grouped[1].replace(grouped[2], ""))
        elif (decimal := _DECIMAL.fullmatch(word)) and decimal[2] in _MULTIPLES:
            value = float(decimal[1].replace(",", ".")) * _MULTIPLES[decimal[2]]
    return round(value) if type(value) in (int, float) and 0 <= value < _MAX_COUNT else None


def read_flag(value: Any) -> bool | None:
    """Read a flag such as "edited". A time, as in `edited_at`, counts as yes."""
    if (flag := _FLAGS.get(_word(value))) is not None:
        return flag
    try:
        return True if read_time(value) >= _EARLIEST_MARK else None
    except AmbiguousDate:
        return True
    except ValueError:
        return None


def _word(value: Any) -> str:
    word = str(value) if isinstance(value, str | int | float) else ""
    return word.strip().lower() if len(word) <= _MAX_LENGTH else ""
