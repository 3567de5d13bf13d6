"""What every reader of vectors returns, and the limits that they share. Readers raise ValueError."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_DIMENSIONS = 4096
CUT_OFF = "it is cut off; download or copy it again"


class WordVectors(NamedTuple):
    """A row for each word, the most frequent first."""

    words: list[str]
    vectors: NDArray[np.float32]


def check_dimensions(dimensions: int) -> None:
    if not 2 <= dimensions <= MOST_DIMENSIONS:
        raise ValueError(f"a vector must have 2 to {MOST_DIMENSIONS} numbers, and here it has {dimensions}")
