"""The workbench's commands on class models: build, train, show, classify and sweep."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer
from typer import Argument, Option

from streamclust.cli import reading
from streamclust.cli.lab_inputs import Inputs, with_inputs
from streamclust.cli.lab_options import Output, Plot, numbers
from streamclust.cli.lab_output import print_indented_json, print_rows
from streamclust.cli.options import Top
from streamclust.cli.progress import progress
from streamclust.cli.tone import train_tone
from streamclust.cli.writing import STDOUT, outputs
from streamclust.errors import UserError
from streamclust.lab import plot as plots
from streamclust.lab.plan import CLASSES, SMOOTHING, WORDS

if TYPE_CHECKING:
    from streamclust.lab.stems import Stems
    from streamclust.lab.sweep import Point

commands = typer.Typer(
    no_args_is_help=True, help="Build, train, inspect and tune class models, and train tone models."
)

_READING = ("field", "encoding", "date_order")

Source = Annotated[
    str,
    Argument(
        metavar="VECTORS",
        help="A word2vec, GloVe or fastText file, also gzipped; hf:OWNER/MODEL; gensim:NAME.",
    ),
]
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
    other: Annotated[
        str | None, Argument(metavar="[OTHER]", help="A second language's, to be aligned with the first.")
    ] = None,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE", help="For OTHER: a word and its translation on each line.")
    ] = None,
    output: Output = Path("model.classes"),
    classes: Classes = None,
    smoothing: Smoothing = SMOOTHING,
    words: Words = WORDS,
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="What the model records as its source; default VECTORS.")
    ] = None,
) -> None:
    """Make a class model from the word vectors of one language, or of two."""
    from streamclust.lab.alignment import align, read_dictionary

    if dictionary and not other:
        raise UserError("--dictionary is for aligning two languages; name the vectors of both")
    pairs, sources = read_dictionary(dictionary) if dictionary else [], [vectors, *filter(None, [other])]
    credit = credit or ", ".join(Path(one).name if Path(one).exists() else one for one in sources)
    read = [*map(Path, sources), *filter(None, [dictionary])]
    with outputs([output], *read) as files, progress("Building", 2 * len(sources) + 1) as advance:
        stems = _stems(vectors, words, advance)
        if other:
            stems = align(stems, _stems(other, words, advance), pairs, inputs.seed)
        summary = _save(stems, classes, smoothing, credit, inputs.seed, files[output])
    _report(summary, output, inputs)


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
        summary = _save(stems, classes, smoothing, source, inputs.seed, files[output])
    _report(summary, output, inputs)


commands.command()(train_tone)


@commands.command()
@with_inputs(without=("seed", *_READING))
def show(inputs: Inputs, word: Annotated[str, Argument(metavar="WORD")], top: Top = 15) -> None:
    """Print a word's class, neighbours, weight and smoothing."""
    import msgspec

    from streamclust.lab.lookup import look_up

    entry = look_up(word, dict(zip(inputs.settings.models, inputs.analyzer.models, strict=True)), top)
    if inputs.as_json:
        print_indented_json(entry)
        return
    facts = msgspec.to_builtins(entry) | {
        "dropped": "yes, by smoothing: it counts only as itself" if entry.dropped else "no",
        "same_term": ", ".join(entry.same_term),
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
        found = task.check(inputs.analyzer.vocabulary, advance)
    if inputs.as_json:
        print_indented_json(found)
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
    from streamclust.lab.classes import ClassMaker
    from streamclust.lab.classify import Classification

    sizes, factors = numbers(classes, "--classes", int, 2), numbers(smoothing, "--smoothing", float, 0.0)
    drawing = plots.Plot(plot) if plot else None
    if test:
        judge = sweep.by_classification(Classification(inputs.messages(train), inputs.messages(test)))
    else:
        judge = sweep.by_clustering(inputs.corpus(train))
    with progress("Sweeping", 2 + len(sizes) + len(factors)) as advance:
        grouping = ClassMaker(_stems(vectors, words, advance), inputs.seed)
        found = sweep.sweep(grouping, judge, sizes, factors, advance)
    best = found.recommended
    if inputs.as_json:
        print_indented_json(found)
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


def _stems(source: str, words: int, advance: Callable[[], object]) -> "Stems":
    from streamclust.lab.stems import Stems
    from streamclust.lab.vectors import load_vectors

    vectors = load_vectors(source, words)
    advance()
    stems = Stems.of(*vectors)
    advance()
    return stems


def _save(
    stems: "Stems", classes: int | None, smoothing: float, source: str, seed: int, file: BinaryIO
) -> dict[str, object]:
    from streamclust.lab.classes import ClassMaker
    from streamclust.text.analyzer import Analyzer

    grouping = ClassMaker(stems, seed)
    model, shared = grouping.placed(grouping.model(classes, smoothing, source), Analyzer.load().vocabulary)
    model.save(file)
    return {
        "stems": len(model.keys),
        "terms": len(grouping),
        "classes": len(model.centres),
        "dropped": int((~model.kept).sum()),
        "aligned_by": shared,
        "source": model.source,
    }


def _report(summary: dict[str, object], output: Path, inputs: Inputs) -> None:
    if output == STDOUT:
        return
    if inputs.as_json:
        print_indented_json({"file": str(output)} | summary)
    else:
        print_rows([{"file": str(output)} | summary])
