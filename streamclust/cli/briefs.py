"""The brief, and the commands on its schedules."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer
from typer import Argument, Option

from streamclust.cli import options, reading
from streamclust.cli.subjects import Queries, Subjects, categories_in
from streamclust.cli.writing import STDOUT, outputs, print_json
from streamclust.config import Settings, load_settings
from streamclust.domain.schedule import Language, Schedule, Weekday
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.brief.asking import Asked
    from streamclust.brief.content import Brief
    from streamclust.brief.schedules import ScheduleStatus

commands = typer.Typer()
schedule = typer.Typer(no_args_is_help=True, help="Send a brief every day or week.")
commands.add_typer(schedule, name="schedule")

Format = Literal["html", "md", "xlsx", "json"]
LanguageOption = Annotated[Language, Option("--language", help="Of the brief's own words.")]


@commands.command()
def brief(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Subscriptions, or files: the subject, then competitors.")
    ],
    since: Annotated[
        str,
        Option(metavar="WHEN", help="A duration before the end, a date, or last: where the last one ended."),
    ] = "24h",
    until: Annotated[
        str | None, Option(metavar="WHEN", help="A date, or now. [default: the newest post]")
    ] = None,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", metavar="FILE", help="Save it: .html, .md, .xlsx or .json."),
    ] = None,
    format: Annotated[
        Format | None, Option(help="For standard output, or a file whose ending does not tell.")
    ] = None,
    language: LanguageOption = "en",
    timezone: options.Zone = None,
    query: Queries = None,
    categories: Annotated[
        str | None, Option(metavar="FILE.toml|auto", help="For files. A subscription has its own.")
    ] = None,
    field: reading.Field = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    redis: options.Redis = None,
    config: options.Config = None,
) -> None:
    """Write what happened, to be read in two minutes. With no file named, print it as Markdown."""
    from streamclust.brief.asking import Asked
    from streamclust.brief.formats import write_brief
    from streamclust.brief.words import Words

    zone = options.zone(timezone)
    asked, say = Asked(since, until, zone), Words(language, zone)
    formats = {path: _format_of(path, format) for path in output or [STDOUT]}
    subjects = Subjects(names, query, field, encoding, date_order, timezone)
    if paths := subjects.files():
        making = _of_files(subjects, categories, asked, load_settings(config))
    elif categories:
        raise UserError(f"there is no file {names[0]}; a subscription's brief has its own categories")
    else:
        making = _of_subscriptions(names, asked, load_settings(config, redis=redis))
    with outputs(output or [STDOUT], *paths) as files, making as made:
        for path, file in files.items():
            write_brief(file, formats[path], made, say)
            file.flush()  # before the bookmark moves


@contextmanager
def _of_subscriptions(names: list[str], asked: "Asked", settings: Settings) -> Iterator["Brief"]:
    from streamclust.brief.subscribed import keep_bookmark, make_brief
    from streamclust.store import briefs
    from streamclust.store.asking import asking_redis
    from streamclust.store.connection import connected

    with connected(settings) as client:
        asked = asked._replace(bookmark=briefs.bookmark(client, names[0]))
        made, end = make_brief(client, asking_redis(client, settings, held=0), names, asked)
        yield made
        keep_bookmark(client, names[0], asked, end)


@contextmanager
def _of_files(
    subjects: Subjects, categories: str | None, asked: "Asked", settings: Settings
) -> Iterator["Brief"]:
    from streamclust.brief.asking import LAST, distinct
    from streamclust.offline.file_answers import brief_of_files

    if asked.since == LAST:
        raise UserError(
            "only a subscription remembers its last brief; for a file, give --since a date or 24h"
        )
    distinct(subjects.counted_names())  # refuses too many before any file is read
    yield brief_of_files(subjects.streams(settings), categories_in(categories), asked, settings)


def _format_of(path: Path, given: Format | None) -> Format:
    if (ending := path.suffix.lower().removeprefix(".")) in get_args(Format):
        return cast(Format, ending)
    if given or path == STDOUT:
        return given or "md"
    raise UserError(
        f"cannot tell the format of {path}: end its name with .html, .md, .xlsx or .json, or give --format"
    )


@schedule.command("add")
def add_schedule(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Subscriptions: the subject, then competitors.")
    ],
    at: Annotated[str, Option(metavar="HH:MM", help="The local time of day.")],
    to: Annotated[list[str], Option(metavar="DESTINATION", help="Its name in the settings; repeatable.")],
    on: Annotated[Weekday | None, Option(case_sensitive=False, help="Once a week, on this day.")] = None,
    language: LanguageOption = "en",
    timezone: options.Zone = None,
    redis: options.Redis = None,
    config: options.Config = None,
) -> None:
    """Send a brief at a time of day. An equal schedule gets these destinations in place of its own."""
    from streamclust.brief import schedules
    from streamclust.store.connection import connected

    settings, clock = load_settings(config, redis=redis), schedules.read_clock(at)
    new = Schedule(
        names=tuple(names), at=clock, weekday=on, timezone=options.zone_name(timezone), language=language
    )
    with connected(settings) as client:
        print(*_described(schedules.add(client, settings, new, to)), sep="\n")


@schedule.command("list")
def list_schedules(
    as_json: options.Json = False, redis: options.Redis = None, config: options.Config = None
) -> None:
    """List the schedules, and how their last deliveries went."""
    from streamclust.brief import schedules
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        found = schedules.listed(client)
    if as_json:
        print_json(found)
    else:
        lines = [line for one in found for line in _described(one)]
        print("\n".join(lines) or "No schedules; `streamclust schedule add` adds one.")


@schedule.command("remove")
def remove_schedule(
    id: Annotated[str, Argument(metavar="ID", help="As `schedule list` shows it.")],
    redis: options.Redis = None,
    config: options.Config = None,
) -> None:
    """Stop sending a brief."""
    from streamclust.store import briefs
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        briefs.remove(client, id)
    print(f"Removed schedule {id}.")


def _described(one: "ScheduleStatus") -> Iterator[str]:
    from datetime import datetime

    from streamclust.formats.times import read_zone

    def local(ts: float) -> str:
        return f"{datetime.fromtimestamp(ts, read_zone(one.timezone)):%Y-%m-%d %H:%M}"

    when = f"every {one.weekday.title() if one.weekday else 'day'} at {one.at:%H:%M} {one.timezone}"
    yield f"{one.id}  {', '.join(one.names)}: {when}, in {one.language}; next on {local(one.next)}"
    for name, delivery in one.deliveries.items():
        state = f"last sent on {local(delivery.sent)}" if delivery.sent else "nothing sent yet"
        failure = f"; not delivered ({delivery.error}), next try on {local(delivery.retry)}"
        yield f"  to {name}: {state}{failure if delivery.error else ''}"
