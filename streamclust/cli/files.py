"""Commands on files: cluster, feed and export."""

import sys
from contextlib import closing
from datetime import UTC
from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict
from typer import Argument, Option

from streamclust.cli import lab_options, options, reading
from streamclust.cli.progress import counted, progress
from streamclust.cli.writing import STDOUT, format_of, outputs
from streamclust.domain.amount import amount
from streamclust.domain.category import AUTO, Categories
from streamclust.errors import UserError
from streamclust.lab.plan import Method, Plan

commands = typer.Typer()

TOP_SHOWN, TOP_SAVED = 20, 1000

Top = Annotated[
    int | None,
    Option("--top", min=1, metavar="N", help=f"Stories: {TOP_SHOWN} on screen, {TOP_SAVED} in a file."),
]
Output = Annotated[
    list[Path] | None,
    Option("--output", "-o", metavar="FILE", help="Save stories: .csv, .xlsx, .json, .jsonl or .html."),
]
Messages = Annotated[
    list[Path] | None,
    Option("--messages", metavar="FILE", help="Save each message with its story, in the same formats."),
]
Format = Annotated[
    Literal["csv", "xlsx", "json", "jsonl", "html"] | None,
    Option("--format", help="For - (standard output), or a file whose ending does not tell."),
]


@commands.command()
def cluster(
    paths: reading.Files,
    query: Annotated[str, Option("--query", metavar="Q", help="Take only the messages that match.")] = "*",
    top: Top = None,
    as_json: options.Json = False,
    output: Output = None,
    messages: Messages = None,
    assignments: Annotated[
        Path | None,
        Option(metavar="OUT.jsonl", help="Save each message's id, story, macro-cluster, tone and category."),
    ] = None,
    categories: Annotated[
        str | None,
        Option(metavar="FILE.toml|auto", help="Count categories: those of this file, or proposed ones."),
    ] = None,
    save_categories: Annotated[
        Path | None, Option(metavar="OUT.toml", help="Save the proposed categories, to edit and use again.")
    ] = None,
    format: Format = None,
    granularity: lab_options.Granularity = None,
    field: reading.Field = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    timezone: reading.Timezone = None,
    method: Annotated[Method, Option(help="The engine (stream), or a batch method.")] = "stream",
    vectors: lab_options.Vectors = None,
    k: lab_options.K = None,
    cutoff: lab_options.Cutoff = None,
    eps: lab_options.Eps = None,
    min_points: lab_options.MinPoints = None,
    fuzziness: lab_options.Fuzziness = None,
    seed: lab_options.Seed = 0,
    config: options.Config = None,
) -> None:
    """Find the stories in one file or several. Needs no server."""
    from streamclust import export
    from streamclust.config import load_settings
    from streamclust.files.category_file import as_toml, from_mapping
    from streamclust.offline.file_clustering import FileClustering
    from streamclust.offline.file_order import FileOrder

    plan = Plan(
        method, vectors, k, cutoff=cutoff, eps=eps, min_points=min_points, fuzziness=fuzziness, seed=seed
    )
    if method == "stream" and plan != Plan(seed=seed):
        raise UserError("--k, --vectors, --eps and the like need a batch --method; or try --granularity")
    settings = load_settings(config, granularity=granularity)
    output, messages = output or [], messages or []
    formats = {path: format_of(path, format) for path in output + messages}
    wanted, sources = _wanted_categories(categories or (AUTO if save_categories else None))
    with outputs(
        [*output, *messages, *filter(None, (assignments, save_categories))], *paths, *sources
    ) as files:
        run = FileClustering(query, plan, settings)
        opened = reading.open_files(paths, settings, field, encoding, date_order, timezone)
        order = FileOrder(opened)
        run.cluster(reading.read_file(opened, "Clustering", order.note if assignments else None))
        if wanted:
            defined = run.history.categorise(wanted)
            if save_categories:
                files[save_categories].write(as_toml(from_mapping(defined)).encode())
            if not defined:
                run.remarks.append("proposed no categories, since too few words recur in these messages")
        names = ", ".join(path.name for path in paths[:3]) + ", …" * (len(paths) > 3)
        title = names if query == "*" and names != "-" else query
        page = run.page(title, top or (TOP_SAVED if output else TOP_SHOWN))
        for path in output:
            copies = run.copies(page.stories) if formats[path] == "html" else None
            export.write_stories(files[path], formats[path], page, copies)
        for path in messages:
            with progress(f"Writing {path}", page.matched) as advance:
                rows = counted(run.rows(max(top or 0, TOP_SAVED)), advance)
                export.write_messages(files[path], formats[path], page, rows)
        if assignments:
            export.write_lines(files[assignments], run.assignments(order))
    for remark in run.remarks:
        print(remark, file=sys.stderr)
    page.stories = page.stories[: top or TOP_SHOWN]
    if STDOUT in files:
        return
    counts = run.history.breakdown(timezone=options.zone_name(timezone)) if wanted else None
    if as_json:
        export.write_lines(sys.stdout.buffer, [asdict(page) | {"breakdown": counts} if counts else page])
    else:
        from rich.console import Console

        from streamclust.cli.category_tables import print_breakdown
        from streamclust.cli.tables import stories_table

        Console().print(stories_table(page))
        if counts and counts.categories:
            print_breakdown(counts)


def _wanted_categories(source: str | None) -> tuple[Categories | str | None, list[Path]]:
    """The categories to count, and their file. It is read first, so that a mistake in it costs no time."""
    from streamclust.files.category_file import read_categories

    return (source, []) if source in (None, AUTO) else (read_categories(Path(source)), [Path(source)])


@commands.command()
def feed(
    paths: reading.Files,
    kafka: options.Kafka = None,
    topic: options.Topic = None,
    field: reading.Field = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    timezone: reading.Timezone = None,
    config: options.Config = None,
) -> None:
    """Send the messages of one file or several to the topic, oldest first."""
    from streamclust.config import load_settings
    from streamclust.feeding import open_writer, send

    settings = load_settings(config, kafka=kafka, topic=topic)
    opened = reading.open_files(paths, settings, field, encoding, date_order, timezone, lasting_ids=True)
    with closing(open_writer(settings)) as writer, progress("Sending", opened.expected) as advance:
        sent = send(opened, writer, advance)
    reading.print_notes(opened)
    print(f"Sent {amount(sent, 'message')} to {writer.place}.")


@commands.command()
def export(
    name: Annotated[str, Argument(metavar="NAME", help="A subscription.")],
    output: Output = None,
    messages: Messages = None,
    format: Format = None,
    top: Annotated[int, Option("--top", min=1, metavar="N", help="Stories, at most.")] = TOP_SAVED,
    since: Annotated[
        str | None, Option(metavar="WHEN", help="A date, or a time such as 6h before the newest message.")
    ] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="The same, for the end.")] = None,
    story: Annotated[int | None, Option(metavar="ID", help="Only this story.")] = None,
    query: Annotated[
        str, Option("--query", metavar="Q", help="Only the messages that match, such as tone:negative.")
    ] = "",
    category: Annotated[
        str | None, Option(metavar="NAME", help="Only the messages of this category.")
    ] = None,
    timezone: options.Zone = None,
    redis: options.Redis = None,
    config: options.Config = None,
) -> None:
    """Save a subscription's stories or messages. With no file named, print its stories as CSV."""
    from streamclust.config import load_settings
    from streamclust.domain.story import Selection
    from streamclust.export import message_rows, page_of, quotes_of, saved_page, write_messages, write_stories
    from streamclust.formats.times import read_period
    from streamclust.store import models
    from streamclust.store.connection import connected
    from streamclust.store.mirror import Mirror

    settings = load_settings(config, redis=redis)
    zone = options.zone(timezone) if since or until or timezone else UTC  # some machines cannot tell theirs
    output, messages = output or ([] if messages else [STDOUT]), messages or []
    formats = {path: format_of(path, format) for path in output + messages}
    with outputs(output + messages) as files:
        with connected(settings) as client:
            view = Mirror(client, name, models.analyzer(client, settings), settings).view()
        start, end = read_period(since, until, (view.counted_span or (0, 0))[1], zone)
        selection = Selection(start, end, query.strip(), story=story, category=category)
        if story is not None and not view.story(story):
            raise UserError(f"{name} has no story {story}; it may have expired")
        if output:
            posts = view.selected(selection.for_a_list())
            page = saved_page(posts, name, posts.stories(top) if story is None else posts.these([story]))
            for path in output:
                write_stories(files[path], formats[path], page, quotes_of(posts))
        posts = view.selected(selection)
        page = page_of(posts, name, [])
        for path in messages:
            chosen = posts.positions()
            with progress(f"Writing {path}", len(chosen)) as advance:
                write_messages(files[path], formats[path], page, counted(message_rows(view, chosen), advance))
    if page.incomplete:
        print(page.incomplete, file=sys.stderr)
