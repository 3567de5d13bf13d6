"""Commands on alerts: alerts, alert-rules, past-alerts and destinations."""

import sys
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Option

from streamclust.cli import options, reading
from streamclust.cli.subscriptions import Name
from streamclust.config import load_settings
from streamclust.domain.alert import AlertRules, Sensitivity
from streamclust.domain.schedule import Language
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.domain.notice import Notice

commands = typer.Typer()

SensitivityOption = Annotated[
    Sensitivity | None, Option("--sensitivity", help="To spikes and surges. [default: normal]")
]
Watch = Annotated[
    list[str] | None, Option("--watch", metavar="Q", help="Alert on any post that matches; repeatable.")
]
JsonLines = Annotated[bool, Option("--json", help="Print a line of JSON for each alert.")]


@commands.command()
def alerts(
    paths: reading.Files,
    query: Annotated[str, Option("--query", metavar="Q", help="Take only the messages that match.")] = "*",
    sensitivity: SensitivityOption = None,
    watch: Watch = None,
    as_json: JsonLines = False,
    field: reading.Field = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    timezone: reading.Timezone = None,
    config: options.Config = None,
) -> None:
    """Show the alerts that a file's messages would have raised. Needs no server, and sends nothing."""
    from streamclust.domain.notice import notice_of
    from streamclust.engine.backtest import Batch, backtest
    from streamclust.offline.file_clustering import matching
    from streamclust.text.analyzer import Analyzer
    from streamclust.text.watch_queries import checked_watches

    settings, rules = load_settings(config), AlertRules(sensitivity or "normal", checked_watches(watch or ()))
    analyzer, messages, dated = Analyzer.of(settings), 0, 0
    opened = reading.open_files(paths, settings, field, encoding, date_order, timezone)

    def batches() -> Iterator[Batch]:
        nonlocal messages, dated
        for batch in matching(reading.read_file(opened, "Replaying"), query, analyzer):
            messages += len(batch)
            dated += sum(message.ts is not None for message in batch)
            yield batch, None

    found = backtest(batches(), rules, analyzer, settings)
    _print([notice_of(alert, paths[0].name if query == "*" else query) for alert in found], as_json)
    print(f"Messages: {messages:,}. Alerts: {len(found):,}.", file=sys.stderr)
    if messages and not dated:
        print("Spikes and surges need times; name their column with --field ts=NAME.", file=sys.stderr)


@commands.command()
def alert_rules(
    name: Name,
    sensitivity: SensitivityOption = None,
    watch: Watch = None,
    unwatch: Annotated[
        list[str] | None, Option(metavar="Q", help="Take a watch query away; repeatable.")
    ] = None,
    to: Annotated[
        list[str] | None, Option(metavar="DESTINATION", help="Send only to these; repeatable.")
    ] = None,
    to_all: Annotated[
        bool | None, Option("--to-all/--to-none", help="Send to every destination, or to none.")
    ] = None,
    language: Annotated[Language | None, Option(help="Of emails and chat messages. [default: en]")] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Of the time in them, such as Europe/Moscow. [default: UTC]")
    ] = None,
    as_json: options.Json = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Show or change what a subscription alerts on, and where to. What you do not name stays as it is."""
    from streamclust.delivery import listed, picked
    from streamclust.formats.times import read_zone
    from streamclust.store import subscriptions
    from streamclust.store.connection import connected
    from streamclust.text.watch_queries import checked_watches

    settings = load_settings(config, redis=redis)
    if to and to_all is not None:
        raise UserError("give only one of --to, --to-all and --to-none")
    read_zone(timezone)

    def change(old: AlertRules) -> AlertRules:
        if unknown := set(unwatch or ()) - set(old.watches):
            raise UserError(f"{name!r} has no watch query {min(unknown)!r}")
        watches = [query for query in (*old.watches, *(watch or ())) if query not in (unwatch or ())]
        names = wanted or (old.destinations if to_all is None else None if to_all else ())
        return AlertRules(
            sensitivity or old.sensitivity,
            checked_watches(watches),
            names,
            language or old.language,
            timezone or old.timezone,
        )

    with connected(settings) as client:
        known = listed(client, settings)
        wanted = tuple(one.name for one in picked(known, to or ()))
        rules = subscriptions.change_alerts(client, name, change)
    if as_json:
        print(msgspec.json.encode(rules).decode())
        return
    names = [one + " (no longer in the settings)" * (one not in known) for one in rules.destinations or ()]
    print(f"Sensitivity: {rules.sensitivity}")
    print("Watch queries:", ", ".join(map(repr, rules.watches)) or "none")
    print("Sent to:", ", ".join(known if rules.destinations is None else names) or "nobody")
    print(f"Written in: {rules.language}, with times in {rules.timezone}")


@commands.command()
def past_alerts(
    name: Name, as_json: JsonLines = False, config: options.Config = None, redis: options.Redis = None
) -> None:
    """Print a subscription's last 100 alerts."""
    from streamclust.domain.notice import notice_of
    from streamclust.store.connection import connected
    from streamclust.store.past_alerts import listed

    settings = load_settings(config, redis=redis)
    with connected(settings) as client:
        found = listed(client, name)[::-1]
    _print([notice_of(alert, name, settings.public_url) for alert in found], as_json)
    if not (found or as_json):
        print("No alerts so far.")


@commands.command("destinations")
def list_destinations(
    test: Annotated[str | None, Option(metavar="NAME", help="Send this one a test message.")] = None,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """List where the settings can send alerts and briefs, or try one."""
    from streamclust.delivery import Letter, chosen, destinations, listed, send
    from streamclust.store.connection import connected

    settings = load_settings(config, redis=redis)
    with connected(settings) as client:
        known = listed(client, settings)
        if test in known and test not in destinations(settings):
            raise UserError(f"only the worker's settings have the address of {test}; name them with --config")
        if test:
            letter = Letter(uuid.uuid4().hex, "A test from streamclust", f"The destination {test} works.")
            send(client, chosen(settings, [test])[0], letter)
            print(f"Sent a test message to {test}.")
            return
    for one in known.values():
        print(f"{one.name}: {one.kind}" + (f". Its last alert failed: {one.failure}" if one.failure else ""))
    if not known:
        print("The settings have no destinations; docs/alerts.md says how to add one.")


def _print(notices: list["Notice"], as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(notices))
    elif notices:
        from rich.console import Console

        from streamclust.cli.tables import alerts_table

        Console().print(alerts_table(notices))
