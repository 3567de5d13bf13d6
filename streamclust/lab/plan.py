"""What the workbench can be asked to run. Nothing heavy is imported here, so `--help` can list it."""

from typing import Literal

import msgspec

Method = Literal["stream", "kmeans", "hierarchical", "dbscan", "fcm", "birch", "optics"]
Space = Literal["tfidf", "classes", "lsi"]
ThemeMethod = Literal["lsi", "nmf", "plsa", "lda", "hdp"]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """A clustering method and its parameters. None leaves the choice to the method.

    Attributes:
        k: How many clusters to make. By default the number of labels, or an estimate.
        cutoff: The cosine distance at which merging stops. Raise it for fewer, broader clusters.
        eps: The cosine distance within which two messages are neighbours. Raise it for less noise.
        min_points: The neighbours, itself included, that make a message a core point.
        fuzziness: The exponent of fuzzy c-means. Near 1 it is k-means; raise it for softer memberships.
        granularity: The engine's setting of that name.
    """

    method: Method = "stream"
    vectors: Space | None = None
    k: int | None = None
    cutoff: float | None = None
    eps: float | None = None
    min_points: int | None = None
    fuzziness: float | None = None
    granularity: float | None = None
    seed: int = 0
