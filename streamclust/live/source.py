"""The base class of every kind of live source, and the batches that it yields."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar
from urllib.parse import SplitResult

from streamclust.config import Settings, seconds
from streamclust.domain.message import Message, content_id, text_sums
from streamclust.formats.rejected import Rejected
from streamclust.live.memory import Memory
from streamclust.live.network import Network
from streamclust.store.sources import Address

_PARSERS = ThreadPoolExecutor(3)  # more threads would only take the GIL from the streaming sources
_Parsed = TypeVar("_Parsed")


class OtherKind(Exception):
    """The address only looked like one of this kind, so the next kind that claims it gets it."""


@dataclass
class Batch:
    """What one step of reading a source gave.

    Attributes:
        messages: Oldest first, each with an id that comes out the same when it is fetched again.
        skipped: How many posts gave no message.
        warning: What the user should know though reading goes on, such as of a gap.
        sources: Further sources to add.
    """

    messages: list[Message] = field(default_factory=list)
    skipped: int = 0
    warning: str | None = None
    sources: list[Address] = field(default_factory=list)

    def add(self, outcomes: Iterable[Message | Rejected]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Message):
                self.messages.append(outcome)
            else:
                self.skipped += 1


Batches = AsyncGenerator[Batch, None]


class Source(ABC):
    """One kind of source. A subclass implements `claims` and `read`.

    After each batch that `read` yields, its messages are written to the topic, and only then are `place` and
    `seen` saved. After an error or a kill, a new object goes on from what was saved.

    Attributes:
        pause: Seconds from the end of one `read` to the next.
        retries: Seconds before the first retry, and the most to which they double.
    """

    kind: ClassVar[str]
    retries: ClassVar[tuple[float, float]] = (15, 1800)

    def __init__(self, address: str, network: Network, memory: Memory, settings: Settings) -> None:
        self.address, self.network, self.settings = address, network, settings
        self.place, self.seen = memory.place, memory.seen
        self.pause = seconds(settings.poll_every)

    @staticmethod
    @abstractmethod
    def claims(url: SplitResult) -> bool: ...

    @abstractmethod
    def read(self) -> Batches:
        """Yield all that is new, for ever if it is a stream. A `UserError` is shown as the last error."""

    def unseen(self, messages: list[Message], remembered: int) -> list[Message]:
        """Keep only the new messages and the changed ones, which are marked as edits.

        It is for a source that shows the same posts at each poll. The latest `remembered` posts are
        remembered.
        """
        texts: dict[str | int, int] = {}
        for message, text in zip(messages, text_sums(one.text for one in messages), strict=True):
            message.id = content_id(message) if message.id is None else message.id
            if texts.setdefault(message.id, text) != text:
                self.place["reuses_ids"] = True  # from now on, a post is known by its id and its text
        found = []
        for message in messages:
            text, url = text_sums([message.text, message.url or ""])
            key = f"{message.id} {text}" if self.place.get("reuses_ids") else str(message.id)
            old_text, old_url, old_ts = self.seen.get(key, (None, None, None))
            if text != old_text:
                message.edited |= bool((message.url and url == old_url) or (old_ts and message.ts == old_ts))
                found.append(message)
            self.seen[key] = [text, url, message.ts]
        self.seen.keep_latest(max(remembered, len(messages)))
        return found


async def parsed(parse: Callable[..., _Parsed], *arguments: object) -> _Parsed:
    """Run slow parsing in a thread, so that it holds up no other source."""
    return await asyncio.get_running_loop().run_in_executor(_PARSERS, parse, *arguments)
