"""Commands on alerts: alerts, alert-rules, past-alerts and destinations."""

import sys
import uuid
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Option

from streamclust.cli import options, reading
from streamclust.cli.subscriptions import Name
from streamclust.config import load_settings
from streamclust.domain.alert import AlertRules, Sensitivity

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
    from streamclust.engine.backtest import backtest
    from streamclust.offline.file_clustering import matching
    from streamclust.text.analyzer import Analyzer
    from streamclust.text.watch_queries import checked_watches

    settings, rules = load_settings(config), AlertRules(sensitivity or "normal", checked_watches(watch or ()))
    analyzer, counts = Analyzer.of(settings), [0, 0]
    opened = reading.open_files(paths, settings, field, encoding, date_order, timezone)

    def batches() -> Iterable:
        for batch in matching(reading.read_file(opened, "Replaying"), query, analyzer):
            counts[0] += len(batch)
            counts[1] += sum(message.ts is not None for message in batch)
            yield batch, None

    found = backtest(batches(), rules, analyzer, settings)
    _print([notice_of(alert, paths[0].name if query == "*" else query) for alert in found], as_json)
    print(f"Messages: {counts[0]:,}. Alerts: {len(found):,}.", file=sys.stderr)
    if counts[0] and not counts[1]:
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
    as_json: options.Json = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Show or change what a subscription alerts on, and where to. What you do not name stays as it is."""
    from streamclust.delivery import chosen, destinations
    from streamclust.errors import UserError
    from streamclust.store import subscriptions
    from streamclust.store.connection import connected
    from streamclust.text.watch_queries import checked_watches

    settings = load_settings(config, redis=redis)
    if to and to_all is not None:
        raise UserError("give only one of --to, --to-all and --to-none")
    wanted = tuple(one.name for one in chosen(settings, to or ()))

    def change(old: AlertRules) -> AlertRules:
        if unknown := set(unwatch or ()) - set(old.watches):
            raise UserError(f"{name!r} has no watch query {min(unknown)!r}")
        watches = [query for query in (*old.watches, *(watch or ())) if query not in (unwatch or ())]
        names = wanted or (old.destinations if to_all is None else None if to_all else ())
        return AlertRules(sensitivity or old.sensitivity, checked_watches(watches), names)

    with connected(settings) as client:
        rules = subscriptions.change_alerts(client, name, change)
    if as_json:
        print(msgspec.json.encode(rules).decode())
        return
    known = destinations(settings)
    names = [one + " (not in these settings)" * (one not in known) for one in rules.destinations or ()]
    print(f"Sensitivity: {rules.sensitivity}")
    print("Watch queries:", ", ".join(map(repr, rules.watches)) or "none")
    print("Sent to:", ", ".join(known if rules.destinations is None else names) or "nobody")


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
    from streamclust.delivery import Letter, chosen, destinations, send
    from streamclust.store.connection import connected

    settings = load_settings(config, redis=redis)
    if test:
        letter = Letter(uuid.uuid4().hex, "A test from streamclust", f"The destination {test} works.")
        with connected(settings) as client:
            send(client, chosen(settings, [test])[0], letter)
        print(f"Sent a test message to {test}.")
    else:
        lines = [f"{one.name}: {one.kind}" for one in destinations(settings).values()]
        print("\n".join(lines) or "The settings have no destinations; docs/alerts.md says how to add one.")


def _print(notices: list["Notice"], as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(notices))
    elif notices:
        from rich.console import Console

        from streamclust.cli.tables import alerts_table

        Console().print(alerts_table(notices))
