"""What the workbench can be asked to run. Nothing heavy is imported here, so `--help` can list it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Method = Literal["stream", "kmeans", "hierarchical", "dbscan", "fcm", "birch", "optics"]
Space = Literal["tfidf", "classes", "lsi"]
ThemeMethod = Literal["lsi", "nmf", "plsa", "lda", "hdp"]
_Fraction = Annotated[float, Meta(ge=0, le=1)]

CLASSES = 4500
SMOOTHING = 0.2
WORDS = 200_000  # read from a file of vectors


class Plan(msgspec.Struct, frozen=True):
    """A clustering method and its parameters. None leaves the choice to the method.

    Attributes:
        k: How many clusters to make. By default the number of labels, or an estimate.
        estimate_k: Estimate K even where there are labels.
        cutoff: The cosine distance at which merging stops. Raise it for fewer, broader clusters.
        eps: The cosine distance within which two messages are neighbours. Raise it for less noise.
        min_points: The neighbours, itself included, that make a message a core point.
        fuzziness: The exponent of fuzzy c-means. Near 1 it is k-means; raise it for softer memberships.
        granularity: The engine's setting of that name.
    """

    method: Method = "stream"
    vectors: Space | None = None
    k: Annotated[int, Meta(ge=1)] | None = None
    estimate_k: bool = False
    cutoff: _Fraction | None = None
    eps: _Fraction | None = None
    min_points: Annotated[int, Meta(ge=2)] | None = None
    fuzziness: Annotated[float, Meta(ge=1.01, le=5)] | None = None
    granularity: _Fraction | None = None
    seed: int = 0
