"""Undoing what scraping tools do to a column's values, such as escaping line breaks.

A column's first values show which repairs it needs.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from streamclust.formats.columns import Column, holds_apps
from streamclust.formats.fields import bare
from streamclust.formats.messages import FieldValues

Mend = Callable[[FieldValues], None]

_SPARE_TEXTS = ("text", "content", "body", "message", "selftext", "caption", "snippet", "contentsnippet")
_SITE = re.compile(r"https?://(?:www\.)?([^/\s]+)/?")
_HANDLE_IN_OBJECT = re.compile(r"""\{.*?["'](?:username|userName|screen_name|handle)["']: ?["']([^"']+)""")
_NAME_IN_OBJECT = re.compile(r"""\{.*?["']name["']: ?["']([^"']+)""")
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\")
_TWITWI_QUOTE = re.compile(r"« (\w+): (.*) — https://\S+ »", re.DOTALL)


def mends_for(columns: Sequence[Column], chosen: Mapping[str, int]) -> list[Mend]:
    text, author, source = (
        columns[chosen[field]] if chosen.get(field, len(columns)) < len(columns) else Column("")
        for field in ("text", "author", "source")
    )
    spares = [c for c in columns if bare(c.name) in _SPARE_TEXTS and c is not text and c.values]
    has_gaps = len(text.values) < max((len(column.values) for column in columns), default=0)
    needed: dict[Mend, object] = {
        partial(_fill_text, [column.name for column in spares]): has_gaps and spares,
        _restore_line_breaks: _has_escaped_breaks(text.values),
        _from_latin1: any(from_latin1(value) != value for value in (*text.values, *author.values)),
        _part_twitwi_quote: any(column.name == "quoted_user" for column in columns),
        _name_author: author.mostly(_name_in_profile),
        _name_x: holds_apps(source),
        _name_site: source.mostly(_SITE.fullmatch),
    }
    return [mend for mend, is_needed in needed.items() if is_needed]


def _fill_text(spares: list[str], values: FieldValues) -> None:
    extra = values.get("extra") or {}
    if not values.get("text") and (name := next(filter(extra.__contains__, spares), None)):
        values["text"], values["extra"] = extra.pop(name), extra or None


def _has_escaped_breaks(texts: Sequence[str]) -> bool:
    """twarc and other tools write a line break as a backslash and an n, which would join the next word."""
    escaped = sum("\\n" in text and not _WINDOWS_PATH.search(text) for text in texts)
    return escaped > 0.02 * len(texts) and not any("\n" in text for text in texts)


def _restore_line_breaks(values: FieldValues) -> None:
    if isinstance(text := values.get("text"), str):
        values["text"] = text.replace("\\r\\n", "\n").replace("\\n", "\n").strip()


def from_latin1(text: str) -> str:
    """Facebook and Instagram write each byte of UTF-8 as a letter of its own, as in "cafÃ©"."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _from_latin1(values: FieldValues) -> None:
    for field in ("text", "title", "author"):
        if isinstance(value := values.get(field), str):
            values[field] = from_latin1(value)


def _part_twitwi_quote(values: FieldValues) -> None:
    text = str(values.get("text"))
    if found := _TWITWI_QUOTE.match(text, max(text.find("« "), 0)):
        values["text"] = text[: found.start()] + text[found.end() :]
        values["quoted_author"], values["quoted"] = f"@{found[1]}", found[2]


def _name_author(values: FieldValues) -> None:
    if name := _name_in_profile(str(values.get("author"))):
        values["author"] = name


def _name_in_profile(cell: str) -> str | None:
    """The author's name, where a cell holds a whole profile object."""
    found = _HANDLE_IN_OBJECT.match(cell) or _NAME_IN_OBJECT.match(cell)
    return found and found[1]


def _name_x(values: FieldValues) -> None:
    values["source"] = "x.com"


def _name_site(values: FieldValues) -> None:
    if found := _SITE.fullmatch(str(values.get("source"))):
        values["source"] = found[1]
