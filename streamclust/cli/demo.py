"""The demo command: `up` in a temporary folder, with a sample."""

import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import typer
from msgspec.structs import replace

from streamclust.cli import options, up
from streamclust.config import Settings, load_settings
from streamclust.domain.story import FrontPage
from streamclust.errors import UserError

commands = typer.Typer()


@commands.command()
def demo(listen: options.Listen = None) -> None:
    """Watch headlines form from an invented day of posts. It is `up` with a sample, and keeps nothing."""
    for number in up.stop_signals():
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _show(load_settings(listen=listen))


def _show(given: Settings) -> None:
    from streamclust.service.demo import NAME, showing

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="streamclust-demo-"))
        # It takes only two of the user's settings, so it cannot touch their data, sources or webhooks.
        settings, url, worker = _start(stack, Settings(data=folder, listen=given.listen, token=given.token))
        show = stack.enter_context(showing(settings, worker))
        print(f"Replaying a day of posts about {NAME}. The bank and all the posts are invented.")
        print(f"Watch it at {url}\n", flush=True)
        _print_pages(show.replay())
        print(f"The page stays at {url} until you press Ctrl-C, and nothing is kept. From another terminal:")
        line = [sys.executable, "-m", "streamclust", "headlines", NAME, "--redis", settings.redis]
        print(f"  {shlex.join(line)}", flush=True)  # after `make demo`, the command is not on the PATH
        while True:
            show.wait(1)


def _start(stack: ExitStack, settings: Settings) -> up.Running:
    """Any free port will do in place of the default one, if that is taken."""
    try:
        return stack.enter_context(up.started(settings))
    except UserError:
        if settings.listen != Settings().listen:
            raise
        return stack.enter_context(up.started(replace(settings, listen="127.0.0.1:0")))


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
