"""What an export adds to messages, and how reading takes it off again."""

import re
from collections.abc import Container

from streamclust.formats.fields import bare, find_fields

STORY_COLUMNS = ("story", "macro", "story_headline")
EXPORT_MARK = "story_headline"  # a table or record that has this name is an export of ours
# This column repeats the tone if the model guessed it, so that reading the export back does not take the
# guess for a label.
GUESS_COLUMN = "guessed_tone"
# These are named so that an export can be read back.
MESSAGE_COLUMNS = (
    "id", "date (UTC)", "author", "text", "source", "url", "geo", *STORY_COLUMNS, "tone", "reach",
    GUESS_COLUMN,
)  # fmt: skip
CATEGORY_COLUMN = "category"  # only where categories are defined. Otherwise the name is free for users
LABEL_COLUMN = "label"
OVERFLOW_COLUMN = "extra"  # a JSON object of the values that got no column of their own

_PREFIX = "extra."
_OWN_NAMES = {bare(name) for name in (*MESSAGE_COLUMNS, OVERFLOW_COLUMN)}
_OWN_FIELDS = find_fields(MESSAGE_COLUMNS)

# Apostrophes that are there already get one more, so that taking one off restores any text.
_START = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# Where the list separator is a semicolon, Excel begins a cell after each one, whatever the quotes say.
_INNER_START = r"""(?='*[ "]{0,9}(?:=|[+\-@][^\s;]{1,64}[(|]))"""
_FORMULA, _GUARDED = re.compile(_START), re.compile(f"'{_START}")
_INNER_FORMULA, _INNER_GUARDED = (
    re.compile(rf"[;\n\r]{_INNER_START}"),
    re.compile(rf"([;\n\r])'{_INNER_START}"),
)


def column_name(key: str, taken: Container[str] = ()) -> str:
    """The column for a key of `extra`. One that could be taken for a column of ours gets a prefix."""
    clashes = (
        bare(key) in _OWN_NAMES or bare(key) in taken or find_fields([*MESSAGE_COLUMNS, key]) != _OWN_FIELDS
    )
    return _PREFIX + key if clashes or not key or key.startswith(_PREFIX) else key


def extra_key(column: str) -> str:
    return column.removeprefix(_PREFIX)


def guarded(text: str) -> str:
    """With an apostrophe wherever a spreadsheet that opens a CSV file would see a formula begin."""
    if ";" in text or "\n" in text or "\r" in text:
        text = _INNER_FORMULA.sub(r"\g<0>'", text)
    return f"'{text}" if not text[:1].isalnum() and _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    if "'" not in cell:
        return cell
    return _INNER_GUARDED.sub(r"\1", cell[1:] if _GUARDED.match(cell) else cell)
