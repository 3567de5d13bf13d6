"""Methods side by side: how good, how fast, and how much they owe to chance."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from sklearn.metrics import adjusted_rand_score, silhouette_score

from streamclust.config import DAY
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab import scores
from streamclust.lab.corpus import Corpus
from streamclust.lab.evaluate import figures
from streamclust.lab.geometry import cosines
from streamclust.lab.methods import BATCH_METHODS, cluster
from streamclust.lab.plan import Method, Plan
from streamclust.lab.scores import Labels

_SILHOUETTE_SAMPLE = 3_000
_WARM_UP = 20  # messages


def parameters_of(method: Method) -> tuple[str, ...]:
    return ("granularity",) if method == "stream" else ("vectors", *BATCH_METHODS[method].parameters)


def swept(plans: Sequence[Plan], parameter: str, values: Sequence[object]) -> list[Plan]:
    """Each plan whose method has the parameter, once for each value."""
    fitting = [plan for plan in plans if parameter in parameters_of(plan.method)]
    if not fitting:
        known = dict.fromkeys(name for plan in plans for name in parameters_of(plan.method))
        raise UserError(f"cannot sweep {parameter!r}; these methods have {', '.join(known)}")
    try:
        return [
            msgspec.convert(msgspec.structs.asdict(plan) | {parameter: value}, Plan, strict=False)
            for plan in fitting
            for value in values
        ]
    except msgspec.ValidationError as error:
        raise UserError(f"wrong value in --sweep: {str(error).replace('$.', '')}") from None


def trial(corpus: Corpus, plan: Plan, repeats: int, advance: Callable[[], object]) -> dict[str, Any]:
    """One row of the comparison.

    `seconds` run from texts to clusters. With `repeats`, `seed_ari` and `order_ari` say how well the result
    agrees with that many runs with other seeds, and in other orders; 1 means that it makes no difference.
    """
    _warm_up(corpus, plan)
    started = time.perf_counter()
    found = cluster(replace(corpus), plan)  # a copy has no tokens yet
    seconds = time.perf_counter() - started
    advance()

    row = {"method": plan.method, **figures(corpus.labels, found.labels)}
    if not scores.count(corpus.labels):
        row["silhouette"] = _silhouette(corpus, found.labels, plan.seed)
    row |= {"unclustered": float((found.labels < 0).mean()), "seconds": seconds}
    if repeats:
        by_seed, by_order = [], []
        for seed in range(plan.seed + 1, plan.seed + 1 + repeats):
            by_seed.append(
                _ari(found.labels, cluster(corpus, msgspec.structs.replace(plan, seed=seed)).labels)
            )
            order = _another_order(corpus, seed)
            shuffled = replace(corpus, messages=[corpus.messages[i] for i in order])
            by_order.append(_ari(found.labels[order], cluster(shuffled, plan).labels))
            advance()
        row |= {"seed_ari": float(np.mean(by_seed)), "order_ari": float(np.mean(by_order))}
    return row | {"parameters": found.parameters}


def _warm_up(corpus: Corpus, plan: Plan) -> None:
    """Load the compiled code, so that no method is charged for it."""
    cluster(replace(corpus, messages=[Message(f"a{i % 3} b{i}") for i in range(_WARM_UP)]), plan)


def _ari(one: Labels, other: Labels) -> float:
    return adjusted_rand_score(scores.singled(one), scores.singled(other))


def _another_order(corpus: Corpus, seed: int) -> Labels:
    """A shuffled order. Dated messages stay within their day, since a post months late is another input."""
    days = np.array([message.ts or 0 for message in corpus.messages]) // DAY
    return np.lexsort((np.random.default_rng(seed).random(len(days)), days))


def _silhouette(corpus: Corpus, clusters: Labels, seed: int) -> float | None:
    """On TF-IDF whatever the method used, so that the rows of a table can be compared."""
    sample = np.random.default_rng(seed).permutation(len(clusters))[:_SILHOUETTE_SAMPLE]
    clusters = scores.singled(clusters)[sample]
    if not 1 < scores.count(clusters) < len(sample):
        return None
    distances = np.maximum(1 - cosines(corpus.vectors("tfidf", seed)[sample]), 0)
    np.fill_diagonal(distances, 0)
    return float(silhouette_score(distances, clusters, metric="precomputed"))
