"""Writing a file for a reader, on threads that give way to questions and stop when that reader has left."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from tempfile import TemporaryFile
from typing import BinaryIO, TypeVar

from streamclust.export import Pace
from streamclust.web.open_views import OpenViews
from streamclust.web.snapshot import Snapshot

T = TypeVar("T")
Item = TypeVar("Item")
Write = Callable[[BinaryIO, Snapshot, Pace], T]

AT_ONCE = 2  # exports, since each holds a copy of its subscription's arrays
_ROWS = 20  # between two pauses
_LONGEST_PAUSE = 0.2  # seconds, so that an export finishes even if questions never stop
_LOOK_SECONDS = 0.05

_writers = ThreadPoolExecutor(AT_ONCE, "exports")


class _Abandoned(Exception):
    pass


async def export(
    views: OpenViews, name: str, write: Write[T], has_left: Callable[[], Awaitable[bool]]
) -> tuple[BinaryIO, T] | None:
    """The file, and what `write` gave. None if the reader has left."""
    await views.ask(name, Snapshot.span)  # opens it, or says at once that there is no such subscription
    abandoned = threading.Event()
    job = _writers.submit(_write, views, name, write, abandoned)
    done = asyncio.wrap_future(job)
    try:
        while not (await asyncio.wait([done], timeout=_LOOK_SECONDS))[0]:
            if await has_left():
                return None
        return done.result()
    finally:
        abandoned.set()
        done.cancel()


def _write(views: OpenViews, name: str, write: Write[T], abandoned: threading.Event) -> tuple[BinaryIO, T]:
    def pause() -> None:
        views.idle.wait(_LONGEST_PAUSE)
        if abandoned.is_set():
            raise _Abandoned

    def pace(items: Iterable[Item]) -> Iterator[Item]:
        rest = iter(items)
        while some := list(islice(rest, _ROWS)):
            yield from some
            pause()

    pause()
    snapshot, file = views.copy(name), TemporaryFile()  # noqa: SIM115
    try:
        pause()
        return file, write(file, snapshot, pace)
    except BaseException:
        file.close()
        raise
