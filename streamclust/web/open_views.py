"""The subscriptions that readers have open, kept in step with Redis and within a bound of memory."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store.connection import FAILURES, Client
from streamclust.web.snapshot import Snapshot

if TYPE_CHECKING:
    from streamclust.engine.facts.facts import Facts
    from streamclust.store.mirror import Mirror
    from streamclust.text.analyzer import Analyzer

T = TypeVar("T")

FOLLOW_SECONDS = 1.0  # between looks at Redis, so that a question never finds much to catch up with
OPEN_SECONDS = 600  # that a view stays open after its last question
MOST_ANSWERS = 32  # that a view remembers until its next commit


class _OpenView:
    def __init__(self, name: str, mirror: "Mirror") -> None:
        self._name, self.mirror = name, mirror
        self._snapshot: Snapshot | None = None
        self._answers: dict[Any, Any] = {}
        self.asked, self.size = time.monotonic(), 0

    def refresh(self) -> None:
        if self.mirror.refresh():
            self._snapshot, self._answers, self.size = None, {}, self.mirror.facts.size

    def answer(self, question: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        from streamclust.engine import StoryView

        self._snapshot = self._snapshot or Snapshot(self._name, StoryView(self.mirror.facts))
        if question is Snapshot.messages:  # quick to answer, and large to keep
            return question(self._snapshot, *arguments)
        if (key := (question, arguments)) not in self._answers:
            if len(self._answers) >= MOST_ANSWERS:
                self._answers.clear()
            self._answers[key] = question(self._snapshot, *arguments)
        return self._answers[key]


class OpenViews:
    """One thread does all the work, as neither the mirrors nor their analyzer are thread-safe."""

    def __init__(self, client: Callable[[], Client], settings: Settings) -> None:
        self._client, self.settings = client, settings
        self._thread, self._open = ThreadPoolExecutor(1, "views"), dict[str, _OpenView]()
        self._models: tuple[str, Analyzer] | None = None  # their version, and the analyzer that has them
        self._questions = 0
        self._following: asyncio.Task[None] | None = None
        self.idle = threading.Event()  # no question is waiting
        self.idle.set()

    async def ask(self, name: str, question: Callable[..., T], *arguments: Any) -> T:
        """Call a method of the subscription's `Snapshot`, as of its last commit."""
        self._following = self._following or asyncio.create_task(self._follow())
        self._questions += 1
        self.idle.clear()
        try:
            return await asyncio.wrap_future(
                self._thread.submit(lambda: self._fresh(name).answer(question, arguments))
            )
        finally:
            self._questions -= 1
            if not self._questions:
                self.idle.set()

    def copy(self, name: str) -> Snapshot:
        """A snapshot for the calling thread, with an analyzer of its own. Later commits leave it alone."""
        from streamclust.engine import StoryView
        from streamclust.text.analyzer import Analyzer

        def copied() -> "Facts":
            facts = self._fresh(name).mirror.facts
            return facts.copy(Analyzer(facts.window.analyzer.models, facts.window.analyzer.tone.model))

        return Snapshot(name, StoryView(self._thread.submit(copied).result()))

    def _analyzer(self) -> "Analyzer":
        """It has the workers' models. When those change, every view is closed, and so opens afresh."""
        from streamclust.store import models  # a server that nobody asks never loads the compiler

        version = models.version(self._client())
        if not self._models or self._models[0] != version:
            self._open.clear()
            self._models = version, models.analyzer(self._client(), self.settings)
        return self._models[1]

    def _fresh(self, name: str) -> _OpenView:
        from streamclust.store.mirror import Mirror

        analyzer = self._analyzer()
        if not (view := self._open.pop(name, None)):
            view = _OpenView(name, Mirror(self._client(), name, analyzer, self.settings))
        self._open[name], view.asked = view, time.monotonic()  # the first is the next to be dropped
        self._refresh(name)
        return view

    def _refresh(self, name: str) -> None:
        if not (view := self._open.get(name)):
            return
        if time.monotonic() - view.asked > OPEN_SECONDS:
            del self._open[name]
            return
        try:
            view.refresh()
        except UserError:  # it is gone, or cannot be read
            del self._open[name]
            raise
        while (
            len(self._open) > 1
            and sum(one.size for one in self._open.values()) > self.settings.view_megabytes << 20
        ):
            del self._open[next(iter(self._open))]

    async def _follow(self) -> None:
        """Refresh the views one by one, so that a question never waits for more than one refresh."""
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            for name in list(self._open):
                with suppress(UserError, *FAILURES):  # the next question will say what is wrong
                    await asyncio.wrap_future(self._thread.submit(self._refresh, name))
