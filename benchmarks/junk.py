"""Fit the junk scorer to labelled files, and score it on them.

    python -m benchmarks.junk FILE... [--hold-out NAME...] [--write]

A message's `label` is story, spam or chatter. Other messages shape the stories, but are not learned from.
Files whose names differ only after a dash, such as banks-1 and banks-2, have one name, banks.
Each name after --hold-out is also scored by a fit that has not seen it.
junk_examples.jsonl, whose posts are invented, is always among the files.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.corpora import Corpus, bundled
from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.engine.view.junk.scorer import CHATTER_CLASSES, SPAM_CLASSES, WEIGHTS_FILE, decide
from streamclust.engine.view.junk.signals import NAMES, OF_STORY, signals_of

EXAMPLES = Path(__file__).with_name("junk_examples.jsonl")
KINDS = ("story", "spam", "chatter")
CLASSES = np.repeat(range(len(KINDS)), (1, SPAM_CLASSES, CHATTER_CLASSES))  # the kind of each
KIND_WEIGHTS = np.array([1, 1.5, 1])  # stories far outnumber spam in the files
EXAMPLE_WEIGHT = 3  # they alone have short complaints, alerts and English spam
STRIPPED_WEIGHT = 0.3  # of a file's second reading, without times and authors
MOST_PLAIN = 1500  # posts are learned from a file that has only stories
RIDGE, LASSO, STARTS = 0.01, 0.03, 4
# What we know beforehand, so that a quirk of the files cannot turn it round.
FOR_JUNK = "wares pitch listing repeats stuffed repeating_link hashtags tag_pile wordless canned own_copies"
BOUNDS = {
    **dict.fromkeys([*FOR_JUNK.split(), "addressees", "trickle", "evergreen"], (0, None)),
    **dict.fromkeys(["trouble", "denial", "report", "verb", "copies", "burst"], (None, 0)),
    "complaint": (None, -5),  # the first word of an outage must not be hidden
}
SPAM_BOUNDS = BOUNDS | {"stuffed": (5, None), "own_copies": (6, None)}  # too rare in the files to be learned


class Stream:
    """Messages in the engine's stories, with their signals."""

    def __init__(self, messages):
        engine = Engine(bundled(), Settings(retention="9999w"))
        engine.add(messages)
        view, of_story = engine.view(), slice(-len(OF_STORY), None)
        kept, window = view.kept, view.facts.window
        self.kinds = np.array([KINDS.index(m.label) if m.label in KINDS else -1 for m in view.messages])
        (order, stops), self.slots = kept.by_story, kept.slots
        self.lines, self.ends = signals_of(window, kept.places[order], stops - kept.sizes, stops)
        # A post is learned from even if it is not in its story's sample.
        posts = np.flatnonzero(self.kinds >= 0)
        if self.kinds.max() == 0:
            posts = posts[:: len(posts) // MOST_PLAIN + 1]
        lines, _ = signals_of(window, kept.places, posts, posts + 1)
        lines[:, of_story] = self.lines[self.ends[self.slots[posts]] - 1, of_story]
        self.lesson = lines, self.kinds[posts]

    def hidden(self, weights):
        return decide(self.lines, self.ends, weights)[self.slots] > 0


def read(files):
    """Each name's streams. Those with times or authors come again without, since users' may have neither."""
    streams = defaultdict(list)
    for file in files:
        messages, name = Corpus.read(file).messages, file.stem.partition("-")[0]
        streams[name, False].append(Stream(messages))
        if any(message.ts or message.author for message in messages):
            streams[name, True].append(Stream([replace(m, ts=None, author=None) for m in messages]))
    return streams


def loss(weights, lines, kinds, says):
    """With its gradient. A post counts as explained by any class of its kind."""
    weights = weights.reshape(lines.shape[1], -1)
    scores = np.pad(lines @ weights, ((0, 0), (1, 0)))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-200
    own = odds * (kinds[:, None] == CLASSES)
    total, right = odds.sum(axis=1, keepdims=True), own.sum(axis=1, keepdims=True)
    gradient = lines.T @ ((odds / total - own / right) * says[:, None])[:, 1:]
    slopes, sizes = weights[:-1], np.hypot(weights[:-1], 0.1)  # the bias is free
    gradient[:-1] += 2 * RIDGE * slopes + LASSO * slopes / sizes
    penalty = (RIDGE * slopes**2 + LASSO * sizes).sum()
    return says @ np.log(total / right).ravel() + penalty, gradient.ravel()


def first_guess(lines, kinds, says, seed):
    """The loss has many hollows. A plain regression on k-means classes of each kind starts in a deep one."""
    classes = np.zeros(len(kinds), int)
    for kind in range(1, len(KINDS)):
        own = np.flatnonzero(kind == CLASSES)
        classes[kinds == kind] = own[
            KMeans(len(own), n_init=3, random_state=seed).fit_predict(lines[kinds == kind])
        ]
    plain = LogisticRegression(C=3, fit_intercept=False, max_iter=500, tol=1e-3).fit(lines, classes, says)
    return (plain.coef_[1:] - plain.coef_[0]).T.ravel()


def fit(streams, held_out=None):
    lessons = []
    for (name, stripped), group in streams.items():
        say = (EXAMPLE_WEIGHT if name == EXAMPLES.stem else 1) * (STRIPPED_WEIGHT if stripped else 1)
        if name != held_out:
            lessons += [(*stream.lesson, say * KIND_WEIGHTS[stream.lesson[1]]) for stream in group]
    lines, kinds, says = map(np.concatenate, zip(*lessons, strict=True))
    data = np.column_stack([lines, np.ones(len(lines))]), kinds, says
    bounds = [
        (SPAM_BOUNDS if KINDS[kind] == "spam" else BOUNDS).get(name, (None, None))
        for name in (*NAMES, "bias")
        for kind in CLASSES[1:]
    ]
    fits = [
        minimize(loss, start, data, "L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": 400})
        for start in (first_guess(*data, seed) for seed in range(STARTS))
    ]
    return min(fits, key=lambda found: found.fun).x.reshape(len(NAMES) + 1, -1).round(2).astype(np.float32)


def shares(group, weights):
    kinds = np.concatenate([stream.kinds for stream in group])
    hidden = np.concatenate([stream.hidden(weights) for stream in group])
    return [f"{hidden[kinds == kind].mean():.1%}" if kind in kinds else "" for kind in range(len(KINDS))]


def write(weights):
    """A line for each signal, so that a new fit reads well as a diff."""
    lines = zip((*NAMES, "bias"), (weights.astype(float).round(2) + 0.0).tolist(), strict=True)
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(f'  "{name}": {line}' for name, line in lines) + "\n}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--write", action="store_true", help="replace the bundled weights")
    arguments = parser.parse_args()
    streams = read([*arguments.files, EXAMPLES])
    weights = fit(streams)
    if arguments.write:
        write(weights)
    print("| Posts hidden |", " | ".join([*KINDS, *(f"{kind}, held out" for kind in KINDS)]), "|")
    print("|---" * 7 + "|")
    without = {name: fit(streams, name) for name in arguments.hold_out}
    for (name, stripped), group in streams.items():
        held = shares(group, without[name]) if name in without else [""] * len(KINDS)
        title = f"{name}, without times and authors" if stripped else name
        print(f"| {title} |", " | ".join(shares(group, weights) + held), "|")


if __name__ == "__main__":
    main()
