"""The demo command."""

import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import typer
from msgspec.structs import replace

from streamclust.cli import options
from streamclust.config import Settings, load_settings
from streamclust.errors import UserError
from streamclust.story import FrontPage

if TYPE_CHECKING:
    from streamclust.web.server import Probes

commands = typer.Typer()


@commands.command()
def demo(listen: options.Listen = None) -> None:
    """Watch headlines form from an invented day of posts. It needs no Kafka, and starts its own Redis."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _show(load_settings(listen=listen))


def _show(given: Settings) -> None:
    from streamclust.service.demo import NAME, Demo
    from streamclust.store.connection import connect
    from streamclust.store.embedded import private_redis

    with ExitStack() as stack:
        # It takes only two of the user's settings, so it cannot touch their servers or webhooks.
        settings = Settings(
            redis=stack.enter_context(private_redis()), listen=given.listen, token=given.token
        )
        show = Demo(stack.enter_context(connect(settings)), settings)
        url = _serve(stack, settings, show.worker.probe)
        print(f"Replaying a day of posts about {NAME}. The bank and all the posts are invented.")
        print(f"Watch it at {url}\n", flush=True)
        with show.working():
            _print_pages(show.replay())
            print(f"The page stays at {url} until you press Ctrl-C. From another terminal, try:")
            line = [sys.executable, "-m", "streamclust", "headlines", NAME, "--redis", settings.redis]
            print(f"  {shlex.join(line)}", flush=True)  # after `make demo`, the command is not on the PATH
            while True:
                show.wait(1)


def _serve(stack: ExitStack, settings: Settings, probes: "Probes") -> str:
    """Any free port will do in place of the default one, if that is taken."""
    from streamclust.web.server import serving

    try:
        return stack.enter_context(serving(settings, probes))
    except UserError:
        if settings.listen != Settings().listen:
            raise
        return stack.enter_context(serving(replace(settings, listen="127.0.0.1:0"), probes))


def _print_pages(pages: Iterator[FrontPage]) -> None:
    """A live table on a terminal. Elsewhere, a line as each story takes off, and the last table."""
    from rich.console import Console
    from rich.live import Live

    from streamclust.cli.tables import plain, stories_table

    console, told = Console(), set()
    top = max((console.height - 10) // 3, 3) if console.is_terminal else 10
    with Live(console=console, auto_refresh=False) as live:
        for page in pages:
            live.update(stories_table(replace(page, stories=page.stories[:top])), refresh=True)
            for story in page.stories:
                if story.texts > 2 and story.id not in told and not console.is_terminal:
                    console.print(plain(f"+ {story.headline}"), soft_wrap=True)
                    told.add(story.id)
    console.line()
