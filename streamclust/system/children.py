"""What the child processes share: that of the page, and that of the sources."""

import os
import sys
import threading


def exit_with_parent() -> None:
    """The parent holds this process's input open, so that closes when the parent ends, however it does."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
