"""The command that trains a tone model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from streamclust.cli import reading
from streamclust.cli.lab_inputs import Inputs, with_inputs
from streamclust.cli.lab_options import Output
from streamclust.cli.lab_output import print_indented_json, print_rows
from streamclust.cli.progress import progress
from streamclust.cli.writing import STDOUT, outputs
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.lab.tone_training import Labels, Trial


@with_inputs(without=("model",))
def train_tone(
    inputs: Inputs,
    labelled: reading.File,
    output: Output = Path("model.tone"),
) -> None:
    """Train a tone model on posts that have a tone."""
    import msgspec

    from streamclust.lab.tone_training import FOLDS, ToneTraining

    if output == STDOUT:
        raise UserError("the accuracy goes to standard output, so name a file for the model")
    with outputs([output], labelled) as files:
        labels = _read(inputs, labelled)
        with progress("Training", FOLDS + 1) as advance:
            training = ToneTraining(labels)
            trial = training.trial(inputs.seed, advance)
            source = f"the bundled model and {training.texts:,} labelled texts"
            training.model(source).save(files[output])
    if inputs.as_json:
        learned = {"file": str(output), "posts": len(labels.posts), "texts": training.counts}
        print_indented_json(learned | msgspec.structs.asdict(trial))
    else:
        counts = ", ".join(f"{count:,} {tone}" for tone, count in training.counts.items())
        print(f"Learned from {len(labels.posts):,} posts. Without copies: {counts}.")
        _print_trial(trial, output)


def _read(inputs: Inputs, path: Path) -> "Labels":
    from streamclust.lab.tone_training import Labels

    file, labels = inputs.open(path), Labels()
    with progress("Reading", file.expected) as advance:
        for batch in file.batches():
            labels.add(batch)
            advance(len(batch))
    reading.print_notes(file)
    if labels.posts and labels.unlabelled:
        print(f"{file.name}: left out for want of a tone: {labels.unlabelled:,}", file=sys.stderr)
    if labels.labelled > len(labels.posts):
        print(f"{file.name}: of {labels.labelled:,} labelled posts, the last are used", file=sys.stderr)
    return labels


def _print_trial(trial: "Trial", output: Path) -> None:
    import json

    rows = (
        {"model": name, "accuracy": found.accuracy, "macro F1": found.macro_f1}
        | {f"F1 {tone}": f1 for tone, f1 in found.f1.items()}
        for name, found in (("bundled", trial.bundled), ("trained", trial.trained))
    )
    print_rows(rows, f"On {trial.held_out:,} held-out posts")
    if trial.trained.macro_f1 <= trial.bundled.macro_f1:
        print("It is no better than the bundled model. More labels, or more consistent ones, would help.")
    print(f"To use it, set tone_model = {json.dumps(str(output.resolve()), ensure_ascii=False)}")
