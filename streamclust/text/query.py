"""The query language, from text to a tree. It imports little, so that checking a query is quick."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from streamclust.domain.message import TONES
from streamclust.errors import UserError

LONGEST_QUERY = 10_000  # characters
DEEPEST_NESTING = 32  # brackets and negations, one inside another
SHORTEST_PREFIX = 2  # characters before a star
FIELDS = ("author", "source", "tone")

_GRAMMAR = r"""
?any: all (_OR all)*
?all: unit (_AND? unit)*
?unit: NOT unit -> negation
     | OPEN any _CLOSE -> group
     | STAR -> everything
     | FIELD (WORD | PHRASE) -> field
     | EXACT? (WORD | PHRASE) -> words

_OR.2: /(OR|ИЛИ)(?![^\s("«“„])/
_AND.2: /(AND|И)(?![^\s("«“„])/
NOT.2: /(NOT|НЕ)(?![^\s("«“„])|[-−–](?=[^\s)])/
FIELD.2: /[A-Za-z]+:(?!\/)/
STAR.2: /\*(?![^\s)])/
EXACT: "="
OPEN: "("
_CLOSE: ")"
PHRASE: /"[^"]*"|«[^»]*»|[“„][^“”]*[“”]/
WORD: /[^\s()"«»“”„=|][^\s()"«»“”„|]*/
%ignore /\s+/
"""
_LINK = re.compile(r"://|\w\.[a-z][a-z0-9.-]{1,62}/", re.IGNORECASE)
_NEARNESS = re.compile(r"(?:NEAR/|.*~|/)\d+")  # as other search tools write it
_LETTER = re.compile(r"[^\W_]")
_PREFIX = re.compile(rf"[^*]*[^\W_]{{{SHORTEST_PREFIX}}}\*")


@dataclass(frozen=True)
class Words:
    """One word, or several in a row, as typed: each may have a # or @ before it and a star after it."""

    words: tuple[str, ...]
    exact: bool = False


@dataclass(frozen=True)
class Field:
    name: str
    value: str


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query = Words | Field | Not | And | Or
EVERYTHING = And(())


class _Mistake(Exception):
    """What is wrong at a place in the query."""

    def __init__(self, at: int | None, reason: str, *, code: str) -> None:
        self.at, self.reason, self.code = at or 0, reason, code


@lru_cache(maxsize=4096)
def parse(query: str) -> Query:
    """Read a query, or raise a UserError that points at the mistake.

    >>> parse("bank -loan")
    And(parts=(Words(words=('bank',), exact=False), Not(part=Words(words=('loan',), exact=False))))
    """
    if len(query) > LONGEST_QUERY:
        reason = f"the query has {len(query):,} characters; the limit is {LONGEST_QUERY:,}"
        raise UserError(reason, code="query_long", most=LONGEST_QUERY)
    if not query.strip():
        raise UserError("the query is empty; write some words, or * for every message", code="query_empty")
    if query == "*":
        return EVERYTHING
    try:
        return _build(_read(query), depth=0)
    except _Mistake as mistake:
        at = mistake.at
        excerpt = f"{query[max(at - 30, 0) : at]}▶{query[at : at + 30]}"
        printable = "".join(character if character.isprintable() else " " for character in excerpt)
        reason = f"wrong query at character {at + 1}, {mistake.reason}: {printable}"
        raise UserError(reason, mistake.code, excerpt=printable) from None


def parse_subscribed(query: str) -> Query:
    """The same for a subscription, whose posts must not depend on a correction or on the tone model."""
    if asks_tone(parsed := parse(query)):
        raise UserError(
            "a subscription's query cannot have tone:, as a post's tone can change once it is taken; "
            "subscribe without it, and use it in a search or an alert rule",
            code="query_tone_subscribed",
        )
    return parsed


def leaves(query: Query, is_wanted: bool = True) -> Iterator[tuple[Words | Field, bool]]:
    """Its words and fields, each with False if the query rules it out."""
    match query:
        case Not(part):
            yield from leaves(part, not is_wanted)
        case And(parts) | Or(parts):
            for part in parts:
                yield from leaves(part, is_wanted)
        case _:
            yield query, is_wanted


def asks_tone(query: Query) -> bool:
    return any(isinstance(leaf, Field) and leaf.name == "tone" for leaf, _ in leaves(query))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", maybe_placeholders=False)


def _read(query: str) -> Tree:
    try:
        return _parser().parse(query)
    except UnexpectedCharacters as error:
        if error.char == "|":
            raise _Mistake(error.pos_in_stream, "write OR instead of |", code="query_bar") from None
        raise _Mistake(error.pos_in_stream, "this quotation mark has no pair", code="query_quote") from None
    except UnexpectedToken as error:
        at = len(query) if error.token.type == "$END" else error.token.start_pos
        if "WORD" in error.expected and "_CLOSE" not in error.expected:
            raise _Mistake(at, "a word or a phrase must come here", code="query_word") from None
        if at == len(query):
            raise _Mistake(at, "a closing bracket is missing", code="query_unclosed") from None
        raise _Mistake(at, "this bracket was never opened", code="query_unopened") from None


def _build(tree: Tree, depth: int) -> Query:
    children: list[Any] = tree.children
    match tree.data, children:
        case "any" | "all" as kind, parts:
            return (Or if kind == "any" else And)(tuple(_build(part, depth) for part in parts))
        case "group" | "negation" as kind, [sign, part]:
            if depth == DEEPEST_NESTING:
                raise _Mistake(
                    sign.start_pos, f"the limit of nesting is {DEEPEST_NESTING} levels", code="query_deep"
                )
            inner = _build(part, depth + 1)
            return inner if kind == "group" else Not(inner)
        case "field", [name, value]:
            return _field(name, value)
        case "words", [*exact, words]:
            return _words(words, exact=bool(exact))
    return EVERYTHING


def _unquoted(token: Token) -> str:
    return token[1:-1] if token.type == "PHRASE" else str(token)


def _field(label: Token, value: Token) -> Field:
    name = label[:-1].lower()
    if name not in FIELDS:
        raise _Mistake(
            label.start_pos,
            "the only fields are author:, source: and tone: (quote other text)",
            code="query_field",
        )
    if name == "tone":
        if (tone := _unquoted(value).strip().lower()) not in TONES:
            raise _Mistake(value.start_pos, "a tone is positive, neutral or negative", code="query_tone")
        return Field(name, tone)
    if value.type == "WORD" and "*" in value:
        raise _Mistake(value.start_pos, f"{name}: takes a whole name, without a star", code="query_name_star")
    if not _unquoted(value).replace("@", "").strip():
        raise _Mistake(value.start_pos, "the name is empty", code="query_name_empty")
    return Field(name, _unquoted(value))


def _words(token: Token, exact: bool) -> Words:
    text = _unquoted(token)
    if not _LETTER.search(text):
        raise _Mistake(token.start_pos, "only letters and digits can be searched for", code="query_sign")
    if _LINK.search(text):
        raise _Mistake(token.start_pos, "links are not searched", code="query_link")
    if token.type == "WORD" and _NEARNESS.fullmatch(text):
        raise _Mistake(
            token.start_pos, 'there is no search by distance; use AND, or a "phrase"', code="query_distance"
        )
    if token.type == "WORD" and text.endswith((",", ";")):
        at = token.end_pos - 1  # type: ignore[operator]
        raise _Mistake(at, "join words with OR or AND, not with punctuation", code="query_comma")
    if any("*" in word and not _PREFIX.fullmatch(_without_marks(word)) for word in text.split()):
        raise _Mistake(
            token.start_pos,
            f"a star must end a word, after {SHORTEST_PREFIX} letters or more",
            code="query_star",
        )
    return Words(tuple(text.split()), exact)


def _without_marks(word: str) -> str:
    """Accents and vowel signs may stand between the letters before a star."""
    return "".join(sign for sign in word if unicodedata.category(sign)[0] != "M")
