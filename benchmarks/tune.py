"""Fit the weights of `engine.affinity` to labelled files, by CMA-ES on the engine's own B-cubed F1.

    python -m benchmarks.tune FILE... [--also FILE...] [--hold-out FILE] [--generations N]

A file without labels guards against giant clusters: its largest story costs the score above a small share.
Those after --also count a third as much. The search starts from the present weights. With --hold-out it
starts from `PLAIN` instead, so that the file held out has no influence on the weights.
"""

import argparse
from pathlib import Path

import cma
import numpy as np

from benchmarks.corpora import Corpus, weights
from streamclust.engine.clustering.affinity import WEIGHTS

MOST_MESSAGES = 12_000  # of each file are used in the search; the whole file is scored at the end
YOUNG = 40  # messages. A few parts so long also stand for streams that have only begun
LARGEST_SHARE = 0.02
# For each weight: a first step, and its signal's usual value. The bias is offset by that value,
# so that trying another weight does not also move the threshold. "words" only sets the scale.
SEARCH = {
    "bias": (0.4, 0),
    "youth": (0.7, 0),
    "meaning": (1, 0.5),
    "ownership": (2, 0.2),
    "conflict": (1.2, 0.4),
    "peak": (0.7, 0.5),
    "foreign": (0.8, 0),
    "foreign_words": (1.5, 0),
    "foreign_meaning": (1.5, 0),
    "bulk": (1, 0.3),
    "lone_text": (0.4, 0.3),
    "share": (2, 0.05),
    "both_large": (1.2, 0.03),
    "cohesion": (1.5, 0.95),
    "gap": (1.5, 0),
    "surprise": (1.5, 0),
    "surprising_words": (2, 0),
    "age": (2, 0),
    "timed_meaning": (0.8, 0),
    "merge": (0.3, 0),
    "late": (0.3, 0),
}
# No more than each signal's sign: every weight is one step from nothing, and the threshold is searched for.
PLAIN = WEIGHTS | {name: np.sign(WEIGHTS[name]) * step for name, (step, _) in SEARCH.items()}


def weights_at(start, point):
    found = dict(start)
    for (name, (step, usual)), x in zip(SEARCH.items(), point, strict=True):
        found[name] += step * x
        found["bias"] -= step * x * usual
    found["split"] = found["merge"] - 0.2  # or what is split would be merged again
    return {name: round(float(value), 2) for name, value in found.items()}


def loss(tried, corpora):
    with weights(tried):
        total = sum(
            say * (-corpus.merit() if corpus.labelled else 5 * max(corpus.largest_share() - LARGEST_SHARE, 0))
            for corpus, say in corpora
        )
    return total / sum(say for corpus, say in corpora if corpus.labelled)


def fit(start, corpora, generations, step):
    search = cma.CMAEvolutionStrategy(np.zeros(len(SEARCH)), step, {"seed": 1, "verbose": -9, "popsize": 12})
    chance, means = np.random.default_rng(1), []
    for _ in range(generations):
        # A threshold that wavers keeps the search from resting on a few lucky merges.
        wavering, points = start | {"bias": start["bias"] + chance.normal(0, 0.1)}, search.ask()
        # The last term keeps a weight at its start unless it earns its keep.
        search.tell(points, [loss(weights_at(wavering, x), corpora) + 1e-4 * (x @ x) for x in points])
        means.append(search.mean.copy())
    return weights_at(start, np.mean(means[-max(generations // 2, 1) :], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--also", nargs="+", type=Path, default=[])
    parser.add_argument("--hold-out", type=Path)
    parser.add_argument("--generations", type=int, default=60)
    arguments = parser.parse_args()
    says = dict.fromkeys(arguments.files, 1) | dict.fromkeys(arguments.also, 1 / 3)
    fitted = {file: Corpus.read(file) for file in says if file != arguments.hold_out}
    corpora = [(corpus.part(0, MOST_MESSAGES), says[file]) for file, corpus in fitted.items()]
    corpora += [
        (young, says[file] / 60)
        for file, corpus in fitted.items()
        for start in range(0, 200, YOUNG)
        if (young := corpus.part(start, start + YOUNG)).labelled
    ]
    start, step = dict(WEIGHTS), 0.45
    if arguments.hold_out:
        thresholds = (PLAIN | {"bias": bias} for bias in np.arange(-10, -5, 0.5))
        start, step = min(thresholds, key=lambda tried: loss(tried, corpora)), 0.9
    found = fit(start, corpora, arguments.generations, step)
    print(found)
    with weights(found):
        for file in says:
            corpus, held = Corpus.read(file), " (held out)" if file == arguments.hold_out else ""
            print(f"{file.stem}{held}: {corpus.merit() if corpus.labelled else corpus.largest_share():.3f}")


if __name__ == "__main__":
    main()
