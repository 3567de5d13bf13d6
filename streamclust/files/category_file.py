"""A file of categories: TOML, or lines that only look like it, as a word processor leaves them."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from streamclust.domain.category import Categories, Category
from streamclust.errors import UserError
from streamclust.formats.encodings import guess_encoding

LARGEST_FILE = 1 << 20  # bytes

_SAMPLE = '"Lost Luggage" = "lost bag luggage"'
_QUOTES = "\"“”„«»'‘’"
_LINE = re.compile(rf"(?P<name>[{_QUOTES}].*?[{_QUOTES}]|[^=]+?) ?= ?(?P<examples>.*)")
_QUOTED = re.compile(rf"[{_QUOTES}](.*?)[{_QUOTES}],?(?: ?#[^{_QUOTES}]*)?")
_CLOSES_FIRST = re.compile(r'[^"“”„«»]*[^"“”„«»\s(=:-]["“”»]')  # as in: "lost bag" OR "no bag"


def read_categories(path: Path) -> Categories:
    from streamclust.text.category_rules import checked  # its parser is slow to import

    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UserError(f"cannot read the categories in {path}: {error.strerror}") from None
    try:
        if len(content) > LARGEST_FILE:
            raise UserError(f"it is over {LARGEST_FILE >> 20} MB, which no list of categories is")
        if not (categories := checked(_categories(_text(content)))):
            raise UserError(f"it has no categories; write a line for each, such as {_SAMPLE}")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return categories


def as_toml(categories: Iterable[Category]) -> str:
    """JSON's strings are TOML's too."""
    lines = (b" = ".join(map(msgspec.json.encode, (one.name, one.examples))) for one in categories)
    return "".join(f"{line.decode()}\n" for line in lines)


def from_mapping(table: Mapping[Any, Any]) -> Iterator[Category]:
    """Each name has a text, or a list of words."""
    for name, examples in table.items():
        parts = examples if isinstance(examples, list | tuple) else [examples]
        if not all(isinstance(part, str) for part in (name, *parts)):
            raise UserError(f"category {name!r} needs a name and its words in quotes, such as {_SAMPLE}")
        yield Category(name, " ".join(parts))


def _text(content: bytes) -> str:
    try:
        text = content.decode(guess_encoding(content)).removeprefix("\ufeff")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or text.startswith("{\\rtf"):
        raise UserError("it is not plain text; save it as text in UTF-8")
    return text


def _categories(text: str) -> Iterator[Category]:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        for number, line in enumerate(text.splitlines(), 1):
            yield from _of_line(" ".join(line.split()), number)
    else:
        yield from from_mapping(table["categories"] if _is_one_section(table) else table)


def _is_one_section(table: dict[str, Any]) -> bool:
    return list(table) == ["categories"] and isinstance(table["categories"], dict)


def _of_line(line: str, number: int) -> list[Category]:
    if not line or line.startswith("#") or line == "[categories]":
        return []
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return list(from_mapping(tomllib.loads(line)))
    if not (parts := _LINE.fullmatch(line)) or parts["examples"].startswith("["):
        raise UserError(f"cannot read line {number}, {line[:60]!r}; write one such as {_SAMPLE}")
    return [Category(_unquoted(parts["name"]), _unquoted(parts["examples"]))]


def _unquoted(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    return quoted[1] if quoted and not _CLOSES_FIRST.match(quoted[1]) else text
