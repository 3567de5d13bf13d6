"""The server's way to Redis. However many readers there are, it reads and computes each thing once."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import redis

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store import reader
from streamclust.store.connection import Client, connect
from streamclust.web.shared_answers import SharedAnswers
from streamclust.web.snapshot import Snapshot, UnknownStory

if TYPE_CHECKING:
    from streamclust.text.analyzer import Analyzer

T = TypeVar("T")

SHARE_SECONDS = 0.1  # for which readers share one read of a front page
MOST_REPLICAS = 8  # subscriptions whose messages are in memory at once
MOST_ANSWERS = 64  # remembered for each
BULKY = (Snapshot.quotes, Snapshot.rows, Snapshot.story_rows)  # of these, only the latest is remembered
REST = 8  # a replica that took a second to load is good for this many


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.front_page = SharedAnswers(lambda name: reader.front_page(self.client, name), SHARE_SECONDS)
        self.last_event_id = SharedAnswers(
            lambda name: reader.last_event_id(self.client, name), SHARE_SECONDS
        )
        self.statuses = SharedAnswers(lambda _: reader.statuses(self.client), 5 * SHARE_SECONDS)
        self._thread = ThreadPoolExecutor(1, "replicas")  # neither they nor the analyzer are thread-safe
        self._replica = lru_cache(MOST_REPLICAS)(lambda name: _Follower(self, name))
        self._changed: dict[str, float] = {}

    @cached_property
    def client(self) -> Client:
        """Connects at first use, so that the page can say so when Redis is away."""
        try:
            return connect(self.settings)
        except UserError as error:
            raise redis.ConnectionError(str(error)) from None

    @cached_property
    def analyzer(self) -> "Analyzer":
        from streamclust.text.analyzer import Analyzer  # a server that nobody asks never loads the compiler

        return Analyzer.load(self.settings.models)

    async def ask(self, name: str, question: Callable[..., T], *arguments: Any) -> T:
        """Call a method of the subscription's `Snapshot`."""

        def answer() -> T:
            return self._replica(name).answer(question, arguments, self._changed.get(name, 0))

        return await asyncio.wrap_future(self._thread.submit(answer))

    def note_change(self, name: str) -> None:
        """Whoever has changed something expects to see it in the very next answer."""
        self._changed[name] = time.monotonic()
        self.front_page.forget(name)
        self.statuses.forget("")


class _Follower:
    """A replica that is refreshed only as often as its size allows, and the answers that it has given."""

    def __init__(self, backend: Backend, name: str) -> None:
        from streamclust.store.replica import Replica

        self._name, self._analyzer = name, backend.analyzer
        self._replica = Replica(backend.client, name, backend.analyzer, backend.settings)
        self._engine: object = None
        self._answers: dict[Any, Any] = {}
        self._read = self._good_until = 0.0

    def answer(self, question: Callable[..., T], arguments: tuple[Any, ...], changed: float) -> T:
        if changed >= self._read or time.monotonic() >= self._good_until:
            self._refresh()
        try:
            return self._remembered(question, arguments)
        except UnknownStory:  # it may be newer than the replica
            self._refresh()
            return self._remembered(question, arguments)

    def _remembered(self, question: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        if (key := (question, arguments)) not in self._answers:
            if len(self._answers) >= MOST_ANSWERS or question in BULKY:
                self._answers.clear()
            self._answers[key] = question(self._snapshot, *arguments)
        return self._answers[key]

    def _refresh(self) -> None:
        started, spent = time.monotonic(), time.thread_time()
        engine = self._replica.engine()
        if engine is not self._engine:
            self._snapshot = Snapshot(self._name, engine.view(), self._analyzer.tokenizer)
            if self._engine is not None:  # the first load's time is mostly the compiler's
                self._good_until = time.monotonic() + REST * (time.thread_time() - spent)
            self._engine, self._answers = engine, {}
        self._read = started
