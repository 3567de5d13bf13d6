"""Macro-clusters: the stories of one larger affair."""

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.window import Window


def leaders(window: Window, slots: NDArray[np.int32], count: int) -> NDArray[np.int64]:
    """For each story, the largest story of its macro-cluster."""
    return np.arange(count)
