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
from streamclust.engine.view.junk.scorer import VERDICTS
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
        self._totals: Totals | None = None
        self.history = History(self._analyzer, settings)
        self._stories: History | _BatchStories = self.history
        self.matched, self.remarks = 0, list[str]()

    def cluster(self, batches: Batches) -> None:
        history = self.history
        for batch in self._analyzer.expecting(matching(batches, self._query, self._analyzer)):
            history.add(batch)
        stats = history.stats
        self.matched, self._totals = stats.matched, history.totals()
        counts = {
            "left out {:,} with the id and the text of an earlier one": stats.skipped.duplicates,
            "left out {:,} that had been deleted": stats.removed + stats.skipped.erased,
            "took {:,} as edits of earlier ones with the same id": stats.edited,
        }
        self.remarks = [remark.format(count) for remark, count in counts.items() if count]
        if self._plan.method != "stream" and stats.matched:
            self._stories = _BatchStories(history, self._plan, self._analyzer, self._settings)

    def page(self, title: str, top: int) -> FrontPage:
        return FrontPage(
            subscription=title,
            updated=time.time(),
            matched=self.matched,
            stories=self._stories.top(top),
            totals=self._totals,
        )

    def assignments(self, order: FileOrder) -> Iterator[dict[str, Any]]:
        memberships = self._stories.memberships if isinstance(self._stories, _BatchStories) else {}
        for key, place, story, macro, tone, category in order.joined(self._stories.rows({})):
            hidden = None if story is None else self._stories.hidden(story)
            line = place | {
                "story": story,
                "macro": macro,
                "hidden": hidden,
                "tone": tone,
                "category": category,
            }
            yield line | {"memberships": memberships.get(key)} if memberships else line

    def rows(self, headed: int) -> Iterable[MessageRow]:
        """Each message with its story; the `headed` best stories come with their headlines."""
        return self._stories.rows({story.id: story.headline for story in self._stories.top(headed)})

    def copies(self, stories: list[Story]) -> Callable[[int], list[Copies]]:
        texts: dict[int | None, dict[str, Copies]] = {story.id: {} for story in stories}
        for message, story, _, _, tone, *_ in self._stories.rows({}):
            if (known := texts.get(story)) is not None and (
                len(known) < _TEXTS_KEPT or message.text in known
            ):
                known.setdefault(message.text, Copies(message, 0, tone=tone)).count += 1
        return lambda story: list(texts[story].values())


class _BatchStories:
    """A history's messages, grouped again by a batch method. It answers as a `History` does."""

    def __init__(self, history: History, plan: Plan, analyzer: Analyzer, settings: Settings) -> None:
        from streamclust.lab.corpus import Corpus
        from streamclust.lab.methods import cluster

        messages = [message for message, _, _ in history.assignments()]
        found = cluster(Corpus(messages, analyzer, settings), plan)
        self._history, self._view = history, view_of(analyzer, messages, found.labels)
        self.memberships = dict(zip(map(version, messages), found.memberships or (), strict=False))
        ids = np.unique(self._view.story_ids)
        self._verdicts = dict(zip(ids.tolist(), self._view.judge(ids)[0].tolist(), strict=True))

    def top(self, n: int) -> list[Story]:
        return self._view.top(n)

    def hidden(self, story: int) -> Junk | None:
        return VERDICTS[self._verdicts[story]]

    def rows(self, headlines: dict[int, str]) -> Iterable[MessageRow]:
        return self._history.with_categories(message_rows(self._view, np.arange(len(self._view)), headlines))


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
