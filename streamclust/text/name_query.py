"""The query of a subscription that was given only a name."""

import re
from contextlib import suppress

from streamclust.errors import UserError
from streamclust.text.query import parse_subscribed

_STARTS_WITH_OPERATOR = re.compile(r"[\s(]*(?:[-−–=*]|(?:NOT|НЕ)\b)")  # it would match nearly everything
_SYNTAX = re.compile(r'["«»“”„*/:]')  # signs that mean something even inside a phrase, or that make a link
_AND = re.compile(r"(?<=\S) & (?=\S)")


def query_for(name: str) -> str:
    """The name itself if it reads as a query, and otherwise its words as a phrase.

    >>> query_for("Yahoo!"), query_for("Re:Store")
    ('Yahoo!', '"Re Store"')
    >>> query_for("Procter & Gamble")
    '"Procter & Gamble" OR "Procter and Gamble"'
    """
    if not _STARTS_WITH_OPERATOR.match(name):
        with suppress(UserError):
            parse_subscribed(name)
            return name
    phrase = " ".join(_SYNTAX.sub(" ", name).split())
    spelled_out = _AND.sub(" и " if re.search("[а-я]", phrase, re.IGNORECASE) else " and ", phrase)
    return " OR ".join(f'"{way}"' for way in dict.fromkeys([phrase, spelled_out]))
