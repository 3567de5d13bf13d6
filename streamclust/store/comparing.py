"""Breakdowns of stored subscriptions, for the commands and the API alike."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from operator import attrgetter
from typing import Any

from streamclust.domain.category import MOST_COMPARED, Categories, Comparison
from streamclust.engine.categories.breakdown import break_down
from streamclust.engine.categories.comparison import compare
from streamclust.errors import UserError
from streamclust.formats.times import read_period

Ask = Callable[..., Any]
"""`ask(name, question, *arguments)` calls the question with that subscription's view and the arguments."""

_SPAN, _CATEGORIES = attrgetter("counted_span"), attrgetter("facts.categories")


def compare_subscriptions(
    ask: Ask,
    names: Sequence[str],
    since: str | None,
    until: str | None,
    zone: tzinfo,
    categories: Categories = (),
) -> Comparison:
    """A duration counts back from the newest message of them all.

    Without `categories` each has its own, and one that has none takes those of the first that has some.
    """
    if len(names := list(dict.fromkeys(names))) > MOST_COMPARED:
        text = f"at most {MOST_COMPARED} subscriptions can be compared"
        raise UserError(text, code="too_many_compared", most=MOST_COMPARED)
    spans = {name: span for name in names if (span := ask(name, _SPAN))}
    span = (min(map(min, spans.values())), max(map(max, spans.values()))) if spans else None
    ends = read_period(since, until, span[1] if span else 0, zone)
    own = {name: categories or ask(name, _CATEGORIES) for name in names}
    lender = next(filter(own.get, names), None)
    lent = own[lender] if lender else ()
    found = compare({name: ask(name, break_down, own[name] or lent, *ends, zone, span) for name in names})
    for voice in found.subscriptions:
        voice.categories_of = None if own[voice.name] else lender
        if found.days and voice.name in spans:
            start = datetime.fromtimestamp(spans[voice.name][0], zone).date().isoformat()
            voice.starts_on = start if start > found.days[0] else None
    return found
