"""The collector's process: `collect` itself, or a child of `up`, so that it does not slow the worker."""

import logging
import signal
import subprocess
import sys
import threading
from contextlib import AbstractContextManager, closing, suppress
from functools import partial

import msgspec

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.live.addresses import setting_addresses
from streamclust.store import keys
from streamclust.store.connection import FAILURES, Client, connect
from streamclust.system.children import exit_with_parent, python_command
from streamclust.system.threads import in_background

log = logging.getLogger("streamclust")

LOOK_EVERY = 0.5  # seconds
STOP_WITHIN = 3  # seconds


def collect(settings: Settings) -> None:
    """Read the sources into the topic until a signal comes."""
    from streamclust.feeding import open_writer
    from streamclust.live.collector import Collector
    from streamclust.system import logs

    logs.configure(settings)
    with connect(settings) as client, closing(open_writer(settings)) as writer:
        collector = Collector(client, settings, writer)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: collector.stop())
        collector.run()


def collecting(client: Client, settings: Settings) -> AbstractContextManager[None]:
    """Keep a collector running in a child process during the block, once there is a source to read."""
    setting_addresses(settings)  # so that a wrong address stops the start
    return in_background("sources", partial(_keep_child, client, settings))


def _keep_child(client: Client, settings: Settings, stopping: threading.Event) -> None:
    while not stopping.is_set():
        with suppress(BrokenPipeError, *FAILURES):
            if settings.sources or client.exists(keys.SOURCES):
                _run_child(settings, stopping)
        stopping.wait(LOOK_EVERY)


def _run_child(settings: Settings, stopping: threading.Event) -> None:
    # The child exits when its input closes, which happens however this process ends. It has its own process
    # group, so that Ctrl-C reaches only this one.
    with subprocess.Popen(
        python_command(__name__), stdin=subprocess.PIPE, bufsize=0, process_group=0
    ) as child:
        assert child.stdin
        child.stdin.write(msgspec.json.encode(settings) + b"\n")
        while child.poll() is None and not stopping.wait(LOOK_EVERY):
            pass
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_WITHIN)
        child.kill()


if __name__ == "__main__":
    given = msgspec.json.decode(sys.stdin.buffer.readline(), type=Settings)
    exit_with_parent()
    try:
        collect(given)
    except UserError as error:
        log.error("The sources cannot be read: %s. Trying again.", error)
        threading.Event().wait(5)
