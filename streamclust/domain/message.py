"""A post, as every source delivers it."""

import zlib
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import repeat
from typing import Annotated, Literal

import msgspec

SECONDS_END = 1e11  # the year 5138 in seconds, but only 1973 in milliseconds
Mark = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]  # a hash of a post's id or author

Tone = Literal["positive", "neutral", "negative"]
TONES: tuple[Tone, ...] = ("neutral", "positive", "negative")  # in arrays, a tone is its place here


class Message(msgspec.Struct, gc=False, omit_defaults=True):
    """One post.

    Attributes:
        id: Together with the text, it tells a duplicate from a new message. `7` and `"7"` are the same id.
        ts: When it was posted, in Unix seconds.
        geo: A place name, or "latitude,longitude".
        label: The true story, where one is known. Only evaluation reads it.
        reach: How many people may have seen it.
        extra: The other columns of its row or record, by their own names.
        edited: It is a later version of the post with this id and source.
        deleted: It is not a post, but a notice that the post with this id is gone. The text may be empty.
        near: For an undated row of a file, the time of its neighbours, which gives it a place in the stream.
    """

    text: str
    id: str | int | None = None
    ts: float | None = None
    author: str | None = None
    source: str | None = None
    url: str | None = None
    geo: str | None = None
    label: str | int | None = None
    tone: Tone | None = None
    reach: int | None = None
    extra: dict[str, str] | None = None
    edited: bool = False
    deleted: bool = False
    near: float | None = None

    @property
    def is_deletion(self) -> bool:
        """Whether its post was deleted. With `edited` too, it only left a query: see `withdrawals`."""
        return self.deleted and not self.edited


def content_id(message: Message) -> str:
    """An id for a message that has none: a hash of its text, author, source and time.

    These ids are stored, so the hash must never change.
    """
    ts = None if message.ts is None else float(message.ts)
    content = msgspec.msgpack.encode((message.text, message.author, message.source, ts))
    return blake2b(content, digest_size=10).hexdigest()


def text_sums(texts: Iterable[str]) -> list[int]:
    """Checksums that are the same in every process and release."""
    return list(
        map(zlib.crc32, map(str.encode, map(str.strip, texts), repeat("utf-8"), repeat("surrogatepass")))
    )


def version(message: Message) -> str:
    """A key that a message and its duplicates share: its text's checksum and its id."""
    return f"{text_sums([message.text])[0]} {message.id}"


def withdrawals(messages: Sequence[Message]) -> dict[int, Message]:
    """The messages that a subscription must get even if they do not match its query, by position.

    Those are the deletions and the edits, since it may hold their posts. An edit that does not match is
    marked as both edited and deleted, which means that its post no longer matches.
    """
    return {
        at: msgspec.structs.replace(one, edited=not one.deleted, deleted=True)
        for at, one in enumerate(messages)
        if one.edited or one.deleted
    }


def concerning(
    messages: Sequence[Message], matches: list[int], withdrawn: dict[int, Message]
) -> list[tuple[int, Message]]:
    """The messages that a query matches and the other `withdrawals`, in order, with their positions."""
    found = {at: messages[at] for at in matches if not messages[at].deleted}
    return sorted((withdrawn | found).items()) if withdrawn else list(found.items())
