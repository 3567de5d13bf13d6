"""Messages oldest first, in bounded memory, however the file was sorted."""

import heapq
import operator
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from streamclust.config import DAY
from streamclust.domain.message import Message
from streamclust.files.changes import after_their_posts
from streamclust.files.remarks import Remarks
from streamclust.files.spool import Extents, Spool

BATCH = 4096
RUN = 100_000  # messages sorted in memory at once
_RUN_CHARACTERS = 32_000_000
_EXTRA_COST = 60  # the memory that each value of `extra` takes, in characters

Run = list[Message]


def oldest_first(
    batches: Iterable[list[Message]], remarks: Remarks, *, may_not_end: bool = False
) -> Iterator[list[Message]]:
    """Sort by time, on disk if need be. Equal times keep their order, and changes follow their posts.

    A message without a time gets its neighbour's as `near`, and stays with it.

    Args:
        may_not_end: The input is a pipe. If it is long and begins oldest first, it is passed on as it comes.
    """
    batches = iter(batches)
    first, is_all = _run(batches)
    times = [m.ts for m in first if m.ts is not None and not (m.edited or m.deleted)]
    if is_all and len(times) == len(first) and times == sorted(times):  # as most files are
        yield from (first[start : start + BATCH] for start in range(0, len(first), BATCH))
        return
    rises, falls = sum(map(operator.lt, times, times[1:])), sum(map(operator.gt, times, times[1:]))
    backwards = falls > rises
    is_streamed = is_all or (may_not_end and falls * 3 <= rises and times[:1] <= times[-1:])
    # A spent iterator lets go of its list, so the first run is not held to the end.
    runs = _with_near(
        chain(iter([first]), () if is_all else iter(lambda: _run(batches)[0], [])), waits=not is_streamed
    )
    del first, times
    runs = (sorted(run[::-1] if backwards else run, key=_time) for run in runs)
    messages = _streamed(runs, remarks) if is_streamed else _merged(runs, backwards=backwards)
    while batch := list(islice(messages, BATCH)):
        yield batch


def _time(message: Message) -> float:
    return message.ts or message.near or 0.0


def _characters(messages: list[Message]) -> int:
    extras = [message.extra for message in messages if message.extra]
    values = chain.from_iterable(map(dict.values, extras))
    texts = sum([len(message.text) for message in messages])
    return texts + sum(map(len, values)) + _EXTRA_COST * sum(map(len, extras))


def _has_changes(run: Run) -> bool:
    return any([message.edited or message.deleted for message in run])  # noqa: C419 - twice as fast


def _run(batches: Iterator[list[Message]]) -> tuple[Run, bool]:
    """Read as many messages as are sorted at once, and say whether that was all."""
    run: Run = []
    characters = 0
    for batch in batches:
        run += batch
        characters += _characters(batch)
        if len(run) >= RUN or characters >= _RUN_CHARACTERS:
            return run, False
    return run, True


def _with_near(runs: Iterator[Run], *, waits: bool) -> Iterator[Run]:
    """Give each undated message the last time before it, and those at the top the first time there is."""
    last = None
    if waits:
        last, runs = _look_ahead(runs)
    for run in runs:
        if last is None:
            last = _first_time(run)
        for message in run:
            if message.ts is None:
                if message.near is None:
                    message.near = last
            elif not message.deleted:  # a delete may repeat the time of a post far away
                last = message.ts
        yield run


def _first_time(run: Run) -> float | None:
    return next((message.ts for message in run if message.ts is not None), None)


def _look_ahead(runs: Iterator[Run]) -> tuple[float | None, Iterator[Run]]:
    """The first time in any run, and all the runs."""
    spool = Spool(Message)
    undated: list[Extents] = []
    time, dated = None, []
    for run in runs:
        if (time := _first_time(run)) is not None:
            dated.append(run)
            break
        undated.append(spool.write(run))
    return time, chain((list(spool.read(extents)) for extents in undated), iter(dated), runs)


def _streamed(runs: Iterable[Run], remarks: Remarks) -> Iterator[Message]:
    reached = 0.0
    for run in filter(None, runs):
        middle = _time(run[len(run) // 2])
        if 0 < middle < reached - DAY:
            remarks.general.append("a later part goes back in time; give it as a file, which is sorted whole")
        reached = middle or reached
        yield from after_their_posts(run.copy) if _has_changes(run) else run


def _merged(runs: Iterable[Run], *, backwards: bool) -> Iterator[Message]:
    spool = Spool(Message)
    spooled: list[tuple[Extents, float, float]] = []
    has_changes = False
    for run in runs:
        spooled.append((spool.write(run), _time(run[0]), _time(run[-1])))
        has_changes = has_changes or _has_changes(run)
    parts, starts, ends = zip(*(spooled[::-1] if backwards else spooled), strict=True)

    def read() -> Iterator[Message]:
        if all(map(operator.le, ends, starts[1:])):
            return chain.from_iterable(map(spool.read, parts))
        return iter(heapq.merge(*map(spool.read, parts), key=_time))

    return after_their_posts(read) if has_changes else read()
