"""Erasing posts from the stream, and from the disk under it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from redis import ResponseError

from streamclust.domain.message import Message
from streamclust.engine.facts.marks import Erasures, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.intake.known import grave_keys
from streamclust.engine.intake.times import own_times
from streamclust.errors import UserError
from streamclust.growing import Structs
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.erasures import ErasureList
from streamclust.store.stream import chunks

_decode = msgspec.json.Decoder(Message).decode


class ErasureFilter:
    """Finds the messages that the erasures so far cover. `last` is the id of the newest erasure."""

    def __init__(self, client: Client) -> None:
        listed = ErasureList()
        listed.refresh(client)
        self._client, self._erasures, self.last = client, listed.all, listed.last

    def erased(self, messages: Sequence[Message], arrived: float) -> set[int]:
        """The positions of the erased messages.

        An edit need not name its author, so each erased post leaves a hash by which its edits are recognised.
        """
        rows = rows_of(messages)
        gone = _cover(self._erasures, messages, rows, arrived)
        graves = grave_keys(rows)
        if gone.any():
            self._client.sadd(keys.STREAM_GRAVES, *graves[gone].tolist())
        if edits := [at for at, message in enumerate(messages) if message.edited and not message.author]:
            gone[edits] |= np.array(self._client.smismember(keys.STREAM_GRAVES, graves[edits].tolist()), bool)
        return set(np.flatnonzero(gone).tolist())


def _cover(
    erasures: Erasures, messages: Sequence[Message], rows: Structs, arrived: float
) -> NDArray[np.bool_]:
    return erasures.cover(marks_of(rows), own_times(messages, np.full(len(rows), arrived)))


def covered(client: Client, erasures: Erasures) -> Iterator[list[Message]]:
    """Chunk by chunk, the messages that these erasures would take."""
    for entry in chunks.all_entries(client):
        [chunk] = chunks.fetch(client, [entry])
        if messages := chunk and [_decode(record) for record in chunks.unpack(chunk) if record]:
            yield list(compress(messages, _cover(erasures, messages, rows_of(messages), entry.at / 1000)))


def erase(client: Client) -> int:
    """Empty the records that the erasures cover, and say how many."""
    erasures = ErasureFilter(client)
    return sum(_erase_in(client, entry, erasures) for entry in chunks.all_entries(client))


def _erase_in(client: Client, entry: chunks.ChunkEntry, erasures: ErasureFilter) -> int:
    def emptied(records: list[bytes]) -> dict[int, bytes]:
        places = [at for at, record in enumerate(records) if record]
        erased = erasures.erased([_decode(records[at]) for at in places], entry.at / 1000) if places else ()
        return {entry.start + places[at]: b"" for at in erased}

    return chunks.change(client, entry, emptied)


def rewrite_file(client: Client) -> None:
    """Have Redis rewrite its append-only file, which until then still holds the erased posts."""
    _idle(client)
    with suppress(ResponseError):  # one has begun just now, which does as well
        client.bgrewriteaof()
    if _idle(client)["aof_last_bgrewrite_status"] != "ok":
        raise UserError("the posts are erased, but still in Redis's file; free some disk, then erase again")


def _idle(client: Client) -> dict[str, Any]:
    """Wait until no rewrite is under way, and give Redis's report."""
    report = client.info("persistence")
    while report["aof_rewrite_in_progress"] or report["aof_rewrite_scheduled"]:
        time.sleep(0.02)
        report = client.info("persistence")
    return report
