"""Commands on live sources: source add, list and remove, and collect."""

import signal
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from streamclust.cli import options
from streamclust.cli.writing import print_json
from streamclust.config import load_settings
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.store.connection import Client
    from streamclust.store.sources import ListedSource, SourceStatus

commands = typer.Typer()
source = typer.Typer(no_args_is_help=True, help="Follow feeds, Telegram, Bluesky, Mastodon and folders.")
commands.add_typer(source, name="source")

Addresses = Annotated[list[str], typer.Argument(metavar="URL...")]

_FIRST_READ_WITHIN = 5  # seconds
_NO_COLLECTOR = "Sources are read while `streamclust up` or `streamclust collect` runs."


@source.command()
def add(typed: Addresses, config: options.Config = None, redis: options.Redis = None) -> None:
    """Add a feed, a site, @channel, a Mastodon timeline, a Jetstream, a folder, or an OPML list of feeds."""
    from streamclust.live.addresses import local_addresses
    from streamclust.store import sources
    from streamclust.store.connection import connected

    addresses = [address for one in typed for address in local_addresses(one, _left_out)]
    settings = load_settings(config, redis=redis)
    with connected(settings) as client:
        known = {entry.id for entry in sources.listed(client)}
        entries = sources.add(client, addresses, "command")
        for entry in entries:
            shown = entry.address.shown
            print(f"{shown} is already a source." if entry.id in known else f"Added {shown}", flush=True)
        if not settings.data and any(
            one.state == "no collector" for one in sources.statuses(client, entries)
        ):
            print(_NO_COLLECTOR)  # `up` starts its own with the first source
        elif len(entries) == 1 and entries[0].id not in known:
            _tell_first_read(client, entries)


def _left_out(problem: str) -> None:
    print(f"Left out: {problem}.", file=sys.stderr)


def _tell_first_read(client: "Client", entries: list["ListedSource"]) -> None:
    """Wait a few seconds for the first read and report it, so that a mistyped address shows at once."""
    from rich.console import Console

    from streamclust.cli.tables import plain
    from streamclust.store import sources

    deadline = time.monotonic() + _FIRST_READ_WITHIN
    while (found := sources.statuses(client, entries)) and time.monotonic() < deadline:
        if found[0].state in ("ok", "failing"):
            break
        time.sleep(0.1)
    for status in found:
        told = {
            "ok": f"It works. Posts so far: {status.posts:,}.",
            "failing": f"It will be tried again, but so far it fails: {status.last_error}",
        }
        silent = "It has not answered yet; `streamclust source list` shows how it fares."
        Console().print(plain(told.get(status.state, silent)), soft_wrap=True)


@source.command("list")
def list_sources(
    json: options.Json = False, config: options.Config = None, redis: options.Redis = None
) -> None:
    """List the sources, each with its state, its last post and its last error."""
    from streamclust.store import sources
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        found = sources.statuses(client)
    if json:
        print_json(found)
    elif found:
        _print_table(found)
    else:
        print("No sources; `streamclust source add URL` adds one.")


def _print_table(found: list["SourceStatus"]) -> None:
    from rich.console import Console
    from rich.table import Column

    from streamclust.cli.tables import number, plain, table

    def when(ts: float | None) -> str:
        return time.strftime("%b %d %H:%M", time.localtime(ts)) if ts else ""

    id, state, last = (Column(name, no_wrap=True) for name in ("Id", "State", "Last post"))
    rows = table(id, Column("Source", overflow="fold"), "Kind", state, number("Posts"), last)
    for one in found:
        rows.add_row(one.id, plain(one.address), one.kind, one.state, f"{one.posts:,}", when(one.last_post))
    console = Console(width=None if sys.stdout.isatty() else 10_000)  # in a pipe, a source is one line
    console.print(rows)
    for one in found:
        if one.last_error:
            line = f"Last error of {one.address} ({when(one.last_error_at)}): {one.last_error}"
            console.print(plain(line, "red" if one.state == "failing" else "dim"), soft_wrap=True)
    if found[0].state == "no collector":
        print(_NO_COLLECTOR)


@source.command()
def remove(typed: Addresses, config: options.Config = None, redis: options.Redis = None) -> None:
    """Stop reading a source, given by its address or its id. The posts that it gave stay."""
    from streamclust.store import sources
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        listed = sources.listed(client)
        for entry in dict.fromkeys([entry for one in typed for entry in _meant(one, listed)]):
            for gone in sources.remove(client, entry):
                print(f"Removed {gone.address.shown}")


def _meant(typed: str, listed: list["ListedSource"]) -> list["ListedSource"]:
    from streamclust.live.addresses import local_addresses
    from streamclust.store.sources import UnknownSource

    found = [entry for entry in listed if typed in (entry.id, entry.address.shown)]
    if len(found) > 1:
        raise UserError(
            f"several sources are shown so; give one of their ids: {', '.join(one.id for one in found)}"
        )
    if not found and not typed.isalnum():
        names = {address.name for address in local_addresses(typed, _left_out)}
        found = [entry for entry in listed if entry.address.name in names]
    if not found:
        raise UnknownSource
    return found


@commands.command()
def collect(
    config: options.Config = None,
    kafka: options.Kafka = None,
    topic: options.Topic = None,
    redis: options.Redis = None,
) -> None:
    """Read the live sources into the Kafka topic. A second one stands by to take over."""
    from streamclust.service import collecting

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until there is a batch to finish
    collecting.collect(load_settings(config, kafka=kafka, topic=topic, redis=redis, finds_up=False))
