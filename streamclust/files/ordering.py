"""Messages oldest first, in bounded memory, however the file was sorted."""

import heapq
import operator
import tempfile
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import IO

import msgspec

from streamclust.files.remarks import Remarks
from streamclust.message import Message

BATCH = 4096
RUN = 100_000  # messages sorted in memory at once
_RUN_CHARACTERS = 32_000_000
_CHUNK = 256  # messages of each spooled run that a merge holds
_DAY = 86_400

_Timed = tuple[float, Message]


def oldest_first(batches: Iterable[list[Message]], remarks: Remarks) -> Iterator[list[Message]]:
    """Sort by time. A message without one stays with its neighbour, and equal times keep their order.

    A long file that begins oldest first is streamed on trust. Any other long one is sorted on disk.
    """
    runs = _runs(batches)
    first, is_all = next(runs)
    times = [message.ts for message in first if message.ts is not None]
    rises, falls = sum(map(operator.lt, times, times[1:])), sum(map(operator.gt, times, times[1:]))
    if falls > rises:
        first.reverse()
    rest = (run[::-1] if falls > rises else run for run, _ in runs)
    ordered = map(_sorted, chain([first], rest))
    messages: Iterator[Message]
    if is_all or (falls * 3 <= rises and times[:1] <= times[-1:]):
        messages = chain.from_iterable(_on_trust(ordered, remarks))
    else:
        messages = _merged(ordered, backwards=falls > rises)
    del first, times
    while batch := list(islice(messages, BATCH)):
        yield batch


def _runs(batches: Iterable[list[Message]]) -> Iterator[tuple[list[Message], bool]]:
    """Runs that fit in memory, and whether each is the last."""
    run: list[Message] = []
    characters = 0
    for batch in batches:
        if len(run) >= RUN or characters >= _RUN_CHARACTERS:
            yield run, False
            run, characters = [], 0
        run += batch
        characters += sum([len(message.text) for message in batch])
    yield run, True


def _times(run: list[Message]) -> list[float]:
    times: list = [message.ts for message in run]
    if None not in times:
        return times
    first = next((ts for ts in times if ts is not None), 0.0)
    return list(accumulate(times, lambda last, ts: last if ts is None else ts, initial=first))[1:]


def _sorted(run: list[Message]) -> list[Message]:
    times = _times(run)
    if all(map(operator.le, times, times[1:])):
        return run
    return [run[position] for position in sorted(range(len(run)), key=times.__getitem__)]


def _on_trust(runs: Iterable[list[Message]], remarks: Remarks) -> Iterator[list[Message]]:
    reached = 0.0
    for run in runs:
        middle = run[len(run) // 2].ts if run else None
        if middle is not None and middle < reached - _DAY:
            remarks.general.append("a later part goes back in time; sort the file by date for better stories")
        reached = middle or reached
        yield run


def _merged(runs: Iterable[list[Message]], *, backwards: bool) -> Iterator[Message]:
    with tempfile.TemporaryFile() as spool:
        spooled = [_read_back(spool, _spool(spool, run)) for run in runs]
        for _, message in heapq.merge(*(spooled[::-1] if backwards else spooled), key=operator.itemgetter(0)):
            yield message


def _spool(spool: IO[bytes], run: list[Message]) -> list[tuple[int, int]]:
    """Write a run, and return the offset and size of each of its chunks."""
    timed = zip(_times(run), run, strict=True)
    extents = []
    while chunk := list(islice(timed, _CHUNK)):
        extents.append((spool.tell(), spool.write(msgspec.msgpack.encode(chunk))))
    return extents


def _read_back(spool: IO[bytes], extents: list[tuple[int, int]]) -> Iterator[_Timed]:
    for offset, size in extents:
        spool.seek(offset)
        yield from msgspec.msgpack.decode(spool.read(size), type=list[_Timed])
