"""Fit the weights of `engine.affinity` to labelled files, by CMA-ES on the engine's own B-cubed F1.

    python -m benchmarks.tune FILE... [--hold-out FILE] [--generations N]

A file without labels guards against giant clusters: its largest story costs the score above a small share.
The search starts from a plain cosine threshold, so a file that is held out has no influence on the result.
"""

import argparse
from pathlib import Path

import cma
import numpy as np

from benchmarks.corpora import Corpus, weights
from streamclust.engine.affinity import WEIGHTS

FIRST_MESSAGES = 9000  # of each file are used in the search; the whole file is scored at the end
LARGEST_SHARE = 0.012
WORDS = 12.0  # this weight only sets the scale
# For each weight: a first step, and its signal's usual value, by which the bias is offset to keep the threshold.
SEARCH = {
    "bias": (0.4, 0), "cosine": (1.5, 0.3), "meaning": (1, 0.5), "coverage": (1, 0.35), "ownership": (1.2, 0.15),
    "peak": (0.7, 0.5), "novelty": (1, 0.25), "smaller_size": (0.7, 0.1), "larger_size": (1, 0.3),
    "smaller_cohesion": (1.5, 0.95), "larger_cohesion": (1, 0.7), "length": (2, 0.5), "gap": (1.5, 0),
    "gap_cosine": (1.5, 0), "surprise": (1.5, 0), "cue": (0.3, 0), "merge": (0.3, 0), "move": (0.2, 0),
}  # fmt: skip
START = dict.fromkeys(SEARCH, 0.0) | {"bias": -6.3, "gap": -2.0, "surprise": -2.0, "cue": -1.0}


def weights_at(point):
    found = {name: START[name] + step * x for (name, (step, _)), x in zip(SEARCH.items(), point, strict=True)}
    found["bias"] -= sum(found[name] * usual for name, (_, usual) in SEARCH.items())
    return WEIGHTS | {"words": WORDS} | {name: round(float(value), 2) for name, value in found.items()}


def loss(point, corpora):
    with weights(weights_at(point)):
        scores = [corpus.b_cubed() for corpus in corpora if corpus.labelled]
        excess = [max(corpus.largest_share() - LARGEST_SHARE, 0) for corpus in corpora if not corpus.labelled]
    # The last term keeps a weight at its start unless it earns its keep.
    return -np.mean(scores) + sum(excess) + 0.0003 * np.square(point).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hold-out", type=Path)
    parser.add_argument("--generations", type=int, default=40)
    arguments = parser.parse_args()
    corpora = [
        Corpus.read(file).head(FIRST_MESSAGES) for file in arguments.files if file != arguments.hold_out
    ]
    search = cma.CMAEvolutionStrategy(np.zeros(len(SEARCH)), 0.7, {"seed": 1, "verbose": -9, "popsize": 12})
    for _ in range(arguments.generations):
        points = search.ask()
        search.tell(points, [loss(point, corpora) for point in points])
    print(weights_at(search.mean))
    with weights(weights_at(search.mean)):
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
