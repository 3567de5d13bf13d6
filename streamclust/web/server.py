"""Serves HTTP from a child process, so that readers never take the worker's time."""

import logging
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from multiprocessing import Pipe

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store.connection import FAILURES, Client
from streamclust.system.children import python_command
from streamclust.system.logs import JsonLines

Probes = Callable[[str], tuple[int, bytes]]
"""Answers "metrics", "healthz" or "readyz" with an HTTP status and a body."""

RESTART_SECONDS = 1.0


@contextmanager
def serving(settings: Settings, probes: Probes) -> Iterator[str]:
    """Serve the page, the API and the probes at `settings.listen`, and yield the URL. Port 0 picks one."""
    with _bind(settings) as listener:
        child = _Child(listener, settings, probes)
        child.start()
        try:
            yield _url(listener)
        finally:
            child.stop()


def redis_probes(client: Client) -> Probes:
    """The probes of a server without a worker: it is ready while Redis answers."""

    def answer(probe: str) -> tuple[int, bytes]:
        if probe == "metrics":
            return 404, b"the workers serve the metrics\n"
        try:
            if probe == "readyz":
                client.ping()
        except FAILURES:
            return 503, b"Redis does not answer\n"
        return 200, b"ok\n"

    return answer


def _bind(settings: Settings) -> socket.socket:
    host, _, port = settings.listen.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536):
        raise UserError(f"cannot listen on {settings.listen!r}; write HOST:PORT, such as 127.0.0.1:8080")
    try:
        found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4 where the name has both
        if not settings.token and not ip_address(address[0]).is_loopback:
            raise UserError(
                f"other machines can reach {settings.listen}, so it needs a token; "
                f"set STREAMCLUST_TOKEN to a long secret, or listen on 127.0.0.1:{port}"
            )
        return socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise UserError(f"cannot listen on {settings.listen}: {cause}; change --listen") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _logs_json() -> bool:
    """The child shares this process's standard error, so it must log in the same form."""
    return any(isinstance(handler.formatter, JsonLines) for handler in logging.root.handlers)


class _Child(threading.Thread):
    """Keeps `web.child` running on the listener, and answers its probes."""

    def __init__(self, listener: socket.socket, settings: Settings, probes: Probes) -> None:
        super().__init__(name="web", daemon=True)
        self._listener, self._settings, self._probes = listener, settings, probes
        self._stopping = threading.Event()
        self._spawning = threading.Lock()
        self._spawn()

    def _spawn(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            descriptors = (self._listener.fileno(), theirs.fileno())
            self._process = subprocess.Popen(
                python_command("streamclust.web.child", *descriptors),
                pass_fds=descriptors,
                stdin=subprocess.PIPE,  # closes when this process ends, however it does, and ends the child
                process_group=0,  # Ctrl-C is for this process to handle
            )

    def run(self) -> None:
        while True:
            with self._process, self._pipe, suppress(EOFError, OSError):
                self._pipe.send((self._settings, _logs_json()))
                while True:
                    number, probe = self._pipe.recv()
                    self._pipe.send((number, *self._answer(probe)))
            self._stopping.wait(RESTART_SECONDS)
            with self._spawning:
                if self._stopping.is_set():
                    return
                self._spawn()

    def _answer(self, probe: str) -> tuple[int, bytes]:
        try:
            return self._probes(probe)
        except Exception as error:  # one failed probe must not silence the next
            return 500, f"{type(error).__name__}\n".encode()

    def stop(self) -> None:
        with self._spawning:
            self._stopping.set()
            self._process.kill()  # it holds no state
        self._process.wait()
