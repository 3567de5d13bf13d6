"""Every clustering method behind one call, each with its defaults."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn.cluster import Birch, KMeans
from sklearn.exceptions import ConvergenceWarning

from streamclust.lab import density, fuzzy, scores
from streamclust.lab.bag import LSI_DIMENSIONS
from streamclust.lab.corpus import Corpus
from streamclust.lab.geometry import Matrix, require_room, unit
from streamclust.lab.hierarchy import Hierarchy
from streamclust.lab.plan import Method, Plan, Space
from streamclust.lab.scores import Labels

_CUTOFF = 0.85
_BIRCH_RADIUS = 0.65
_SAMPLE = 3_000  # messages from which K is estimated
_BATCH = 5_000


class MethodResult(NamedTuple):
    """`parameters` are those that were used; `memberships` are each message's shares of fuzzy clusters."""

    labels: Labels
    parameters: dict[str, Any]
    memberships: list[dict[int, float]] | None = None


def cluster(corpus: Corpus, plan: Plan) -> MethodResult:
    """Run one method. A message without words gets no cluster from a batch method."""
    if plan.method == "stream":
        granularity = corpus.settings.granularity if plan.granularity is None else plan.granularity
        return MethodResult(stream(corpus, granularity)[0], {"granularity": granularity})
    if not (plan.k or plan.estimate_k or (plan.method == "hierarchical" and plan.cutoff is not None)):
        plan = replace(plan, k=scores.count(corpus.labels) or None)
    run, usual_space, parameters = BATCH_METHODS[plan.method]
    space = plan.vectors or usual_space
    worded = np.flatnonzero(np.diff(corpus.bag.counts.indptr))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer texts than K
        found = run(corpus.vectors(space, plan.seed, plan.k if "k" in parameters else None)[worded], plan)

    labels = np.full(len(corpus.messages), -1)
    labels[worded] = found.labels
    shares = dict(zip(worded.tolist(), found.memberships or (), strict=False))
    memberships = [shares.get(row, {}) for row in range(len(labels))] if shares else None
    return MethodResult(labels, {"vectors": space, **found.parameters}, memberships)


def stream(
    corpus: Corpus, granularity: float | None = None, advance: Callable[[int], object] = lambda _: None
) -> tuple[Labels, Labels]:
    """The engine's story and macro-cluster for each message, as they stand at the end."""
    from streamclust.history import History  # the batch methods need none of the engine

    settings = corpus.settings if granularity is None else replace(corpus.settings, granularity=granularity)
    history = History(corpus.analyzer, settings)
    messages = [
        replace(message, id=row, label=None, edited=False) for row, message in enumerate(corpus.messages)
    ]
    for start in range(0, len(messages), _BATCH):
        history.add(batch := messages[start : start + _BATCH])
        advance(len(batch))
    stories, macros = np.full((2, len(messages)), -1)
    for message, story, macro in history.assignments():
        row = int(message.id or 0)
        stories[row], macros[row] = story, macro
    return stories, macros


def _kmeans(vectors: Matrix, plan: Plan) -> MethodResult:
    k = _k(vectors, plan, _estimate_k)
    require_room(k * vectors.shape[1], f"{k:,} centres", "lower --k, or use --vectors lsi")
    # With few centres one bad start spoils the result, and more starts are cheap.
    starts = max(1, min(10, 100 // k))
    return MethodResult(KMeans(k, n_init=starts, random_state=plan.seed).fit_predict(vectors), {"k": k})


def _hierarchical(vectors: Matrix, plan: Plan) -> MethodResult:
    given = {name: value for name, value in (("k", plan.k), ("cutoff", plan.cutoff)) if value is not None}
    stop: dict[str, Any] = given or {"cutoff": _CUTOFF}
    return MethodResult(Hierarchy.of(vectors).cut(**stop), stop)


def _dbscan(vectors: Matrix, plan: Plan) -> MethodResult:
    # Where LSI has cut dimensions away, all messages lie nearer to each other.
    usual = 0.3 if plan.vectors == "lsi" and vectors.shape[1] == LSI_DIMENSIONS else 0.55
    eps, min_points = usual if plan.eps is None else plan.eps, plan.min_points or 3
    return MethodResult(density.dbscan(vectors, eps, min_points), {"eps": eps, "min_points": min_points})


def _optics(vectors: Matrix, plan: Plan) -> MethodResult:
    eps, min_points = 0.8 if plan.eps is None else plan.eps, plan.min_points or 5
    return MethodResult(density.optics(vectors, eps, min_points), {"eps": eps, "min_points": min_points})


def _fcm(vectors: Matrix, plan: Plan) -> MethodResult:
    fuzziness = plan.fuzziness or 1.1
    k = _k(vectors, plan, lambda sample: fuzzy.choose_k(sample, fuzziness, plan.seed))
    require_room(5 * k * max(vectors.shape), f"memberships in {k:,} clusters", "lower --k, or use kmeans")
    found = fuzzy.partition(vectors, k, fuzziness, plan.seed)
    parameters = {"k": k, "fuzziness": round(found.fuzziness, 3), "crispness": round(found.crispness, 3)}
    return MethodResult(found.shares.argmax(axis=1), parameters, found.memberships())


def _birch(vectors: Matrix, plan: Plan) -> MethodResult:
    """BIRCH makes subclusters in one pass. Those are then merged as in `hierarchical`."""
    size, width = vectors.shape
    require_room(4 * size * width, f"a tree of {size:,} messages", "use --vectors lsi, or kmeans")
    k = _k(vectors, plan, _estimate_k)
    tree = Birch(threshold=_BIRCH_RADIUS, n_clusters=None).fit(vectors)
    return MethodResult(Hierarchy.of(unit(tree.subcluster_centers_)).cut(k=k)[tree.labels_], {"k": k})


def _k(vectors: Matrix, plan: Plan, estimate: Callable[[Matrix], int]) -> int:
    size = vectors.shape[0]
    if plan.k:
        return min(plan.k, size)
    return estimate(vectors[np.sort(np.random.default_rng(plan.seed).permutation(size)[:_SAMPLE])])


def _estimate_k(sample: Matrix) -> int:
    """The number of clusters with two or more messages that merging leaves at the usual cutoff."""
    return max(int((np.bincount(Hierarchy.of(sample).cut(cutoff=_CUTOFF)) > 1).sum()), 1)


class BatchMethod(NamedTuple):
    run: Callable[[Matrix, Plan], MethodResult]
    space: Space
    parameters: tuple[str, ...]


BATCH_METHODS: dict[Method, BatchMethod] = {
    "kmeans": BatchMethod(_kmeans, "lsi", ("k",)),
    "hierarchical": BatchMethod(_hierarchical, "tfidf", ("k", "cutoff")),
    "dbscan": BatchMethod(_dbscan, "tfidf", ("eps", "min_points")),
    "fcm": BatchMethod(_fcm, "lsi", ("k", "fuzziness")),
    "birch": BatchMethod(_birch, "lsi", ("k",)),
    "optics": BatchMethod(_optics, "lsi", ("eps", "min_points")),
}
