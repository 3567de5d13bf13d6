"""The engine's stories and macro-clusters for a file, against the file's labels."""

from collections.abc import Callable
from typing import Any

import msgspec

from streamclust.lab import methods, scores
from streamclust.lab.corpus import Corpus


def evaluate(
    corpus: Corpus, granularity: float | None, advance: Callable[[int], object]
) -> dict[str, dict[str, Any]]:
    """The figures of each level. Without labels these are only the cluster count and the largest share."""
    levels = methods.stream(corpus, granularity, advance)
    return {
        name: figures(corpus.labels, found) for name, found in zip(("story", "macro"), levels, strict=True)
    }


def figures(labels: scores.Labels, clusters: scores.Labels) -> dict[str, Any]:
    agreement = msgspec.structs.asdict(scores.agreement(labels, clusters)) if scores.count(labels) else {}
    return {"clusters": scores.count(clusters), **agreement, "largest_share": scores.largest_share(clusters)}
