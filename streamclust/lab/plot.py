"""Curves, drawn to a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from streamclust.errors import UserError
from streamclust.system.optional_imports import extra

_FORMATS = (".png", ".svg", ".pdf")


class Panel(NamedTuple):
    """One pair of axes: a named list of (x, y) for each curve, and the x that was chosen, if any."""

    x: str
    y: str
    curves: Mapping[str, Sequence[tuple[Any, float | None]]]
    chosen: float | None = None


class Plot:
    """Make it before the work, so that a wrong path or a missing library costs no time."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise UserError(f"cannot draw to {path}; its name must end in {', '.join(_FORMATS)}")
        if not path.parent.is_dir():
            raise UserError(f"cannot draw to {path}: there is no folder {path.parent}")
        self._path = path
        self._figure = extra("matplotlib.figure", "--plot").Figure(layout="constrained")

    def draw(self, *panels: Panel) -> None:
        self._figure.set_size_inches(5.5 * len(panels), 3.8)
        for axes, panel in zip(self._figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            for name, points in panel.curves.items():
                axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=name)
            if panel.chosen is not None:
                axes.axvline(panel.chosen, color="grey", linestyle="--", label="chosen")
            axes.set(xlabel=panel.x, ylabel=panel.y)
            axes.grid(alpha=0.3)
            axes.legend()
        try:
            self._figure.savefig(self._path, dpi=130)
        except OSError as error:
            raise UserError(f"cannot write {self._path}: {error.strerror}") from None
