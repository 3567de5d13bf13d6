"""Options of the workbench, which `cluster --method` takes too."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from streamclust.errors import UserError
from streamclust.lab.plan import Space

Vectors = Annotated[Space | None, Option("--vectors", help="What a batch method compares messages by.")]
K = Annotated[
    int | None,
    Option("--k", "-k", min=1, metavar="N", help="Clusters; by default as many as labels, or an estimate."),
]
Granularity = Annotated[
    float | None, Option("--granularity", min=0, max=1, metavar="G", help="0 is near-copies, 1 broad topics.")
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
Output = Annotated[Path, Option("--output", "--out", "-o", metavar="FILE", help="Where to write the model.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**31, metavar="N", help="Seeds every random choice.")]
Plot = Annotated[Path | None, Option("--plot", metavar="FILE", help="Draw the curve to a .png or .svg file.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="NAME|FILE", help="A class model instead of the configured ones; repeatable."),
]

MOST_VALUES = 100
Number = TypeVar("Number", int, float)


def values(text: str, option: str) -> list[str]:
    """Read a list such as `10,20,50`, or a range such as `0.3:0.7:0.1`, whose end is included."""
    if ":" not in text:
        return [value.strip() for value in text.split(",")]
    try:
        start, stop, step = map(Decimal, text.split(":"))
        steps = (stop - start) / step
        if step > 0 and 0 <= steps < MOST_VALUES:
            return [str(start + step * i) for i in range(int(steps) + 1)]
    except (ValueError, ArithmeticError):
        pass
    raise UserError(f"{option} takes A,B,C or START:STOP:STEP with at most {MOST_VALUES} steps, not {text!r}")


def numbers(text: str, option: str, kind: type[Number], least: Number) -> list[Number]:
    try:
        found = [kind(value) for value in values(text, option)]
        if all(least <= number < 1e9 for number in found):
            return found
    except ValueError:
        pass
    raise UserError(f"{option} takes {'whole ' * (kind is int)}numbers from {least} up, not {text!r}")
