"""Options of the workbench, which `cluster --method` takes too."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamclust.lab.plan import Space

Vectors = Annotated[Space | None, Option("--vectors", help="What a batch method compares messages by.")]
K = Annotated[
    int | None,
    Option("--k", "-k", min=1, metavar="N", help="Clusters; by default as many as labels, or an estimate."),
]
Cutoff = Annotated[
    float | None,
    Option("--cutoff", min=0, max=1, metavar="D", help="hierarchical: stop at this cosine distance."),
]
Eps = Annotated[
    float | None,
    Option("--eps", min=0, max=1, metavar="D", help="dbscan, optics: the cosine distance of neighbours."),
]
MinPoints = Annotated[
    int | None,
    Option("--min-points", "--min-pts", min=2, metavar="N", help="dbscan, optics: neighbours of a core."),
]
Fuzziness = Annotated[
    float | None, Option("--fuzziness", min=1.01, max=5, metavar="M", help="fcm: higher is softer.")
]
Seed = Annotated[int, Option("--seed", min=0, max=2**31, metavar="N", help="Seeds every random choice.")]
Plot = Annotated[Path | None, Option("--plot", metavar="FILE", help="Draw the curve to a .png or .svg file.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="NAME|FILE", help="A class model instead of the configured ones; repeatable."),
]
