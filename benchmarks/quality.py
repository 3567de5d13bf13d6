"""The engine's accuracy on labelled files, whole and with each of its parts taken away.

    python -m benchmarks.quality FILE...

Taking a signal away shifts the scale of the score, so each row is at the best of a few thresholds,
one for all the files. The first row is the product as it is.
"""

import argparse
import dataclasses
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.corpora import Corpus, bundled, weights
from streamclust.engine.clustering.affinity import WEIGHTS
from streamclust.lab.scores import agreement
from streamclust.text.analyzer import Analyzer

NEVER = 1e9


class ClassesAlone(Analyzer):
    """Every word in a class is known only by that class."""

    def _look_up(self, lexicon):
        words = super()._look_up(lexicon)
        words["key"] = np.where(words["group"] > 0, words["group"], words["key"])
        return words


def timeless(corpus):
    return Corpus([msgspec.structs.replace(message, ts=None) for message in corpus.messages])


def row(name, scores):
    print(f"| {name} |", " | ".join(f"{score:.3f}" for score in [*scores, np.mean(scores)]), "|", flush=True)


def ablation(name, corpora, changed=(), shifts=(-0.3, 0, 0.3), analyzer=None):
    def scores(shift):
        with weights(dict(changed) | {"bias": WEIGHTS["bias"] + shift}):
            return [corpus.b_cubed(analyzer) for corpus in corpora]

    row(name, max(map(scores, shifts), key=np.mean))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    corpora, models = [Corpus.read(file) for file in files], bundled().models
    classless = Analyzer([dataclasses.replace(model, kept=np.zeros_like(model.kept)) for model in models])
    print("| B-cubed F1 |", " | ".join(file.stem for file in files), "| mean |")
    print("|---" * (len(files) + 2) + "|")
    whole = [agreement(corpus.labels, corpus.stories()) for corpus in corpora]
    row("streamclust", [score.b3 for score in whole])
    ablation("without classes", corpora, shifts=(0.2, 0.5, 0.8), analyzer=classless)
    ablation("classes alone", corpora, shifts=(-1.5, -1, -0.5), analyzer=ClassesAlone(models))
    ablation("without merge", corpora, {"merge": NEVER})
    ablation("without split", corpora, {"split": -NEVER})
    ablation("without reassignment", corpora, {"move": NEVER})
    ablation("without time", [timeless(corpus) for corpus in corpora], shifts=(-1.5, -1, -0.5, 0))
    ablation(
        "without coverage, ownership, peak",
        corpora,
        {"coverage": 0, "ownership": 0, "peak": 0, "lone_word": 0},
        (0.6, 1, 1.4),
    )
    ablation("without bulk, age", corpora, {"bulk": 0, "age": 0}, (0.4, 0.8, 1.2))
    ablation("without cohesion", corpora, {"cohesion": 0}, (4, 4.3, 4.6))
    row("NMI", [score.nmi for score in whole])


if __name__ == "__main__":
    main()
