"""Work that goes on beside the worker's loop."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def in_background(name: str, *works: Callable[[threading.Event], object]) -> Iterator[None]:
    """Run each function in a thread. When the block ends, set the event that they got, and wait for them."""
    stopping = threading.Event()
    threads = [threading.Thread(target=work, args=[stopping], name=name) for work in works]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
