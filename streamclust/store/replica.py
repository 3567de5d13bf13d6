"""A read-only copy of a subscription's engine, for questions that the front page cannot answer."""

import time

from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.subscriptions import UnknownSubscription
from streamclust.text.analyzer import Analyzer


class Replica:
    """Restores the engine as of one commit, and again only after a later one. Not thread-safe."""

    def __init__(self, client: Client, name: str, analyzer: Analyzer, settings: Settings) -> None:
        self._client, self._name, self._analyzer, self._settings = client, name, analyzer, settings
        self._keys = keys.of(name)
        self._engine: Engine | None = None
        self._checked = 0.0
        self._revision = b""
        self._messages: dict[bytes, bytes] = {}

    def engine(self, max_age: float = 0.0) -> Engine:
        """The same object until the stories change. Redis is not asked again within `max_age` seconds."""
        if self._engine is None or time.monotonic() - self._checked >= max_age:
            created, revision = self._client.hmget(self._keys.state, "created", "revision")
            if created is None:
                raise UnknownSubscription(self._name)
            if self._engine is None or (revision or b"") != self._revision:
                self._engine = self._restore()
            self._checked = time.monotonic()
        assert self._engine is not None
        return self._engine

    def _restore(self) -> Engine:
        """Fetch only the messages that are new, in pieces, so that the worker's commits never wait long."""
        while True:
            with self._client.pipeline(transaction=True) as step:
                step.hget(self._keys.state, "revision").hkeys(self._keys.messages)
                revision, fields, stories = step.hgetall(self._keys.stories).execute()
            revision = revision or b""
            if revision.partition(b":")[0] != self._revision.partition(b":")[0]:
                self._messages = {}  # another owner may have written other messages under the same fields
            self._revision, self._engine = revision, None
            self._fetch([field for field in fields if field not in self._messages])
            self._messages = {field: self._messages[field] for field in fields if field in self._messages}
            if len(self._messages) == len(fields):  # or else some expired meanwhile
                break
        messages, stories = ({k.decode(): v for k, v in one.items()} for one in (self._messages, stories))
        return Engine.restore(self._analyzer, self._settings, messages, stories)

    def _fetch(self, fields: list[bytes], piece: int = 100) -> None:
        for start in range(0, len(fields), piece):
            some = fields[start : start + piece]
            values = self._client.hmget(self._keys.messages, some)
            self._messages |= {field: value for field, value in zip(some, values, strict=True) if value}
