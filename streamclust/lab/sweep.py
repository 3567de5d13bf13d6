"""The search for a class model's settings: first the number of classes, then the smoothing factor."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from streamclust.errors import UserError
from streamclust.lab import methods, scores
from streamclust.lab.classes import ClassMaker
from streamclust.lab.classify import Classification
from streamclust.lab.corpus import Corpus
from streamclust.lab.plan import SMOOTHING
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import ClassModel
from streamclust.text.vocabulary import Vocabulary

Judge = Callable[[ClassModel], dict[str, float]]  # named scores, whose mean decides


class Point(msgspec.Struct):
    """`dropped` is the share of stems that smoothing took out of their class."""

    classes: int
    smoothing: float
    dropped: float
    scores: dict[str, float]


class Sweep(msgspec.Struct):
    by_classes: list[Point]
    by_smoothing: list[Point]
    recommended: Point


def by_classification(task: Classification) -> Judge:
    def judge(model: ClassModel) -> dict[str, float]:
        counts = task.bag.by_class(Vocabulary([model]))
        return {"tfidf_cosine": task.by_cosine(counts), "shared_count": task.by_shared_count(counts)}

    return judge


def by_clustering(corpus: Corpus) -> Judge:
    """The engine's stories, with the model as its only one."""
    if not scores.count(corpus.labels):
        raise UserError("the file has no labels; add a `label` column, or name one with --field label=NAME")

    def judge(model: ClassModel) -> dict[str, float]:
        trial = Corpus(corpus.messages, Analyzer([model]), corpus.settings)
        found = scores.agreement(corpus.labels, methods.stream(trial)[0])
        return {"b3": found.b3, "nmi": found.nmi}

    return judge


def sweep(
    grouping: ClassMaker,
    judge: Judge,
    sizes: Sequence[int],
    factors: Sequence[float],
    advance: Callable[[], object],
) -> Sweep:
    sizes = sorted(size for size in set(sizes) if size <= len(grouping))
    if not sizes:
        raise UserError(f"the vectors have only {len(grouping):,} terms; give --classes with fewer than that")

    def point(model: ClassModel, factor: float) -> Point:
        found = Point(len(model.centres), factor, float(1 - model.kept.mean()), judge(model))
        advance()
        return found

    models, by_classes = [], []
    for size in sizes:
        models.append(grouping.model(size, SMOOTHING))
        by_classes.append(point(models[-1], SMOOTHING))
    best = models[peak(by_classes)]
    by_smoothing = [point(grouping.smoothed(best, factor), factor) for factor in sorted(set(factors))]
    return Sweep(by_classes, by_smoothing, by_smoothing[peak(by_smoothing)])


def peak(points: Sequence[Point]) -> int:
    """The first point within a tenth of the curve's range from its top.

    More classes and more smoothing both lead towards plain words, so of equals the earlier generalises more.
    Each point shares half its score with its neighbours, to damp lucky runs.
    """
    means = [np.mean(list(point.scores.values())) for point in points]
    curve = np.convolve(np.pad(means, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    return int((curve >= curve.max() - np.ptp(curve) / 10).argmax())
