"""The workbench's commands on messages: evaluate, compare, themes and similar."""

import sys
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from streamclust.cli import model
from streamclust.cli.lab_inputs import Inputs, is_file, with_inputs
from streamclust.cli.lab_options import (
    Cutoff,
    Eps,
    Fuzziness,
    Granularity,
    K,
    MinPoints,
    Plot,
    Vectors,
    numbers,
    values,
)
from streamclust.cli.lab_output import print_indented_json, print_rows
from streamclust.cli.options import Redis, Top
from streamclust.cli.progress import progress
from streamclust.cli.reading import File
from streamclust.cli.writing import STDOUT, outputs
from streamclust.errors import UserError
from streamclust.lab import plot as plots
from streamclust.lab.plan import Method, Plan, ThemeMethod

commands = typer.Typer()
commands.add_typer(model.commands, name="model")

Source = Annotated[str, Argument(metavar="FILE|SUBSCRIPTION", help="A file of messages, or a subscription.")]


@commands.command()
@with_inputs(without=("seed",))
def evaluate(inputs: Inputs, file: File, granularity: Granularity = None) -> None:
    """Score the engine's stories and macro-clusters against a file's labels."""
    from streamclust.lab import evaluate, scores

    corpus = inputs.corpus(file)
    with progress("Clustering", len(corpus.messages)) as advance:
        levels = evaluate.evaluate(corpus, granularity, advance)
    size, labelled, labels = len(corpus.labels), int((corpus.labels >= 0).sum()), scores.count(corpus.labels)
    if inputs.as_json:
        print_indented_json({"messages": size, "labelled": labelled, "labels": labels, **levels})
    else:
        rows = [{"level": level, **figures} for level, figures in levels.items()]
        known = f", {labelled:,} of them with one of {labels:,} labels" if labels else ""
        print_rows(rows, f"{size:,} messages{known}")
    if not labels:
        print("No labels to score against: add a `label` column, or use --field label=NAME.", file=sys.stderr)


@commands.command()
@with_inputs()
def compare(
    inputs: Inputs,
    file: File,
    method: Annotated[
        list[str] | None,
        Option(
            "--method", "--methods", metavar="A,B", help=f"Of {', '.join(get_args(Method))}. Default: all."
        ),
    ] = None,
    vectors: Vectors = None,
    k: K = None,
    estimate_k: Annotated[bool, Option("--estimate-k", help="Estimate K even if there are labels.")] = False,
    cutoff: Cutoff = None,
    eps: Eps = None,
    min_points: MinPoints = None,
    fuzziness: Fuzziness = None,
    granularity: Granularity = None,
    sweep: Annotated[
        str | None,
        Option(metavar="NAME=VALUES", help="Such as k=10,20,50, eps=0.3:0.7:0.1 or vectors=tfidf,lsi."),
    ] = None,
    stability: Annotated[
        int, Option(min=0, max=100, metavar="N", help="Run again with N other seeds, and in N other orders.")
    ] = 0,
    plot: Plot = None,
) -> None:
    """Run clustering methods side by side."""
    from streamclust.lab.compare import swept, trial
    from streamclust.lab.geometry import TooLarge

    plans = [
        Plan(name, vectors, k, estimate_k, cutoff, eps, min_points, fuzziness, granularity, inputs.seed)
        for name in _methods(method)
    ]
    parameter, _, listed = (sweep or "").partition("=")
    parameter = parameter.strip().replace("-", "_")
    if sweep:
        plans = swept(plans, parameter, values(listed, "--sweep"))
    elif plot:
        raise UserError("--plot draws a sweep; add one, such as --sweep k=10:100:10")
    drawing = plots.Plot(plot) if plot else None

    corpus, done = inputs.corpus(file), []
    with progress("Comparing", len(plans) * (1 + stability)) as advance:
        for plan in plans:
            try:
                done.append((plan, trial(corpus, plan, stability, advance)))
            except TooLarge as error:
                if method or sweep:
                    raise
                print(f"{plan.method} is left out: {error}", file=sys.stderr)
    if inputs.as_json:
        print_indented_json([row for _, row in done])
    else:
        print_rows((_brief(row) for _, row in done), f"{len(corpus.messages):,} messages")
    if drawing:
        score = "b3" if "b3" in done[0][1] else "silhouette"
        curves: dict[str, list[tuple[Any, float]]] = {}
        for plan, row in done:
            curves.setdefault(plan.method, []).append((getattr(plan, parameter), row[score]))
        drawing.draw(plots.Panel(parameter, score, curves))


def _methods(asked: list[str] | None) -> list[Any]:
    names = [name.strip() for name in ",".join(asked or get_args(Method)).split(",")]
    if unknown := [name for name in names if name not in get_args(Method)]:
        raise UserError(f"unknown method {unknown[0]!r}; choose from {', '.join(get_args(Method))}")
    return names


def _brief(row: dict[str, Any]) -> dict[str, Any]:
    short = {"largest_share": "largest", "unclustered": "noise"}
    shown = {
        short.get(name, name): value for name, value in row.items() if name not in ("precision", "recall")
    }
    return shown | {"parameters": " ".join(f"{name}={value}" for name, value in row["parameters"].items())}


@commands.command()
@with_inputs()
def themes(
    inputs: Inputs,
    source: Source,
    method: Annotated[ThemeMethod, Option(help="plsa is NMF with the Kullback-Leibler loss.")] = "nmf",
    topics: Annotated[
        str,
        Option(
            "--topics", "--k", "-k", metavar="N", help="How many; or auto, or 5:30:5, to choose by coherence."
        ),
    ] = "10",
    mixtures: Annotated[
        Path | None, Option(metavar="OUT.jsonl", help="Write each message's mixture of themes.")
    ] = None,
    plot: Plot = None,
    redis: Redis = None,
) -> None:
    """List the broad themes behind the stories."""
    import msgspec

    from streamclust.export import write_lines
    from streamclust.lab.themes import Themes

    sizes = numbers("2,3,4,6,8,12,16,24" if topics == "auto" else topics, "--topics", int, 1)
    if method == "hdp":
        sizes = sizes[:1]  # it finds its own number
    if plot and len(sizes) == 1:
        raise UserError("--plot draws coherence by the number of topics; add --topics auto (not with hdp)")
    drawing = plots.Plot(plot) if plot else None

    with outputs([mixtures] if mixtures else [], Path(source)) as files:
        with progress("Finding themes", 1 + len(sizes)) as advance:
            view = inputs.view(source, redis)
            advance()
            found = Themes(view, inputs.analyzer, method, sizes, inputs.seed, advance)
        if mixtures:
            pairs = zip(view.messages, found.mixtures.astype(float).round(4), strict=True)
            write_lines(files[mixtures], ({"id": one.id, "mixture": row.tolist()} for one, row in pairs))
    if inputs.as_json:
        print_indented_json(found.themes)
    elif mixtures != STDOUT:
        rows = [msgspec.structs.asdict(theme) | {"words": ", ".join(theme.words)} for theme in found.themes]
        coherence = max(coherence for _, coherence in found.curve)
        print_rows(rows, f"{len(rows)} themes in {len(view.messages):,} messages, coherence {coherence:.3f}")
        if len(sizes) > 1:
            print_rows({"topics": size, "coherence": coherence} for size, coherence in found.curve)
    if drawing:
        drawing.draw(plots.Panel("topics", "coherence (NPMI)", {method: found.curve}, len(found.themes)))


@commands.command()
@with_inputs()
def similar(
    inputs: Inputs,
    text: Annotated[str, Argument(metavar="TEXT")],
    source: Source,
    stories: Annotated[bool, Option("--stories", help="Find stories, not messages.")] = False,
    top: Top = 10,
    redis: Redis = None,
) -> None:
    """Find the messages or stories nearest to a text, by cosine in LSI space."""
    import msgspec

    from streamclust.lab.similar import near_messages, near_stories

    found: list[Any]
    with progress("Searching", 2) as advance:
        if stories:
            view = inputs.view(source, redis)
            advance()
            found = near_stories(text, view, top, inputs.seed)
        else:
            messages = (
                inputs.messages(Path(source)) if is_file(source) else inputs.view(source, redis).messages
            )
            advance()
            found = near_messages(text, messages, top, inputs.seed)
    if inputs.as_json:
        print_indented_json(found)
    else:
        print_rows(map(msgspec.structs.asdict, found))
