"""Whether two messages with one id are versions of one post, since channels and spreadsheets reuse ids."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, TypeVar

from msgspec.structs import replace

from streamclust.config import HOUR
from streamclust.domain.message import Message
from streamclust.domain.quoting import split_quote

_WORD = re.compile(r"\w+")
_MOSTLY = 0.6  # of the longer text's words

Relation = Literal["same", "newer", "older"]
_Post = TypeVar("_Post")


def relation(message: Message, is_timed: bool, kept: Message) -> Relation | None:
    """What a message is to a kept one with its id and source. None if it is another post."""
    if message.text.strip() == kept.text.strip():
        return "same"
    if is_anothers(message, kept):
        return None
    if message.edited:
        is_older = kept.edited and is_timed and (message.ts or 0) < (kept.ts or 0)
        return "older" if is_older else "newer"
    at_once = is_timed and message.ts == kept.ts
    if kept.edited:
        return "older" if at_once or _share_words(message, kept) else None
    return "newer" if at_once and message.author == kept.author and _share_words(message, kept) else None


def _share_words(a: Message, b: Message) -> bool:
    ours, theirs = (set(_WORD.findall(split_quote(one.text)[0].casefold() or one.text)) for one in (a, b))
    return len(ours & theirs) >= _MOSTLY * max(len(ours), len(theirs), 1)


def completed(edit: Message, kept: Message) -> Message:
    """The edit, with each field that it lacks taken from the earlier version."""
    lacking = (field for field in Message.__struct_fields__ if getattr(edit, field) is None)
    return replace(edit, **{field: getattr(kept, field) for field in lacking})


def is_anothers(message: Message, kept: Message) -> bool:
    """Whether it has another author and other words, and so is another post, however it is marked."""
    differ = bool(message.author and kept.author and message.author != kept.author)
    return differ and not _share_words(message, kept)


def may_concern(message: Message, namesakes: Collection[Message]) -> bool:
    """False if it surely is not about any of these earlier messages with its id."""
    if message.deleted:
        return bool(namesakes or (message.text and message.is_deletion))
    return any(other.deleted or relation(message, message.ts is not None, other) for other in namesakes)


def may_be_deleted(written: float, deleted: float) -> bool:
    """Whether a deletion can mean this post. One written well after it only reuses the id."""
    return not written > deleted + HOUR


def deletable(
    deletion: Message, time: float, posts: Sequence[_Post], written: Sequence[float]
) -> list[_Post]:
    """The earlier posts that a deletion may mean.

    If its time is only its neighbour's in a file, that time can narrow the choice but not rule all out.
    """
    older = [post for post, at in zip(posts, written, strict=True) if may_be_deleted(at, time)]
    return older if older or deletion.ts is not None else list(posts)


def unlikeness(deletion: Message, kept: Message) -> tuple[bool, bool]:
    """A sort key. Among posts with its id, a deletion means the one most like it, or else the latest."""
    return kept.text != deletion.text, kept.source != deletion.source
