"""What every reader of vectors returns, and the limits that they share.

Readers raise ValueError with the reason. They allocate for what they read, not for what a header promises.
"""

from io import BufferedReader
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_DIMENSIONS = 4096
LONGEST_WORD = 4096  # bytes; web crawls leave some very long ones


class WordVectors(NamedTuple):
    """A row for each word, the most frequent first."""

    words: list[str]
    vectors: NDArray[np.float32]


def check_dimensions(dimensions: int) -> None:
    if not 2 <= dimensions <= MOST_DIMENSIONS:
        raise ValueError(f"a vector must have 2 to {MOST_DIMENSIONS} numbers, and here it has {dimensions}")


def read_exactly(stream: BufferedReader, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError("it is cut off; download or copy it again")
    return data


def read_word(stream: BufferedReader, end: bytes) -> str:
    word = bytearray()
    while (byte := read_exactly(stream, 1)) != end:
        word += byte
        if len(word) > LONGEST_WORD:
            raise ValueError(f"it is damaged: a word runs on for over {LONGEST_WORD} bytes")
    return word.decode(errors="replace")
