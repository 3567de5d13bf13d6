"""ICU message patterns, filled in. ICU knows each language's plurals and numbers."""

from functools import cache
from typing import TYPE_CHECKING, get_args

from streamclust.domain.one_line import one_line
from streamclust.domain.schedule import Language

if TYPE_CHECKING:
    from icu4py.messageformat import MessageFormat

Phrase = str | tuple[str, str]  # a pattern, or one in English and one in Russian


def fill(phrase: Phrase, language: Language, /, **values: str | float) -> str:
    """
    >>> fill(("{n, plural, one {# day} other {# days}}", "Дней: {n}"), "en", n=1200)
    '1,200 days'
    """
    return _parsed(phrase, language).format(values)  # type: ignore[arg-type]


def fill_line(phrase: Phrase, language: Language, /, **values: str | float) -> str:
    """The same, with users' text among the values made one line."""
    lines = {name: one_line(one) if isinstance(one, str) else one for name, one in values.items()}
    return fill(phrase, language, **lines)


@cache
def _parsed(phrase: Phrase, language: Language) -> "MessageFormat":
    from icu4py.messageformat import MessageFormat  # slow to import, and most commands word nothing

    pattern = phrase if isinstance(phrase, str) else phrase[get_args(Language).index(language)]
    return MessageFormat(pattern, language)
