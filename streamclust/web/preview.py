"""What a query matches among the latest messages of the topic, before anybody subscribes to it."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from streamclust.config import Settings
from streamclust.domain.message import Message, content_id
from streamclust.domain.topic import Record
from streamclust.store.connection import Client
from streamclust.web.shared_answers import SharedAnswers

if TYPE_CHECKING:
    from streamclust.text.tokens import Tokenizer

MOST_RECORDS = 10_000
MOST_BYTES = 4 << 20
SHARE_SECONDS = 5.0  # One read of the topic serves this long, while somebody types a query.
EXAMPLES = 5


class Preview(msgspec.Struct):
    """Of the topic's latest `read` messages, `query` has `matched` so many. The last are the `examples`."""

    query: str
    read: int
    matched: int
    examples: list[Message]


class _Post(NamedTuple):
    message: Message
    arrived: float


class Previews:
    """It imports the readers and the matcher only at the first preview, since they are slow to load."""

    def __init__(self, client: Callable[[], Client], settings: Settings) -> None:
        self._client, self._settings = client, settings
        self._latest = SharedAnswers(lambda _: self._read(), SHARE_SECONDS)
        self._thread = ThreadPoolExecutor(1, "previews")  # the tokenizer is not thread-safe

    async def of(self, query: str) -> Preview:
        posts = await self._latest.get("")
        return await asyncio.wrap_future(self._thread.submit(self._match, query, posts))

    def forget(self) -> None:
        """The topic has changed, and whoever changed it expects to see that."""
        self._latest.forget("")

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from streamclust.text.tokens import Tokenizer

        return Tokenizer()

    def _read(self) -> list[_Post]:
        if self._settings.data:
            from streamclust.store.stream.topic import latest_records as of_stream

            return _current_posts(of_stream(self._client(), MOST_RECORDS, MOST_BYTES), self._settings)
        from streamclust.kafka.latest import latest_records as of_kafka

        return _current_posts(of_kafka(self._settings, MOST_RECORDS, MOST_BYTES), self._settings)

    def _match(self, query: str, posts: list[_Post]) -> Preview:
        import numpy as np

        from streamclust.engine.facts.marks import marks_of
        from streamclust.engine.facts.rows import in_pieces, rows_of
        from streamclust.engine.intake.times import own_times
        from streamclust.store.erasures import ErasureList
        from streamclust.text.matcher import Matcher

        messages, erased = [post.message for post in posts], ErasureList()
        erased.refresh(self._client())  # Kafka keeps what was erased
        rows, written = rows_of(messages), own_times(messages, np.array([post.arrived for post in posts]))
        is_kept = ~erased.all.cover(marks_of(rows), written)
        messages, matcher = list(compress(messages, is_kept)), Matcher({"": query}, self._tokenizer)
        found = [
            messages[piece.start + at]
            for piece in in_pieces(rows["length"][is_kept])
            for at in matcher.match(messages[piece]).get("", [])
        ]
        return Preview(query, len(messages), len(found), found[: -EXAMPLES - 1 : -1])


def _current_posts(records: Sequence[Record], settings: Settings) -> list[_Post]:
    """The records' posts in the order that they came, without repeats or deleted ones, as last edited."""
    from streamclust.formats.records import Decoder

    decode, deleted = Decoder(settings.fields).decode, set[tuple[str, str | None]]()
    texts: dict[tuple[str, str | None], dict[str, _Post]] = {}  # ids are reused, so one may have several
    for number, record in enumerate(sorted(records, key=lambda record: record.timestamp)):
        for message in decode(record.value):
            if not isinstance(message, Message):
                continue
            if message.id is None:
                message.id = content_id(message) if message.ts else f"@{number}"
            key = str(message.id), message.source
            if message.deleted:
                deleted.add(key)
                continue
            if message.edited:
                texts.pop(key, None)
            texts.setdefault(key, {})[message.text] = _Post(message, record.timestamp / 1000)
    return [
        post
        for (id, source), posts in texts.items()
        if deleted.isdisjoint([(id, source), (id, None)])
        for post in posts.values()
    ]
