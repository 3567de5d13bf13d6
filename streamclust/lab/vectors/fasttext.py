"""fastText's .bin format, read by gensim."""

import shutil
import struct
import tempfile
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path

import numpy as np
from gensim.models.fasttext import load_facebook_vectors

from streamclust.lab.vectors.table import CUT_OFF, WordVectors, check_dimensions

MAGIC = struct.pack("<i", 793712314)

# Magic and version, dimensions, 7 training settings, buckets, n-gram lengths, 2 more settings;
# then entries, words, labels, tokens, and the size of the pruned index.
_HEADER = struct.Struct("<8x i 28x 3i 12x 3i 8x q")
_MATRIX = struct.Struct("<?2q")
_COUNT_AND_TYPE = 9  # bytes after each word


def read(path: Path, stream: BufferedReader, limit: int) -> WordVectors:
    try:
        _check(stream)
    except struct.error:
        raise ValueError(CUT_OFF) from None
    with ExitStack() as stack, np.errstate(all="ignore"):  # the caller checks the numbers
        if path.suffix in (".gz", ".bz2", ".xz"):  # gensim would take the packed bytes for the matrix
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "unpacked")
            stream.seek(0)
            shutil.copyfileobj(stream, plain := stack.enter_context(path.open("wb")))
            plain.flush()
        try:
            found = load_facebook_vectors(str(path))
        except (AssertionError, ArithmeticError) as error:
            raise ValueError(f"it is damaged: {error}") from None
    return WordVectors(found.index_to_key[:limit], found.vectors[:limit])


def _check(stream: BufferedReader) -> None:
    """gensim trusts the sizes in the header, and never returns from a file cut off within its words."""
    header = _HEADER.unpack(stream.read(_HEADER.size))
    dimensions, buckets, shortest, longest, entries, _, labels, pruned = header
    check_dimensions(dimensions)
    if labels or pruned > 0:
        raise ValueError("it is a fastText classifier or a quantised model; give unsupervised vectors")
    if not (entries > 0 and buckets >= 0 and 0 <= shortest <= 32 and 0 <= longest <= 32):
        raise ValueError("its fastText header is damaged")
    for _ in range(entries):
        while stream.read(1) not in (b"\0", b""):
            pass
        if not stream.read(_COUNT_AND_TYPE):
            raise ValueError(CUT_OFF)
    if _MATRIX.unpack(stream.read(_MATRIX.size)) != (False, entries + buckets, dimensions):
        raise ValueError("its matrix does not fit its header")
    stream.seek(4 * dimensions * (entries + buckets) - 1, 1)
    if not stream.read(1):
        raise ValueError(CUT_OFF)
