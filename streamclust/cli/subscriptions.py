"""Commands on subscriptions: subscribe, unsubscribe, erase, headlines and status."""

import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from streamclust.cli import options
from streamclust.cli.writing import print_json
from streamclust.config import load_settings
from streamclust.domain.story import FrontPage

if TYPE_CHECKING:
    from streamclust.store.connection import Client

commands = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="NAME", help="The subscription's name.")]

_WARNINGS = {
    "catching up": "It is still reading the topic, so some messages are not counted yet.",
    "no worker": "No worker is updating this page; `streamclust up` or `run` starts one.",
    "no broker": "Nothing can arrive: the worker cannot read from Kafka. Its log says why.",
}


@commands.command()
def subscribe(
    name: Name,
    query: Annotated[
        str | None,
        typer.Option("--query", metavar="Q", help="What to match; * is everything. [default: NAME's words]"),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help="Start from: earliest, latest, or a time ago, as 6h. [default: earliest]"
        ),
    ] = None,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Follow a topic. Under a new query, a subscription keeps the stories that still match."""
    from streamclust.store import subscriptions
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        old = subscriptions.find(client, name)
        new = subscriptions.add(client, name, query, since)
    if not old:
        print(f"Subscribed {name} to {new.query!r}.")
    elif old.query != new.query:
        print(f"Changed the query of {name} to {new.query!r}. It was {old.query!r}.")
        print("Its worker drops what no longer matches, and reads the topic again for what now does.")
    else:
        print(f"{name} is already subscribed to {new.query!r}.")
    if old and since:
        print("--since is only for a new subscription; unsubscribe first to start again.", file=sys.stderr)


@commands.command()
def unsubscribe(name: Name, config: options.Config = None, redis: options.Redis = None) -> None:
    """Remove a subscription with all its stories."""
    from streamclust.store import subscriptions
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        subscriptions.remove(client, name)
    print(f"Removed {name}.")


@commands.command()
def erase(
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The post's id, as exports show it.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="S", help="Only the post with that id from this source.")
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="A", help="All the posts of this author so far.")
    ] = None,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Remove posts from every subscription for good, with all that was quoted from them."""
    from streamclust.store import erasing
    from streamclust.store.connection import connected

    settings = load_settings(config, redis=redis)
    with connected(settings) as client:
        erased = erasing.erase(client, settings, id=id, source=source, author=author)
    for name, count in erased.removed.items():
        print(f"Erased {count:,} from {name}.")
    if erased.stream:
        print(f"Erased {erased.stream:,} from the stream.")
    if not (erased.removed or erased.stream):
        print("No subscription keeps such a post now. Check the id or the author in an export.")
    print("Whatever was quoted under that id or name is gone, and a replay will not bring it back.")


@commands.command()
def headlines(
    name: Name,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many. [default: 10; JSON has all]")
    ] = None,
    json: options.Json = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep it live until Ctrl-C.")] = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Print a subscription's front page."""
    from streamclust.store import reader
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        if (warning := _WARNINGS.get(reader.status(client, name).state)) and not json:
            print(warning, file=sys.stderr)
        pages = _pages(client, name, top or (None if json else 10), follow)
        if json:
            for page in pages:
                print_json(page)
        else:
            _print_tables(pages, follow)


@commands.command()
def status(json: options.Json = False, config: options.Config = None, redis: options.Redis = None) -> None:
    """List the subscriptions with their counts and lag."""
    from streamclust.store import dead_letters, keys, reader
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        found, rejects = reader.statuses(client), dead_letters.reasons(client)
    if json:
        print_json({"subscriptions": found, "dead_letters": rejects})
        return
    from rich.console import Console

    from streamclust.cli.tables import skipped_table, status_table

    Console().print(
        status_table(found) if found else "No subscriptions; `streamclust subscribe NAME` adds one."
    )
    if skipped := skipped_table(found):
        Console().print(skipped)
    if rejects:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in rejects.items())
        print(f"Rejected records in the Redis stream {keys.DEAD_LETTERS}: {counts}")


def _pages(client: "Client", name: str, top: int | None, follow: bool) -> Iterator[FrontPage]:
    """The front page and, when following, each later one."""
    from streamclust.store import reader

    shown = None
    while follow or not shown:
        if (stored := reader.front_page(client, name)) == shown:
            time.sleep(0.25)
            continue
        shown, page = stored, msgspec.json.decode(stored, type=FrontPage)
        yield msgspec.structs.replace(page, stories=page.stories[:top])


def _print_tables(pages: Iterator[FrontPage], follow: bool) -> None:
    from rich.console import Console
    from rich.live import Live

    from streamclust.cli.tables import stories_table

    console = Console()
    if follow and console.is_terminal:
        with Live(console=console, auto_refresh=False) as live:
            for page in pages:
                live.update(stories_table(page), refresh=True)
    else:
        for page in pages:
            console.print(stories_table(page))
