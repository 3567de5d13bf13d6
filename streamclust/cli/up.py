"""The command that runs everything on one machine."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from msgspec.structs import replace

from streamclust.cli import options
from streamclust.cli.service import work_until_stopped
from streamclust.config import Settings, load_settings

if TYPE_CHECKING:
    from streamclust.service.worker import Worker

commands = typer.Typer()


class Running(NamedTuple):
    """`settings` lead to its Redis, and `url` to its page. The worker is ready to run."""

    settings: Settings
    url: str
    worker: "Worker"


@commands.command()
def up(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to keep it all. [default: your data folder]")
    ] = None,
    listen: options.Listen = None,
    config: options.Config = None,
) -> None:
    """Run everything on this machine, and keep its data. It needs neither Kafka nor a Redis of yours."""
    from streamclust.system import logs

    for number in stop_signals():
        signal.signal(number, lambda *_: sys.exit(0))  # until there is a batch to finish
    given = load_settings(config, data=data and str(data), listen=listen)
    logs.configure(given)
    if (given.redis, given.kafka) != (Settings().redis, Settings().kafka):
        print("Your settings name a Redis or a Kafka. `up` ignores them, but other commands", file=sys.stderr)
        print("go there unless STREAMCLUST_DATA names this folder.", file=sys.stderr)
    with started(given) as (settings, url, worker):
        print(f"The page is at {url}, and the data in {settings.data}. Ctrl-C stops.")
        print(
            "From another terminal: `streamclust subscribe NAME`, then `source add URL` or `feed FILE`.",
            flush=True,
        )
        work_until_stopped(worker, stop_signals())


def stop_signals() -> list[signal.Signals]:
    """The signals that stop `up`. Closing the terminal is one, unless it runs under `nohup`."""
    outlives_terminal = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if outlives_terminal else [signal.SIGHUP])]


@contextmanager
def started(given: Settings) -> Iterator[Running]:
    from streamclust.store.connection import connected
    from streamclust.store.embedded import private_redis
    from streamclust.store.stream import chunks
    from streamclust.system.data_folder import DataFolder
    from streamclust.web.server import serving

    folder, worker = DataFolder(given.data), None

    def probe(name: str) -> tuple[int, bytes]:
        return worker.probe(name) if worker else (200 if name == "livez" else 503, b"starting\n")

    with folder.claimed(), private_redis(folder.private) as redis:
        settings = given.for_up(folder.path, redis)
        with connected(settings) as client:
            chunks.create(client, settings.stream_megabytes << 20)
        folder.announce(redis)
        # The page's process starts while this one loads the engine.
        with serving(settings, probe) as url:
            from streamclust.service import launch

            linked = replace(settings, public_url=settings.public_url or url)  # for the links in alerts
            with launch.standalone(linked) as worker:
                yield Running(settings, url, worker)
