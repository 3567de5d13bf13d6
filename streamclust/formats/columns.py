"""Which column is which field.

A column with one of the field's usual names is chosen if its values fit. Otherwise the values decide.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from streamclust.formats.fields import MAX_NAME, USUAL_RANKS, bare, says_utc
from streamclust.formats.messages import TIME_OF_DAY
from streamclust.formats.spellings import read_count, read_tone
from streamclust.formats.times import AmbiguousDate, read_time

SAMPLE = 200  # rows

_JUDGED = 20  # values of a column
_MOST = 0.8
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800

NUMBER = re.compile(r"[-+]?\d+(?:,\d{3})*(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
LINK = re.compile(r"https?://\S+")
_FLAG = re.compile(r"true|false|yes|no|да|нет", re.IGNORECASE)
_NESTED = re.compile(r"""\[?\{["'].*|\[["'].*\]|\[\]|<a href=.*</a>""", re.DOTALL)
_DATED = re.compile(r"\b(?:19|20)\d\d|\d[./-]\d\d?[./-]\d.* \d\d?:\d\d")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}")  # about a word, in a script without spaces
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_POINT = re.compile(r"[-+]?\d{1,3}(?:[.,]0+)?")
_SCALES = ({-1, 0, 1}, {-5, 0, 5})
_WRAPPED_TITLE = re.compile("(title|headline) (rendered|raw|text|value|content|main|t)")
_X_APP = re.compile(r"<a href=.*</a>|Twitter (?:for .{2,20}|Web (?:App|Client)|Media Studio)|TweetDeck")


class Column:
    """A name, and the first values that are not empty."""

    def __init__(self, name: str, values: Sequence[str] = ()) -> None:
        self.name, self.values = name, values

    @cached_property
    def words(self) -> str:
        """`authorMeta.nickName` is "author meta nick name"."""
        return " ".join(_NAME_PART.findall(self.name[:MAX_NAME])).casefold()

    @cached_property
    def length(self) -> float:
        """The mean length of its values, in words."""
        starts = [value[:2000] for value in self.values]
        return sum(len(text.split()) + len(_UNSPACED.findall(text)) for text in starts) / (len(starts) or 1)

    @property
    def variety(self) -> float:
        return len(set(self.values)) / (len(self.values) or 1)

    def mostly(self, test: Callable[[str], object]) -> bool:
        judged = self.values[:: len(self.values) // _JUDGED + 1]
        return bool(judged) and sum(bool(test(value)) for value in judged) >= _MOST * len(judged)

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.words))


def is_date(value: str) -> bool:
    """Whether it is a date that is written out, and not just a number."""
    return bool(_DATED.search(value[:64])) and not NUMBER.fullmatch(value) and _is_time(value)


def is_typed(value: str) -> bool:
    """Whether it is a number, a link or a date, and so neither a column's name nor a sentence."""
    return bool(NUMBER.fullmatch(value) or LINK.fullmatch(value)) or is_date(value)


def _is_time(value: str, earliest: float = 0, latest: float = float("inf")) -> bool:
    try:
        return earliest <= read_time(value) <= latest
    except AmbiguousDate:
        return True
    except ValueError:
        return False


def _has_words(column: Column) -> bool:
    return not column.mostly(lambda value: is_typed(value) or _FLAG.fullmatch(value))


def _is_prose(column: Column) -> bool:
    is_varied = column.variety >= 0.3
    return column.length >= 3 and is_varied and _has_words(column) and not column.mostly(_NESTED.fullmatch)


def _is_name(column: Column) -> bool:
    return column.length <= 6 and _has_words(column) and not column.mostly(_NESTED.fullmatch)


def _is_tone(column: Column) -> bool:
    """Numbers count as tones only on a scale around zero. On a scale of stars, 1 is not positive."""
    if column.mostly(NUMBER.fullmatch):
        points = {float(value.replace(",", ".")) for value in column.values if _POINT.fullmatch(value)}
        is_whole = column.mostly(_POINT.fullmatch)
        return is_whole and any(points <= scale for scale in _SCALES)
    return any(map(read_tone, column.values[:_JUDGED]))


_ANOTHERS = (
    "retweeted|retweet|quoted|quote .+|reply|replied|parent|mentioned|mentions|to|fwd|forward(ed)?|query"
)
_PERSON = (
    "authors?|user|owner|poster|sender|reviewer|commenter|customer|creator|account|profile|member|writer|by"
    "|influencer|screen|nick|автора?|пользовател[ья]|autor|auteur|usuario|(be)?nutzer|verfasser|yazar"
)
_HANDLE = "user ?name|(screen|short|nick) ?name|handle|login|ник|никнейм|логин"
_WHEN = "time|date|timestamp|datetime|created?|published|posted|sent|at|utc|ts|epoch|дата|время"
_TEXT = (
    "text[eo]?|tweet|message|content|body|comment|review|post|caption|snippet|sentence|article|abstract"
    "|description|feedback|complaint|narrative|текст|сообщени[ея]"
)
_OUTLET = (
    "source|channel|chat|site|website|domain|platform|network|publisher|publication|outlet|subreddit"
    "|community|forum|newspaper|источника?|канала?|площадк[аи]|сми|сообществ[оа]|чата?|quelle|fuente|fonte"
)


def _may_be_text(column: Column) -> bool:
    is_about_author = column.says(f"bio|({_PERSON}|channel) .*(description|about)")
    is_other = is_about_author or column.says(f"{_ANOTHERS}|title|name|address|location")
    return not is_other and _is_prose(column)


def _may_be_time(column: Column) -> bool:
    is_other = column.says(
        f"{_ANOTHERS}|{_PERSON}|version|join(ed)?|birth\\w*|рождения|регистрации|edit\\w*|delet\\w*"
    )
    is_fetched = column.says("(collect|scrap|crawl|retriev|fetch|export|download|expir)\\w*|выгрузки|сбора")
    return not (is_other or is_fetched) and holds_times(column)


def holds_times(column: Column) -> bool:
    is_named = column.says(_WHEN) and not column.says("id")
    return column.mostly(
        lambda value: is_date(value) or (is_named and _is_time(value, _YEAR_2000, _YEAR_2100))
    )


def _may_be_author(column: Column) -> bool:
    if column.says(f"{_ANOTHERS}|{_OUTLET}|type|тип|пол|возраст") or not _is_name(column):
        return False
    if column.says(f"({_PERSON}|{_HANDLE})( (\\w+ )*name)?$"):
        return True
    # A bare "name" may as well be a product's, which would be the same in row after row.
    is_bare = column.words in ("name", "имя", "фио") or column.mostly(re.compile(r"@\w+").fullmatch)
    is_nameless = not column.name and column.mostly(re.compile(r"[^\W\d]\w{2,19}").fullmatch)
    return (is_bare and column.variety >= 0.3) or (is_nameless and column.variety > 0.5)


def _may_be_source(column: Column) -> bool:
    is_named = column.says(f"({_OUTLET}|page(?= name))( (\\w+ )*(name|title|username))?$")
    return (
        is_named and not column.says(f"{_ANOTHERS}|type|тип") and _is_name(column) and not holds_apps(column)
    )


def holds_apps(column: Column) -> bool:
    """In X's data the "source" is the app that a post was written in, and most people use X's own."""
    return 2 * sum(bool(_X_APP.fullmatch(value)) for value in column.values) > len(column.values)


def _may_be_link(column: Column) -> bool:
    is_other = column.says(
        f"{_ANOTHERS}|{_PERSON}|{_OUTLET}|image|img|photo|avatar|media|thumb\\w*|display|cover"
    )
    return not is_other and column.variety >= _MOST and column.mostly(LINK.fullmatch)


def _is_count(column: Column) -> bool:
    return column.mostly(lambda value: read_count(value) is not None)


def _named(pattern: str, test: Callable[[Column], bool]) -> Callable[[Column], bool]:
    return lambda column: column.says(pattern) and not column.says(_ANOTHERS) and test(column)


class _Rule(NamedTuple):
    # Whether a column with a usual name has fitting values.
    fits: Callable[[Column], bool] = lambda column: True
    # Whether a column with another name could be the field.
    may_be: Callable[[Column], bool] = lambda column: False
    merit: Callable[[Column], Any] = lambda column: 0  # which of several such columns is best


_RULES = {
    "title": _Rule(may_be=lambda column: bool(_WRAPPED_TITLE.fullmatch(column.words))),
    "text": _Rule(_has_words, _may_be_text, lambda column: (column.says(_TEXT), column.length)),
    "ts": _Rule(
        lambda column: column.mostly(_is_time),
        _may_be_time,
        lambda column: (
            not column.says("updated?|modified|indexed|added|local|last|обновления"),
            column.says("created?|published|publication|posted|публикации"),
            not column.mostly(lambda value: ":" not in value and not value.isdigit()),
        ),
    ),
    "clock": _Rule(
        may_be=_named("time|hour|heure|hora|uhrzeit|время", lambda c: c.mostly(TIME_OF_DAY.match))
    ),
    "author": _Rule(_has_words, _may_be_author, lambda column: (column.says(_HANDLE), len(column.values))),
    "source": _Rule(
        lambda column: not (holds_apps(column) or column.mostly(NUMBER.fullmatch)),
        _may_be_source,
        lambda column: len(column.values),
    ),
    "url": _Rule(may_be=_may_be_link, merit=lambda column: column.says("url|link|permalink|ссылка")),
    "geo": _Rule(may_be=_named("(location|city)$", _is_name)),
    "tone": _Rule(_is_tone, _named("sentiment|tone|tonality|polarity|тональность", _is_tone)),
    "reach": _Rule(
        may_be=_named(
            "(reach|audience|impressions?|views?|followers?|subscribers?)( count)?$"
            "|охват|аудитория|просмотр\\w+|подписчик\\w+",
            _is_count,
        )
    ),
    "quoted": _Rule(may_be=lambda column: column.says(f"quoted? (\\w+ )?({_TEXT})$") and _is_prose(column)),
    "quoted_author": _Rule(may_be=lambda column: column.says(f"quoted? (\\w+ )+({_HANDLE})$")),
}


def choose_columns(columns: Sequence[Column], given: Mapping[str, int]) -> dict[str, int]:
    """Field -> position. With no values to judge by, the usual names decide alone."""
    chosen = dict(given)
    fields = [field for field in _RULES | USUAL_RANKS if field not in given]
    if "text" in given:
        fields = [field for field in fields if field not in ("title", "opening")]
    spellings = [bare(column.name) for column in columns]
    unfit: dict[str, int] = {}
    for field in fields:
        ranks, fits = USUAL_RANKS[field], _RULES.get(field, _Rule()).fits
        free = (at for at, name in enumerate(spellings) if name in ranks and at not in chosen.values())
        named = sorted(free, key=lambda at: ranks.index(spellings[at]))
        if fitting := [at for at in named if columns[at].values and fits(columns[at])]:
            # A half-empty column is passed over, unless it is the text, whose gaps are filled from another
            # column.
            enough = 0 if field == "text" else max(len(columns[at].values) for at in fitting) / 2
            chosen[field] = next(at for at in fitting if len(columns[at].values) >= enough)
        elif named and not (field == "tone" and columns[named[0]].mostly(NUMBER.fullmatch)):
            unfit[field] = named[0]
    # The text comes last, since a place or a name of several words could pass for one.
    for field in sorted((field for field in fields if field not in chosen), key="text".__eq__):
        taken = {*chosen.values(), *(at for other, at in unfit.items() if other not in (field, "ts"))}
        others = {at: column for at, column in enumerate(columns) if column.values and at not in taken}
        found = _best(field, others, chosen)
        if (found := unfit.get(field) if found is None else found) is not None:
            chosen[field] = found
    if "ts" in chosen.keys() - given and "clock" not in chosen:
        chosen["ts"] = _in_utc(columns, chosen["ts"])
    return chosen


def _in_utc(columns: Sequence[Column], local: int) -> int:
    """Beside `date`, a column such as `date_gmt` has the same times, and in a known zone."""
    twins = {bare(columns[local].name) + zone for zone in ("", "utc", "gmt")}
    for at, column in enumerate(columns):
        is_whole = len(column.values) >= len(columns[local].values)
        if says_utc(column.name) and bare(column.name) in twins and is_whole and column.mostly(_is_time):
            return at
    return local


def _best(field: str, others: Mapping[int, Column], chosen: Mapping[str, int]) -> int | None:
    rule = _RULES.get(field, _Rule())
    found: Iterable[int] = (at for at, column in others.items() if rule.may_be(column))
    if field == "text" and "title" in chosen:  # a title serves as the text, so a mere guess is not needed
        found = (at for at in found if others[at].says(_TEXT))
    return max(found, key=lambda at: rule.merit(others[at]), default=None)


def describe(columns: Sequence[Column], chosen: Mapping[str, int]) -> str:
    """One line of the columns that are used, and of what is missing."""

    def name(at: int) -> str:
        spelled = " ".join(columns[at].name[:60].split()) if at < len(columns) else ""
        return "".join(filter(str.isprintable, spelled)) or str(at + 1)

    used = ", ".join(f"{field}={name(chosen[field])}" for field in USUAL_RANKS if field in chosen)
    missing = {field: field for field in ("ts", "author", "source") if field not in chosen}
    if "ts" in missing:
        dates = [at for at, column in enumerate(columns) if at not in chosen.values() and holds_times(column)]
        missing["ts"] = f"time (if it is {name(dates[0])}, give --field ts=NAME)" if dates else "time"
    return f"columns: {used or 'none'}" + (f"; no {', no '.join(missing.values())}" if missing else "")
