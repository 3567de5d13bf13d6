"""Commands on files: cluster, feed and export."""

import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from streamclust.cli import options

commands = typer.Typer()


@commands.command()
def cluster(
    file: Path,
    query: str = "*",
    top: options.Top = 20,
    as_json: options.Json = False,
    assignments: Path | None = None,
    granularity: Annotated[float | None, Option(min=0, max=1)] = None,
    config: options.Config = None,
) -> None:
    """Find the stories in a file. Needs no server."""
    import msgspec

    from streamclust.config import load_settings
    from streamclust.engine import History
    from streamclust.sources.files import read_messages
    from streamclust.story import FrontPage
    from streamclust.text.analyzer import Analyzer

    settings = load_settings(config, granularity=granularity)
    analyzer = Analyzer.load(settings.models)
    history = History(analyzer, settings)
    batches = read_messages(file, settings.fields)
    if query != "*":
        from streamclust.text.query import Matcher

        matcher = Matcher({"": query}, analyzer.tokenizer)
        batches = ([batch[i] for i in matcher.match(batch).get("", [])] for batch in batches)
    for batch in batches:
        history.add(batch)
    stories = history.top(top)
    page = FrontPage(subscription=query, updated=time.time(), matched=history.matched, stories=stories)
    if assignments:
        lines = [{"id": m.id, "story": story, "macro": macro} for m, story, macro in history.assignments()]
        assignments.write_bytes(msgspec.json.Encoder().encode_lines(lines))
    if as_json:
        print(msgspec.json.encode(page).decode())
    else:
        import rich

        from streamclust.cli.tables import stories_table

        rich.print(stories_table(page))
