"""Commands on categories, and `share`, which compares subscriptions or files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from streamclust.cli import options, reading
from streamclust.cli.subjects import Queries, Subjects, categories_in
from streamclust.cli.writing import outputs, print_json
from streamclust.config import Settings, load_settings
from streamclust.domain.amount import amount
from streamclust.domain.category import AUTO, Categories, Category, Comparison, number_of
from streamclust.errors import UserError

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Define a subscription's categories, and count them.")
commands.add_typer(group, name="categories")

Name = Annotated[str, Argument(metavar="NAME", help="The subscription's name.")]
Title = Annotated[str, Argument(metavar="CATEGORY", help="The category's name.")]
Since = Annotated[
    str | None,
    Option(metavar="WHEN", help="A date, or a time before the newest message, such as 7d. [default: all]"),
]
Until = Annotated[str | None, Option(metavar="WHEN", help="The same, for the end.")]
Workbook = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE.xlsx", help="Save it as a workbook, with every day.")
]
Replace = Annotated[bool, Option("--replace", help="Even if that changes or drops a stored category.")]


@commands.command()
def share(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Subscriptions or files: a brand's and its rivals'.")
    ],
    since: Since = None,
    until: Until = None,
    timezone: options.Zone = None,
    categories: Annotated[
        str | None, Option(metavar="FILE.toml|auto", help="Count them all under these, not under their own.")
    ] = None,
    output: Workbook = None,
    json: options.Json = False,
    query: Queries = None,
    field: reading.Field = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Compare subscriptions or files: share of voice, tone and categories, by day."""
    from streamclust.cli.category_tables import print_comparison

    subjects, zone = Subjects(names, query, field, encoding, date_order, timezone), options.zone(timezone)
    paths, common = subjects.files(), categories_in(categories)
    with _saving(output, zone, paths) as save:
        if paths:
            from streamclust.offline.file_answers import compare_files

            settings = load_settings(config)
            found = compare_files(subjects.streams(settings), since, until, zone, common, settings)
        else:
            found = _compared(load_settings(config, redis=redis), names, since, until, zone, common)
        save(found)
    if json:
        print_json(found)
    else:
        print_comparison(found, zone)


@group.command()
def show(
    name: Name,
    since: Since = None,
    until: Until = None,
    timezone: options.Zone = None,
    output: Workbook = None,
    json: options.Json = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Count each category: its share, tone and daily trend, and with --since its change."""
    from streamclust.cli.category_tables import print_breakdown

    with _saving(output, zone := options.zone(timezone), []) as save:
        save(found := _compared(load_settings(config, redis=redis), [name], since, until, zone))
    breakdown = found.subscriptions[0].breakdown
    if json:
        print_json(breakdown)
    elif breakdown.categories:
        print_breakdown(breakdown, zone)
    else:
        print(f"{name} has no categories; `streamclust categories set NAME auto` makes a start.")


@group.command("list")
def list_categories(name: Name, config: options.Config = None, redis: options.Redis = None) -> None:
    """Print the definitions, as a file that `set` takes."""
    from streamclust.store import categories
    from streamclust.store.connection import connected

    with connected(load_settings(config, redis=redis)) as client:
        _print_toml(categories.read(client, name).categories)


@group.command()
def propose(name: Name, config: options.Config = None, redis: options.Redis = None) -> None:
    """Print categories for what recurs in the kept messages, as a file that `set` takes."""
    _print_toml(_proposed(load_settings(config, redis=redis), name))


@group.command("set")
def set_categories(
    name: Name,
    source: Annotated[
        str, Argument(metavar="FILE.toml|auto", help="A line for each, or auto for the proposal.")
    ],
    replace: Replace = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Store all of a subscription's categories at once."""
    from streamclust.files.category_file import read_categories

    settings = load_settings(config, redis=redis)
    new = _proposed(settings, name) if source == AUTO else read_categories(Path(source))
    _change(settings, name, lambda _: new, replace)


@group.command()
def add(
    name: Name,
    title: Title,
    examples: Annotated[list[str], Argument(metavar="WORD...", help="A few example words, or a query.")],
    replace: Replace = False,
    config: options.Config = None,
    redis: options.Redis = None,
) -> None:
    """Add one category. With --replace, give it new examples if it is there."""
    from streamclust.text.category_rules import checked

    [new] = checked([Category(title, " ".join(examples))])

    def added(old: Categories) -> Categories:
        replaced = tuple(new if one.name.casefold() == new.name.casefold() else one for one in old)
        return replaced if new in replaced else (*old, new)

    _change(load_settings(config, redis=redis), name, added, replace)


@group.command()
def remove(name: Name, title: Title, config: options.Config = None, redis: options.Redis = None) -> None:
    """Remove one category. Its messages go to the others."""

    def removed(old: Categories) -> Categories:
        if (at := number_of(title, old)) == len(old):
            raise UserError(f"{title!r} is always there, for the messages that fit no category")
        return old[:at] + old[at + 1 :]

    _change(load_settings(config, redis=redis), name, removed, replace=True)


def _change(settings: Settings, name: str, change: Callable[[Categories], Categories], replace: bool) -> None:
    """A stored category may be a colleague's work, so it goes only with `replace`, and is printed."""
    from streamclust.files.category_file import as_toml
    from streamclust.store import categories
    from streamclust.store.connection import connected

    with connected(settings) as client:
        old = categories.read(client, name)
        new = change(old.categories)
        lost = tuple(one for one in old.categories if one not in new)
        if lost and not replace:
            names = ", ".join(repr(one.name) for one in lost)
            raise UserError(f"this would change or drop {names} of {name}; give --replace if you mean to")
        categories.write(client, name, new, old.version)
    for sign, some in (("-", lost), ("+", tuple(one for one in new if one not in old.categories))):
        sys.stdout.writelines(f"{sign} {line}" for line in as_toml(some).splitlines(keepends=True))
    print(f"{name} has {amount(len(new), 'category', 'categories')}.")


@contextmanager
def _saving(output: Path | None, zone: tzinfo, sources: list[Path]) -> Iterator[Callable[[Comparison], None]]:
    """Gives a function that writes the workbook, if one is wanted. A wrong path fails before any counting."""
    from streamclust.export.comparison import write_comparison

    if output and output.suffix.lower() != ".xlsx":
        raise UserError(f"cannot write {output}: end its name with .xlsx, or give --json and no file")
    with outputs([output] if output else [], *sources) as files:
        yield lambda found: write_comparison(files[output], found, zone) if output else None


def _compared(
    settings: Settings,
    names: list[str],
    since: str | None,
    until: str | None,
    zone: tzinfo,
    categories: Categories | str = (),
) -> Comparison:
    from streamclust.store.asking import asking_redis
    from streamclust.store.comparing import compare
    from streamclust.store.connection import connected

    with connected(settings) as client:
        return compare(asking_redis(client, settings, held=len(names)), names, since, until, zone, categories)


def _proposed(settings: Settings, name: str) -> Categories:
    from streamclust.engine.categories.proposal import propose
    from streamclust.store.asking import asking_redis
    from streamclust.store.connection import connected

    with connected(settings) as client:
        found: Categories = asking_redis(client, settings, held=0)(name, propose)
    if not found:
        raise UserError(
            f"{name} has too few messages for a proposal; wait for more, or add categories yourself"
        )
    return found


def _print_toml(categories: Categories) -> None:
    from streamclust.files.category_file import as_toml

    sys.stdout.buffer.write(as_toml(categories).encode())
