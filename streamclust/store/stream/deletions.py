"""Purging: removing deleted posts from the stream of `up`, and from Redis's file on disk."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from streamclust.domain.message import Message, text_sums
from streamclust.engine.intake import versions
from streamclust.errors import UserError
from streamclust.formats.records import encode
from streamclust.store.connection import FAILURES, Client
from streamclust.store.stream import chunks
from streamclust.store.stream.erasing import rewrite_file
from streamclust.store.stream.topic import committed
from streamclust.system.threads import in_background

log = logging.getLogger(__name__)

SHORTEST_PAUSE, LONGEST_PAUSE = 5.0, 1800.0  # seconds

# The pause is this many times the last purge's cost, since a purge reads the whole stream and rewrites
# Redis's file.
_PAUSE = 200
_NAMESAKES = 8  # the latest posts with one id that a record is compared with
_DELETED = b'"deleted":true'  # a quote inside a text is escaped


class _Named(msgspec.Struct, gc=False):
    id: str | int | None = None


class _Record(NamedTuple):
    offset: int
    entry: chunks.ChunkEntry
    message: Message


_named, _message = msgspec.json.Decoder(_Named).decode, msgspec.json.Decoder(Message).decode


def purging(client: Client, topic: str) -> AbstractContextManager[None]:
    """Purge in the background during the block, whenever the subscriptions have read further."""

    def run(stopping: threading.Event) -> None:
        pause, purged, rewritten = SHORTEST_PAUSE, 0, -1
        while not stopping.wait(pause):
            # Processor time, since a busy worker slows this thread.
            began, rewriting = time.thread_time(), 0.0
            try:
                with suppress(*FAILURES):  # the worker logs Redis's failures
                    read = committed(client, topic)
                    if (end := chunks.state(client).end if read is None else read) != purged:
                        # The file is rewritten after any new deletion, even if the stream no longer has its
                        # post. The file may still hold a subscription's copy.
                        if (last := purge(client, end, stopping.is_set)) > rewritten:
                            rewriting = _timed_rewrite(client)
                        purged, rewritten = end, max(last, rewritten)
            except UserError:
                log.warning("Deleted posts are still in Redis's file. Free some disk.")
            cost = time.thread_time() - began + rewriting
            pause = min(max(SHORTEST_PAUSE, _PAUSE * cost), LONGEST_PAUSE)

    return in_background("deletions", run)


def _timed_rewrite(client: Client) -> float:
    began = time.monotonic()
    rewrite_file(client)
    return time.monotonic() - began


def purge(client: Client, end: int, is_stopped: Callable[[], bool] = bool) -> int:
    """Empty the deleted posts before offset `end`.

    Return the last offset of such a post or deletion, or -1.
    """

    def read() -> Iterator[tuple[chunks.ChunkEntry, bytes]]:
        for entry in chunks.all_entries(client):
            if entry.start >= end or is_stopped():
                return
            if chunk := chunks.fetch(client, [entry])[0]:
                yield entry, chunk

    ids = {str(_named(one).id) for _, chunk in read() for one in chunks.unpack(chunk) if _DELETED in one}
    by_id = defaultdict[str, list[_Record]](list)
    for entry, chunk in read() if ids else ():
        for offset, value in enumerate(chunks.unpack(chunk), entry.start):
            if value and offset < end and (id := str(_named(value).id)) in ids:
                by_id[id].append(_Record(offset, entry, _message(value)))
    changes, last = defaultdict[chunks.ChunkEntry, dict[int, bytes]](dict), -1
    for records in by_id.values() if not is_stopped() else ():
        for record, value in _changes(records):
            last = max(last, record.offset)
            if value != encode(record.message):
                changes[record.entry][record.offset] = value
    # In order, so that a kill leaves no post without the deletion that comes after it.
    for entry in sorted(changes):
        chunks.change(client, entry, lambda _, values=changes[entry]: values)  # type: ignore[misc]
    return last


def _changes(records: list[_Record]) -> Iterator[tuple[_Record, bytes]]:
    """The new value of each record that changes, among records that share one id.

    A deleted post is emptied. Its deletion stays, with the checksums of the removed texts in `extra`, so that
    a replay of the post is removed too. But if another post has the same id, the deletion is emptied as well,
    or a new subscription would apply it to that post.
    """
    posts = _posts([record for record in records if not record.message.deleted])
    repeats = defaultdict[bytes, list[_Record]](list)
    for record in records:
        if record.message.deleted:
            repeats[encode(record.message)].append(record)
    spent = []
    for deletion, *others in repeats.values():
        removed = dict(deletion.message.extra or {})
        if meant := _meant(deletion, posts):
            posts.remove(meant)
            removed |= dict.fromkeys(_sums(meant), "removed")
            yield from ((version, b"") for version in meant)
        spent += [(one, removed) for one in (deletion, *others)]
    for record, removed in spent:
        bare = replace(record.message, text="", extra=removed or None)
        yield record, b"" if posts and removed else encode(bare)


def _sums(post: list[_Record]) -> list[str]:
    return list(map(str, text_sums(version.message.text for version in post)))


def _posts(records: list[_Record]) -> list[list[_Record]]:
    """Group records with one id by post. There may be several, since channels and spreadsheets reuse ids."""
    posts: list[list[_Record]] = []
    for record in records:
        new = record.message
        for post in reversed(posts[-_NAMESAKES:]):
            earlier = (one.message for one in post[-_NAMESAKES:] if one.message.source == new.source)
            if any(versions.relation(new, new.ts is not None, old) for old in earlier):
                post.append(record)
                break
        else:
            posts.append([record])
    return posts


def _meant(deletion: _Record, posts: list[list[_Record]]) -> list[_Record] | None:
    """The post that a deletion refers to, by the engine's rule: an earlier one, or else the next one."""
    notice = deletion.message
    if notice.extra:  # its post is gone already, so it applies only to a replay or a late edit
        posts = [post for post in posts if post[0].message.edited or notice.extra.keys() & _sums(post)]
    named = [post for post in posts if not notice.source or notice.source == post[-1].message.source]
    before = [post for post in named if post[0].offset < deletion.offset]
    before = versions.deletable(notice, _time(deletion), before, [_time(post[0]) for post in before])
    earlier = [post for post in before if not versions.is_anothers(notice, post[-1].message)]
    after = [post for post in named if post[0].offset > deletion.offset]
    later = [post for post in after if versions.may_be_deleted(_time(post[0]), _time(deletion))]
    best = min(earlier[::-1], key=lambda post: versions.unlikeness(notice, post[-1].message), default=None)
    return best or next(iter(later), None)


def _time(record: _Record) -> float:
    return record.message.ts or record.message.near or record.entry.at / 1000
