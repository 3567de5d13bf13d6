"""Starting a child process, talking to it, and ending it with its parent."""

import os
import pickle
import sys
import threading
from typing import IO


def python_command(module: str, *arguments: object) -> list[str]:
    """The command line that runs a module. `-P` keeps files in the current folder from being imported."""
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def send(value: object, pipe: IO[bytes]) -> None:
    """For `pickle.load` at the other end."""
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def exit_with_parent() -> None:
    """Exit when standard input closes. The parent holds it open, so that happens however the parent ends."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
