"""Cosines between unit vectors, sparse or dense, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from streamclust.errors import UserError

Matrix = Any  # a float32 row for each message: a NumPy array, or a SciPy one in CSR form

MOST_CELLS = 20_000**2  # in one table, such as that of all pairs of messages
_BLOCK_CELLS = 4_000_000


class TooLarge(UserError):
    """The input is more than this method can hold; another may take it."""


def cosine_blocks(vectors: Matrix, others: Matrix) -> Iterator[tuple[slice, NDArray[np.float32]]]:
    """Yield blocks of rows of `vectors`, each with its cosines to all of `others`."""
    columns = others.T.tocsr() if sparse.issparse(others) else others.T
    for rows in gen_batches(vectors.shape[0], max(_BLOCK_CELLS // others.shape[0], 1)):
        yield rows, safe_sparse_dot(vectors[rows], columns, dense_output=True)


def cosines(vectors: Matrix) -> NDArray[np.float32]:
    size = vectors.shape[0]
    require_room_for_pairs(size)
    result = np.empty((size, size), np.float32)
    for rows, block in cosine_blocks(vectors, vectors):
        result[rows] = block
    return result


def unit(vectors: Matrix) -> Matrix:
    return normalize(vectors).astype(np.float32, copy=False)


def require_room_for_pairs(size: int) -> None:
    require_room(size**2, f"all pairs of {size:,} messages", "give it fewer, or use stream or kmeans")


def require_room(cells: int, what: str, advice: str) -> None:
    """Refuse a table of 32-bit numbers that is too large, before any of it is allocated."""
    if cells > MOST_CELLS:
        need, limit = (f"{4 * size / 1e9:.1f} GB" for size in (cells, MOST_CELLS))
        raise TooLarge(f"{what} would take {need}, and the limit is {limit}; {advice}")
