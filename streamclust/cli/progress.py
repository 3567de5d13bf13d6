"""A progress bar that appears only for long work, and only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_DELAY = 1.0  # seconds


@contextmanager
def progress(
    description: str, total: float | Callable[[], float | None] | None = None
) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`. A `total` that is only an estimate so far may be a function."""
    due = time.monotonic() + _DELAY if sys.stderr.isatty() else float("inf")
    done = 0.0
    bar: Progress | None = None

    def advance(steps: float = 1) -> None:
        nonlocal done, bar
        done += steps
        if time.monotonic() >= due:
            bar = bar or stack.enter_context(_bar(description))
            bar.update(bar.task_ids[0], completed=done, total=total() if callable(total) else total)

    with ExitStack() as stack:
        yield advance


def counted(items: Iterable[T], advance: Callable[[], None]) -> Iterator[T]:
    for item in items:
        yield item
        advance()


def _bar(description: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.0f}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    bar.add_task(description, total=None)
    return bar
