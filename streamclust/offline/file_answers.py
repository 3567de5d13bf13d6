"""The brief and the comparison on files, which are counted as subscriptions would be."""

from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from functools import cache
from itertools import tee
from typing import Any

import numpy as np

from streamclust.brief.asking import Asked
from streamclust.brief.content import Brief
from streamclust.brief.counting import count_brief, count_coverage
from streamclust.config import Settings
from streamclust.domain.category import Categories, Comparison
from streamclust.engine import Engine, StoryView
from streamclust.engine.categories.proposal import propose
from streamclust.engine.intake.retention import Retention
from streamclust.errors import UserError
from streamclust.offline.file_clustering import Batches, matching
from streamclust.store import comparing
from streamclust.text.analyzer import Analyzer

Stream = tuple[Batches, dict[str, str]]  # the messages, and the query of each name that is drawn from them


def brief_of_files(
    streams: Sequence[Stream], categories: Categories | str, asked: Asked, settings: Settings
) -> Brief:
    """The first name is the subject. `categories` may be `AUTO`."""
    views = _views(streams, settings)
    name, view = next(views)
    if not view.counted_span:
        raise UserError(
            f"there is no post with a date for {name}; check the query, or give --field ts=COLUMN"
        )
    defined = propose(view) if isinstance(categories, str) else categories
    brief = count_brief(view, name, asked, defined, now=None)
    # A competitor's file may end before the period does, which is then noted as a silence.
    brief.competitors = [count_coverage(view, name, brief.period, now=brief.until) for name, view in views]
    return brief


def compare_files(
    streams: Sequence[Stream],
    since: str | None,
    until: str | None,
    zone: tzinfo,
    categories: Categories | str,
    settings: Settings,
) -> Comparison:
    names = [name for _, queries in streams for name in queries]
    views = cache(lambda: dict(_views(streams, settings)))  # no file is read if there are too many names

    def ask(name: str, question: Callable[..., Any], *arguments: Any) -> Any:
        return question(views()[name], *arguments)

    return comparing.compare(ask, names, since, until, zone, categories)


def _views(streams: Sequence[Stream], settings: Settings) -> Iterator[tuple[str, StoryView]]:
    """No post is too old to be kept. Those past capacity expire, and are still counted."""
    analyzer = Analyzer.of(settings)
    for batches, queries in streams:
        retentions = (Retention(np.inf, settings.capacity, history=np.inf) for _ in queries)
        engines = [Engine(analyzer, settings, alerts=None, retention=one) for one in retentions]
        copies = zip(tee(batches, len(queries)), queries.values(), strict=True)
        for parts in zip(*(matching(copy, query, analyzer) for copy, query in copies), strict=True):
            for engine, part in zip(engines, parts, strict=True):
                engine.add(part)
        yield from zip(queries, map(Engine.view, engines), strict=True)
