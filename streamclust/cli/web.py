"""The command that serves the page."""

import signal
import sys
from contextlib import suppress

import typer

from streamclust.cli import options

commands = typer.Typer()


@commands.command()
def serve(config: options.Config = None, redis: options.Redis = None, listen: options.Listen = None) -> None:
    """Serve the page and the API without a worker. Only posts sent to it need Kafka."""
    from streamclust.config import load_settings
    from streamclust.store.connection import connected
    from streamclust.web.server import redis_probes, serving

    settings = load_settings(config, redis=redis, listen=listen)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        suppress(KeyboardInterrupt),
        connected(settings) as client,
        serving(settings, redis_probes(client)) as url,
    ):
        print(f"Serving {url}  (Ctrl-C stops)", flush=True)
        while True:
            signal.pause()
