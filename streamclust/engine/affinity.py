"""How likely two stories are to be one. A message counts as a story of one text."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.index import TICK
from streamclust.text.growing import Record


@inner
def affinity(a: Record, b: Record, dot: float, weights: NDArray[np.float32]) -> float:
    """Log-odds, given the dot product of their sums."""
    cosine = dot / np.sqrt(max(a.square, 1) * float(max(b.square, 1)))
    days = abs(a.ticks / a.texts - b.ticks / b.texts) * TICK / 86400
    return float(10 * (cosine - 0.25 - 0.05 * np.log(min(a.texts, b.texts)) - 0.06 * np.log1p(days)))
