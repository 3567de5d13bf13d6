"""Calls a function in a child process, which is ended if the call takes too much processor time.

A thread would not do: it cannot be stopped, and a regular expression holds Python's lock while it runs.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from streamclust.system.children import python_command, send

Result = TypeVar("Result")

# Children are used again, as one takes longer to start than most calls. Each ends when its input closes.
_idle: list[Any] = []
os.register_at_fork(after_in_child=_idle.clear)


def call_within(seconds: float, function: Callable[..., Result], *arguments: object) -> Result:
    """What the function returns or raises. It, its arguments and its outcome must be picklable.

    Raises:
        TimeoutError: It took over `seconds`.
        ChildProcessError: Something else ended the child.
    """
    child = _free_child()
    try:
        send((seconds, function, arguments), child.stdin)
        result, error = pickle.load(child.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise (TimeoutError if _end(child) == -signal.SIGPROF else ChildProcessError) from None
    except BaseException:
        _end(child)
        raise
    _idle.append(child)
    if error:
        raise error
    return result


def _free_child() -> Any:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _end(child)
        return child
    # Ctrl-C is for this process to handle.
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(python_command(__name__), process_group=0, **pipes)


def _end(child: Any) -> int:
    with suppress(BrokenPipeError), child:
        child.kill()
    return child.wait()


def _serve(calls: IO[bytes], outcomes: IO[bytes]) -> None:
    while True:
        seconds, function, arguments = pickle.load(calls)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        try:
            outcome: tuple[object, Exception | None] = function(*arguments), None
        except Exception as error:
            outcome = None, error
        signal.setitimer(signal.ITIMER_PROF, 0)
        send(outcome, outcomes)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _serve(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)  # what is left unwritten has no reader
