"""Putting edits and deletions after the posts that they change, whatever their times say."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from streamclust.domain.message import Message
from streamclust.files.spool import SpooledNumbers


def stage(message: Message) -> int:
    """A post comes first (0), then its edits (1), then its delete (2)."""
    return 2 if message.deleted else int(message.edited)


def after_their_posts(read: Callable[[], Iterable[Message]]) -> Iterator[Message]:
    """Hold back each change that comes too early. `read` gives the same messages each time it is called."""
    waits_for = _late_positions(read())
    held: defaultdict[int, list[Message]] = defaultdict(list)
    for position, message in enumerate(read()):
        due = [*held.pop(position, ()), message]
        if stage(message) and (later := waits_for[_key(message, message.source)]) > position:
            held[later] += due
        else:
            yield from sorted(due, key=stage)


def _late_positions(messages: Iterable[Message]) -> SpooledNumbers:
    """For each changed post, the position of the last message that must come before its change."""
    stages, positions = SpooledNumbers(), SpooledNumbers()
    for position, message in enumerate(messages):
        own, own_key = stage(message), _key(message, message.source)
        for key in {own_key, _key(message, None)}:  # a delete need not name the source
            if stages[key] > own:
                positions[key] = position
        if own and own > stages[own_key]:
            stages[own_key] = own
    return positions


def _key(message: Message, source: str | None) -> str:
    return f"{message.id}\n{source or ''}"
