"""Commands that run the service: run and route."""

import gc
import logging
import signal
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from streamclust.cli import options
from streamclust.config import load_settings

if TYPE_CHECKING:
    from streamclust.service.worker import Worker

commands = typer.Typer()
log = logging.getLogger("streamclust")

RoutedTopic = Annotated[
    str | None,
    typer.Option("--routed-topic", metavar="T", help="To scale out: the topic from `route` to `run`."),
]


@commands.command(
    "route", help="Match the queries for several `run` workers, so that they can share the load."
)
@commands.command(
    "run", help="Turn a Kafka topic into live stories in Redis, and serve the page and metrics."
)
def work(
    context: typer.Context,
    config: options.Config = None,
    kafka: options.Kafka = None,
    topic: options.Topic = None,
    redis: options.Redis = None,
    listen: options.Listen = None,
    routed_topic: RoutedTopic = None,
) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until there is a batch to finish
    settings = load_settings(
        config,
        finds_up=False,
        kafka=kafka,
        topic=topic,
        redis=redis,
        listen=listen,
        routed_topic=routed_topic,
    )
    from streamclust.service import launch
    from streamclust.system import logs
    from streamclust.web.server import serving

    logs.configure(settings)
    with (
        (launch.router if context.info_name == "route" else launch.clusterer)(settings) as worker,
        serving(settings, worker.probe) as url,
    ):
        log.info("Serving the page and metrics.", extra={"url": url})
        work_until_stopped(worker, (signal.SIGTERM, signal.SIGINT))


def work_until_stopped(worker: "Worker", signals: Iterable[signal.Signals]) -> None:
    def stop(*_: object) -> None:
        worker.stop()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C need not wait for the compiler

    for number in signals:
        signal.signal(number, stop)
    # Records are made by the thousand and hold no cycles. At its default threshold, the garbage collector
    # would take a tenth of the time.
    gc.freeze()
    gc.set_threshold(100_000)
    try:
        worker.run()
    except Exception:
        log.exception("Stopped by a fault. Redis holds the last commit, and a restart resumes from it.")
        sys.exit(1)
    log.info("Stopped.")
