"""One run of `cluster`: a file's messages go through the query and a method, and out in several shapes."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from streamclust.config import Settings
from streamclust.domain.message import Message, concerning, version, withdrawals
from streamclust.domain.story import Copies, FrontPage, Story, Totals
from streamclust.engine import view_of
from streamclust.engine.facts.rows import tones_of_messages
from streamclust.engine.facts.story_log import Junk
from streamclust.engine.view.junk import VERDICTS
from streamclust.export import MessageRow, message_rows
from streamclust.history import History
from streamclust.lab.plan import Plan
from streamclust.offline.file_order import FileOrder
from streamclust.second_core import TwoCoreAnalyzer
from streamclust.text.analyzer import Analyzer

_TEXTS_KEPT = 200  # of each story, to choose its quotes from

Batches = Iterable[list[Message]]


class FileClustering:
    def __init__(self, query: str, plan: Plan, settings: Settings) -> None:
        self._query, self._plan, self._settings = query, plan, settings
        self._analyzer = TwoCoreAnalyzer.of(settings)
        self._rows: Callable[[dict[int, str]], Iterable[MessageRow]] = lambda headlines: []
        self._memberships: dict[str, dict[int, float]] = {}
        self._top: Callable[[int], list[Story]] = lambda n: []
        self._hidden: Callable[[int], Junk | None] = lambda story: None
        self._totals: Totals | None = None
        self.history = History(self._analyzer, settings)
        self.matched, self.remarks = 0, list[str]()

    def cluster(self, batches: Batches) -> None:
        history = self.history
        for batch in self._analyzer.expecting(matching(batches, self._query, self._analyzer)):
            history.add(batch)
        stats = history.stats
        self.matched, self._top, self._rows = stats.matched, history.top, history.rows
        self._hidden, self._totals = history.hidden, history.totals()
        counts = {
            "left out {:,} with the id and the text of an earlier one": stats.skipped.duplicates,
            "left out {:,} that had been deleted": stats.removed + stats.skipped.erased,
            "took {:,} as edits of earlier ones with the same id": stats.edited,
        }
        self.remarks = [remark.format(count) for remark, count in counts.items() if count]
        if self._plan.method != "stream" and stats.matched:
            self._batch([message for message, _, _ in history.assignments()])

    def page(self, title: str, top: int) -> FrontPage:
        return FrontPage(
            subscription=title,
            updated=time.time(),
            matched=self.matched,
            stories=self._top(top),
            totals=self._totals,
        )

    def assignments(self, order: FileOrder) -> Iterator[dict[str, Any]]:
        for key, place, story, macro, tone, category in order.joined(self._rows({})):
            hidden = None if story is None else self._hidden(story)
            line = place | {
                "story": story,
                "macro": macro,
                "hidden": hidden,
                "tone": tone,
                "category": category,
            }
            yield line | {"memberships": self._memberships.get(key)} if self._memberships else line

    def rows(self, headed: int) -> Iterable[MessageRow]:
        """Each message with its story; the `headed` best stories come with their headlines."""
        return self._rows({story.id: story.headline for story in self._top(headed)})

    def copies(self, stories: list[Story]) -> Callable[[int], list[Copies]]:
        texts: dict[int | None, dict[str, Copies]] = {story.id: {} for story in stories}
        for message, story, _, _, tone, *_ in self._rows({}):
            if (known := texts.get(story)) is not None and (
                len(known) < _TEXTS_KEPT or message.text in known
            ):
                known.setdefault(message.text, Copies(message, 0, tone=tone)).count += 1
        return lambda story: list(texts[story].values())

    def _batch(self, messages: list[Message]) -> None:
        from streamclust.lab.corpus import Corpus
        from streamclust.lab.methods import cluster

        found = cluster(Corpus(messages, self._analyzer, self._settings), self._plan)
        view = view_of(self._analyzer, messages, found.labels)
        if found.memberships:
            self._memberships = dict(zip(map(version, messages), found.memberships, strict=True))
        self._rows = lambda headlines: self.history.with_categories(
            message_rows(view, np.arange(len(view)), headlines)
        )
        ids = np.unique(view.story_ids)
        verdicts = dict(zip(ids.tolist(), view.judge(ids)[0].tolist(), strict=True))
        self._top, self._hidden = view.top, lambda story: VERDICTS[verdicts[story]]


def matching(batches: Batches, query: str, analyzer: Analyzer) -> Batches:
    """Of each batch, the messages that concern a subscription with this query."""
    if query.strip() == "*":
        return batches
    from streamclust.text.matcher import Matcher

    matcher = Matcher({"": query}, analyzer.tokenizer)

    def matches(batch: list[Message]) -> list[Message]:
        found = matcher.match(batch, tones_of_messages(batch, analyzer) if matcher.needs_tones else None)
        return [message for _, message in concerning(batch, found.get("", []), withdrawals(batch))]

    return map(matches, batches)
