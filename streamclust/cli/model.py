"""The workbench's commands on class models: build, train, show, classify and sweep."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from streamclust.cli import reading
from streamclust.cli.lab_inputs import Inputs, with_inputs
from streamclust.cli.lab_options import Plot, numbers
from streamclust.cli.lab_output import print_json, print_rows
from streamclust.cli.options import Top
from streamclust.cli.progress import progress
from streamclust.cli.writing import STDOUT, outputs
from streamclust.lab import plot as plots
from streamclust.lab.plan import CLASSES, SMOOTHING, WORDS

if TYPE_CHECKING:
    from streamclust.lab.classes import Stems
    from streamclust.lab.sweep import Point
    from streamclust.text.classes import ClassModel

commands = typer.Typer(no_args_is_help=True, help="Build, train, inspect and tune class models.")

_READING = ("field", "encoding", "date_order")

Source = Annotated[
    str,
    Argument(
        metavar="VECTORS",
        help="A word2vec, GloVe or fastText file, also gzipped; hf:OWNER/MODEL; gensim:NAME.",
    ),
]
Output = Annotated[Path, Option("--output", "--out", "-o", metavar="FILE", help="Where to write the model.")]
Classes = Annotated[
    int | None, Option(min=2, metavar="N", help=f"Default {CLASSES}, or fewer for a small vocabulary.")
]
Smoothing = Annotated[
    float, Option(min=0, max=100, metavar="K", help="Higher takes more words out of their class; 0 none.")
]
Words = Annotated[int, Option(min=2, metavar="N", help="Take only this many of the most frequent words.")]
Train = Annotated[Path, Argument(metavar="TRAIN", help="Labelled messages.")]


@commands.command()
@with_inputs(without=("model", "config", *_READING))
def build(
    inputs: Inputs,
    vectors: Source,
    output: Output = Path("model.classes"),
    classes: Classes = None,
    smoothing: Smoothing = SMOOTHING,
    words: Words = WORDS,
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="What the model records as its source; default VECTORS.")
    ] = None,
) -> None:
    """Make a class model from word vectors."""
    source = credit or (Path(vectors).name if Path(vectors).exists() else vectors)
    with outputs([output], Path(vectors)) as files, progress("Building", 3) as advance:
        stems = _stems(vectors, words, inputs.seed, advance)
        model = stems.group(classes, smoothing, inputs.seed, source)
        model.save(files[output])
    _report(model, output, inputs)


@commands.command()
@with_inputs(without=("model",))
def train(
    inputs: Inputs,
    corpus: reading.File,
    output: Output = Path("model.classes"),
    classes: Classes = None,
    smoothing: Smoothing = SMOOTHING,
    words: Words = WORDS,
    dimensions: Annotated[int, Option(min=2, max=1000, metavar="N", help="Of the word vectors.")] = 100,
    epochs: Annotated[int | None, Option(min=1, metavar="N", help="Default 5, more for few texts.")] = None,
    min_count: Annotated[int, Option(min=1, metavar="N", help="Leave out words rarer than this.")] = 3,
    workers: Annotated[
        int, Option(min=1, max=64, metavar="N", help="More is faster, but not repeatable.")
    ] = 1,
) -> None:
    """Train word2vec on your texts and make a class model."""
    from streamclust.lab.training import Training

    file = inputs.open(corpus)
    with outputs([output], corpus) as files, Training() as training:
        with progress("Reading", file.expected) as advance:
            for batch in file.batches():
                training.add(batch)
                advance(len(batch))
        reading.print_notes(file)
        epochs = epochs or training.usual_epochs
        with progress("Training", epochs) as advance:
            stems = training.train(
                dimensions=dimensions,
                epochs=epochs,
                min_count=min_count,
                limit=words,
                workers=workers,
                seed=inputs.seed,
                advance=advance,
            )
        source = f"word2vec, {epochs} epochs over {training.tokens:,} words of {corpus.name}"
        model = stems.group(classes, smoothing, inputs.seed, source)
        model.save(files[output])
    _report(model, output, inputs)


@commands.command()
@with_inputs(without=("seed", *_READING))
def show(inputs: Inputs, word: Annotated[str, Argument(metavar="WORD")], top: Top = 15) -> None:
    """Print a word's class, neighbours, weight and smoothing."""
    import msgspec

    from streamclust.lab.lookup import look_up

    entry = look_up(word, dict(zip(inputs.settings.models, inputs.analyzer.models, strict=True)), top)
    if inputs.as_json:
        print_json(entry)
        return
    facts = msgspec.to_builtins(entry) | {
        "dropped": "yes, by smoothing: it counts only as itself" if entry.dropped else "no",
        "neighbours": ", ".join(entry.neighbours),
        "nearby": ", ".join(entry.nearby),
    }
    print_rows({"field": name.replace("_", " "), "value": str(fact)} for name, fact in facts.items())


@commands.command()
@with_inputs(without=("seed",))
def classify(
    inputs: Inputs,
    train: Train,
    test: Annotated[Path, Argument(metavar="TEST", help="Others, to be labelled.")],
) -> None:
    """Check a model by classification, against plain words."""
    import msgspec

    from streamclust.lab.classify import Classification

    task = Classification(inputs.messages(train), inputs.messages(test))
    with progress("Classifying", 2) as advance:
        found = task.check(inputs.analyzer.models, advance)
    if inputs.as_json:
        print_json(found)
    else:
        print_rows(map(msgspec.structs.asdict, found), "Accuracy")


@commands.command()
@with_inputs(without=("model",))
def sweep(
    inputs: Inputs,
    vectors: Source,
    train: Train,
    test: Annotated[
        Path | None, Argument(metavar="[TEST]", help="With it, classify; without, cluster TRAIN.")
    ] = None,
    classes: Annotated[str, Option(metavar="VALUES", help="A,B,C or START:STOP:STEP.")] = "250:5000:250",
    smoothing: Annotated[str, Option(metavar="VALUES")] = "0,0.04,0.08,0.12,0.17,0.22,0.3,0.4,0.6,0.8,1",
    words: Words = WORDS,
    plot: Plot = None,
) -> None:
    """Find the best number of classes and smoothing factor."""
    from streamclust.lab import sweep
    from streamclust.lab.classify import Classification

    sizes, factors = numbers(classes, "--classes", int, 2), numbers(smoothing, "--smoothing", float, 0.0)
    drawing = plots.Plot(plot) if plot else None
    if test:
        judge = sweep.by_classification(Classification(inputs.messages(train), inputs.messages(test)))
    else:
        judge = sweep.by_clustering(inputs.corpus(train))
    with progress("Sweeping", 2 + len(sizes) + len(factors)) as advance:
        stems = _stems(vectors, words, inputs.seed, advance)
        found = sweep.sweep(stems, judge, sizes, factors, inputs.seed, advance)
    best = found.recommended
    if inputs.as_json:
        print_json(found)
    else:
        for points in (found.by_classes, found.by_smoothing):
            print_rows(
                {"classes": p.classes, "smoothing": p.smoothing, "dropped": p.dropped, **p.scores}
                for p in points
            )
        print(f"Recommended: --classes {best.classes} --smoothing {best.smoothing}")
    if drawing:
        drawing.draw(_panel("classes", found.by_classes, best), _panel("smoothing", found.by_smoothing, best))


def _panel(setting: str, points: list["Point"], best: "Point") -> plots.Panel:
    curves = {
        name: [(getattr(point, setting), point.scores[name]) for point in points] for name in best.scores
    }
    return plots.Panel(setting, "score", curves, getattr(best, setting))


def _stems(source: str, words: int, seed: int, advance: Callable[[], object]) -> "Stems":
    from streamclust.lab.classes import Stems
    from streamclust.lab.vectors import load_vectors

    vectors = load_vectors(source, words)
    advance()
    stems = Stems.of(*vectors, seed=seed)
    advance()
    return stems


def _report(model: "ClassModel", output: Path, inputs: Inputs) -> None:
    summary = {
        "file": str(output),
        "stems": len(model.keys),
        "classes": len(model.centres),
        "dropped": int((~model.kept).sum()),
        "source": model.source,
    }
    if output == STDOUT:
        return
    if inputs.as_json:
        print_json(summary)
    else:
        print_rows([summary])
