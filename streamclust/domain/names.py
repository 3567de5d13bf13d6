"""The names that people give to subscriptions. A name is text, and is escaped wherever it could be more."""

import re
import unicodedata

from streamclust.errors import UserError

LONGEST_NAME = 64  # characters

_JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling, and of emoji


class WrongName(UserError):
    def __init__(self, name: str, reason: str, code: str) -> None:
        super().__init__(f"{name[:80]!r} cannot name a subscription: {reason}", code, most=LONGEST_NAME)


def check_name(name: str) -> None:
    if not re.search(r"\w", name):  # which also rules out . and .., that no URL can hold
        raise WrongName(name, "it needs a letter or a digit", code="name_wordless")
    if len(name) > LONGEST_NAME:
        raise WrongName(name, f"it has over {LONGEST_NAME} characters", code="name_long")
    if name != name.strip():
        raise WrongName(name, "it starts or ends with a space", code="name_sign")
    for sign in name:
        # Grafana has no way to escape a backslash in a label.
        if sign == "\\" or not (sign.isprintable() or sign in _JOINERS):
            called = unicodedata.name(sign, "invisible character").lower()
            raise WrongName(name, f"it holds the sign {sign!r} ({called})", code="name_sign")


def file_name(name: str) -> str:
    """A subscription's name as a file name, without the signs that make a path or that Windows refuses.

    >>> file_name('24/7 "News"')
    '24_7 _News_'
    """
    return re.sub(r'[/\\:*?"<>|]|^[.~-]', "_", name)
