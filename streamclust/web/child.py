"""The HTTP process that `web.server` starts, with the listening socket and a pipe as its arguments."""

import gc
import itertools
import socket
import sys
import threading
from multiprocessing.connection import Connection

from streamclust.system import logs
from streamclust.system.children import exit_with_parent

PROBE_SECONDS = 3.0


class ParentProbes:
    """Passes each probe to the parent. Replies are numbered, as a late one may follow a timeout."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def __call__(self, probe: str) -> tuple[int, bytes]:
        with self._lock:
            asked = next(self._numbers)
            self._pipe.send((asked, probe))
            while self._pipe.poll(PROBE_SECONDS):
                number, status, body = self._pipe.recv()
                if number == asked:
                    return status, body
        return 503, b"the worker does not answer\n"


def main(listener: int, parent: int) -> None:
    exit_with_parent()
    pipe = Connection(parent)
    settings, logs_json = pipe.recv()
    if logs_json:
        logs.configure(settings)

    import uvicorn

    from streamclust.web.app import create_app

    sys.setswitchinterval(0.001)  # so that a long search or export delays each quick request less
    app = create_app(settings, ParentProbes(pipe))
    # A full collection walks all that Numba has loaded, and holds up every reader for a tenth of a second.
    gc.freeze()
    gc.set_threshold(50_000)
    config = uvicorn.Config(
        app,
        log_config=None,  # its errors go where all others do
        log_level="error",
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,  # the guards read them, and need the connection's true address too
    )
    uvicorn.Server(config).run([socket.socket(fileno=listener)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
