"""A brief on files."""

from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path

import numpy as np

from streamclust.brief.asking import Asked
from streamclust.brief.content import Brief
from streamclust.brief.counting import count_brief, count_coverage
from streamclust.config import Settings
from streamclust.domain.category import AUTO
from streamclust.engine import Engine, StoryView
from streamclust.engine.categories.proposal import propose
from streamclust.engine.intake.retention import Retention
from streamclust.errors import UserError
from streamclust.files.category_file import read_categories
from streamclust.offline.file_clustering import Batches, matching
from streamclust.text.analyzer import Analyzer

Stream = tuple[Batches, dict[str, str]]  # with the query of each name that is drawn from it


def brief_of_files(
    streams: Sequence[Stream], categories: str | None, asked: Asked, settings: Settings
) -> Brief:
    """The first name is the subject. `categories` is a file's path, or "auto"."""
    defined = read_categories(Path(categories)) if categories and categories != AUTO else ()
    views = _views(streams, settings)
    name, view = next(views)
    if not view.counted_span:
        raise UserError(
            f"there is no post with a date for {name}; check the query, or give --field ts=COLUMN"
        )
    brief = count_brief(view, name, asked, propose(view) if categories == AUTO else defined, now=None)
    brief.competitors = [count_coverage(view, name, brief.period, now=None) for name, view in views]
    return brief


def _views(streams: Sequence[Stream], settings: Settings) -> Iterator[tuple[str, StoryView]]:
    """As subscriptions would have them, but no post is too old. Those past capacity are still counted."""
    analyzer = Analyzer.of(settings)
    for batches, queries in streams:
        retentions = (Retention(np.inf, settings.capacity, history=np.inf) for _ in queries)
        engines = [Engine(analyzer, settings, retention=one) for one in retentions]
        copies = zip(tee(batches, len(queries)), queries.values(), strict=True)
        for parts in zip(*(matching(copy, query, analyzer) for copy, query in copies), strict=True):
            for engine, part in zip(engines, parts, strict=True):
                engine.add(part)
        yield from zip(queries, map(Engine.view, engines), strict=True)
