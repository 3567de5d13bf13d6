"""Fit the weights of `engine.affinity` to labelled files, by CMA-ES on the engine's own B-cubed F1.

    python -m benchmarks.tune FILE... [--hold-out FILE] [--generations N]

A file without labels guards against giant clusters: its largest story costs the score above a small share.
The search starts from the present weights. With --hold-out it starts from a plain cosine threshold instead,
so that the file held out has no influence on the result.
"""

import argparse
from pathlib import Path

import cma
import numpy as np

from benchmarks.corpora import Corpus, weights
from streamclust.engine.clustering.affinity import WEIGHTS

MOST_MESSAGES = 15_000  # of each file are used in the search; the whole file is scored at the end
LARGEST_SHARE = 0.015
# For each weight: a first step, and its signal's usual value. The bias is offset by that value,
# so that trying another weight does not also move the threshold. "words" only sets the scale.
SEARCH = {
    "bias": (0.3, 0),
    "meaning": (0.7, 0.5),
    "coverage": (1, 0.35),
    "ownership": (1.2, 0.15),
    "peak": (0.7, 0.5),
    "bulk": (0.8, 0.3),
    "cohesion": (1.5, 0.95),
    "gap": (1.5, 0),
    "surprise": (1.5, 0),
    "age": (1.5, 0),
    "merge": (0.3, 0),
}
PLAIN = WEIGHTS | dict.fromkeys(SEARCH, 0.0) | {"bias": -6.3, "gap": -2.0, "surprise": -2.0}


def weights_at(start, point):
    found = dict(start)
    for (name, (step, usual)), x in zip(SEARCH.items(), point, strict=True):
        found[name] += step * x
        found["bias"] -= step * x * usual
    found["split"] = found["merge"] - 0.2  # or what is split would be merged again
    return {name: round(float(value), 2) for name, value in found.items()}


def loss(start, point, corpora):
    with weights(weights_at(start, point)):
        scores = [corpus.b_cubed() for corpus in corpora if corpus.labelled]
        excess = [max(corpus.largest_share() - LARGEST_SHARE, 0) for corpus in corpora if not corpus.labelled]
    # The last term keeps a weight at its start unless it earns its keep.
    return -np.mean(scores) + sum(excess) + 0.0001 * np.square(point).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hold-out", type=Path)
    parser.add_argument("--generations", type=int, default=30)
    arguments = parser.parse_args()
    corpora = [
        Corpus.read(file).head(MOST_MESSAGES) for file in arguments.files if file != arguments.hold_out
    ]
    start = PLAIN if arguments.hold_out else dict(WEIGHTS)
    search = cma.CMAEvolutionStrategy(np.zeros(len(SEARCH)), 0.7, {"seed": 1, "verbose": -9, "popsize": 12})
    for _ in range(arguments.generations):
        points = search.ask()
        search.tell(points, [loss(start, point, corpora) for point in points])
    print(weights_at(start, search.mean))
    with weights(weights_at(start, search.mean)):
        for file in arguments.files:
            corpus, held = Corpus.read(file), " (held out)" if file == arguments.hold_out else ""
            score = (
                f"B-cubed {corpus.b_cubed():.3f}"
                if corpus.labelled
                else f"largest {corpus.largest_share():.3f}"
            )
            print(f"{file.stem}{held}: {score}")


if __name__ == "__main__":
    main()
