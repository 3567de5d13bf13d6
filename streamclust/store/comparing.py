"""Comparing subscriptions or files, for the commands and the API alike."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from operator import attrgetter

from streamclust.domain.category import MOST_COMPARED, Categories, Comparison
from streamclust.engine.categories.breakdown import break_down, count_undated
from streamclust.engine.categories.comparison import side_by_side
from streamclust.engine.categories.proposal import propose
from streamclust.errors import UserError
from streamclust.formats.times import read_period
from streamclust.store.asking import Ask

_SPAN, _CATEGORIES = attrgetter("counted_span"), attrgetter("facts.categories")


def compare(
    ask: Ask,
    names: Sequence[str],
    since: str | None,
    until: str | None,
    zone: tzinfo,
    categories: Categories | str = (),
) -> Comparison:
    """A duration counts back from the newest message of them all.

    `categories` hold for all names, and `AUTO` proposes them from the first. Without any, each name has its
    own, and one that has none takes those of the first that has some.
    """
    if len(names := list(dict.fromkeys(names))) > MOST_COMPARED:
        text = f"at most {MOST_COMPARED} names can be compared"
        raise UserError(text, code="too_many_compared", most=MOST_COMPARED)
    spans = {name: span for name in names if (span := ask(name, _SPAN))}
    span = (min(map(min, spans.values())), max(map(max, spans.values()))) if spans else None
    ends = read_period(since, until, span[1] if span else 0, zone)
    common = ask(names[0], propose) if isinstance(categories, str) else categories
    own = {name: common or ask(name, _CATEGORIES) for name in names}
    lender = next(filter(own.get, names), None)
    lent = own[lender] if lender else ()
    found = side_by_side(
        {name: ask(name, break_down, own[name] or lent, *ends, zone, span) for name in names}
    )
    for voice in found.subscriptions:
        voice.left_out = 0 if ends == (None, None) else ask(voice.name, count_undated)
        voice.categories_of = None if own[voice.name] else lender
        if found.days and voice.name in spans:
            start = datetime.fromtimestamp(spans[voice.name][0], zone).date().isoformat()
            voice.starts_on = start if start > found.days[0] else None
    return found
