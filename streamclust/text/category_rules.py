"""What an analyst wrote for each category, checked and read as example words or as a query."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from streamclust.domain.category import OTHER, Categories, Category
from streamclust.errors import UserError
from streamclust.text.query import EVERYTHING, And, Field, Not, Or, Query, Words, asks_tone, parse

MOST_CATEGORIES = 50
LONGEST_NAME, LONGEST_EXAMPLES = 80, 2000  # characters

_OTHER_NAMES = (OTHER, "прочее")  # as the page shows it
_QUERY_SYNTAX = re.compile(r'["«“„(*]|(?<!\S)(?:[-−–=@]\S|[A-Za-z]+:[^\s/]|(?:OR|AND|NOT|ИЛИ|И|НЕ)(?!\S))')
_SEPARATORS = re.compile(r"[\s,;|/，、；]+")
_LETTER = re.compile(r"[^\W_]")


class Rule(NamedTuple):
    """A message that matches `query` is in the category, and one that does not match `limit` is not."""

    words: list[str]
    query: Query | None = None
    limit: Query | None = None


def rule_of(examples: str) -> Rule:
    """Text without any of the signs of a query is a list of words.

    >>> rule_of("lost, bag").words
    ['lost', 'bag']
    >>> rule_of('(refund OR "money back") -voucher').words
    ['refund']
    """
    if not _QUERY_SYNTAX.search(examples):
        return Rule([word for word in _SEPARATORS.split(examples) if word])
    query = parse(examples)
    return Rule(_sufficient_words(query), query, _limit(query))


def checked(categories: Iterable[Category]) -> Categories:
    """The categories with their spaces tidied. A UserError names the one at fault."""
    found: dict[str, Category] = {}
    for category in categories:
        name, examples = _tidy(category.name), _tidy(category.examples)
        if len(found) == MOST_CATEGORIES:
            text = f"there are over {MOST_CATEGORIES} categories, which is the limit"
            raise UserError(text, code="too_many_categories", limit=MOST_CATEGORIES)
        _check_name(name)
        if name.casefold() in found:
            text = f"two categories are named {name!r}; join their words, or rename one"
            raise UserError(text, code="category_twice", name=name)
        _check_examples(name, examples)
        found[name.casefold()] = Category(name, examples)
    return tuple(found.values())


def _tidy(text: str) -> str:
    """Control characters, and the invisible ones that come with pasted text, would make two names of one."""
    text = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]", " ", text)
    return " ".join(unicodedata.normalize("NFC", re.sub("[\xad\u200b\ufeff]", "", text)).split())


def _check_name(name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME:
        text = f"a category needs a name of 1 to {LONGEST_NAME} characters, not {name[:LONGEST_NAME]!r}"
        raise UserError(text, code="category_name", limit=LONGEST_NAME)
    if name.casefold() in _OTHER_NAMES:
        text = f"{name!r} is the name for the messages that fit no category; leave it out, or choose another"
        raise UserError(text, code="category_other", name=name)


def _check_examples(name: str, examples: str) -> None:
    if len(examples) > LONGEST_EXAMPLES:
        text = f"category {name!r} has over {LONGEST_EXAMPLES:,} characters of examples, which is the limit"
        raise UserError(text, code="category_too_long", name=name, limit=LONGEST_EXAMPLES)
    if not _LETTER.search(examples):
        text = f"category {name!r} needs some example words, or a query"
        raise UserError(text, code="category_empty", name=name)
    try:
        query = rule_of(examples).query
    except UserError as error:
        raise UserError(f"category {name!r}: {error}", error.code, **error.values, category=name) from None
    if query and asks_tone(query):
        text = f"category {name!r} cannot depend on tone; each category is split by tone anyway"
        raise UserError(text, code="category_tone", name=name)


def _sufficient_words(query: Query) -> list[str]:
    """The words that match the query by themselves. One word of a phrase or of an AND does not."""
    match query:
        case Words([word]):
            return [word.removesuffix("*")]
        case Or(parts):
            return [word for part in parts for word in _sufficient_words(part)]
        case And(parts) if len(wordy := [part for part in parts if not isinstance(part, Not | Field)]) == 1:
            return _sufficient_words(wordy[0])
    return []


def _limit(query: Query) -> Query:
    """The query without its search words, which leaves its exclusions and its fields."""
    match query:
        case Words():
            return EVERYTHING
        case And(parts) | Or(parts):
            return type(query)(tuple(map(_limit, parts)))
    return query
