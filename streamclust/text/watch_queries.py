"""Checking the watch queries of alert rules, as somebody typed them."""

from collections.abc import Iterable

from streamclust.errors import UserError
from streamclust.text.query import parse

MOST_WATCHES = 50


def checked_watches(typed: Iterable[str]) -> tuple[str, ...]:
    """Each once, and without the blank ones."""
    queries = tuple(dict.fromkeys(filter(None, map(str.strip, typed))))
    if len(queries) > MOST_WATCHES:
        advice = f"a subscription can have {MOST_WATCHES} watch queries; join some with OR"
        raise UserError(advice, code="many_watches", most=MOST_WATCHES)
    for query in queries:
        parse(query)
    return queries
