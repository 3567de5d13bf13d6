"""fastText's .bin format, in which a word's vector is the sum of its own row and those of its n-grams.

gensim's reader holds the whole model in memory, and never returns from a file cut off within its words.
"""

import struct
from io import BufferedReader

import numpy as np
from scipy import sparse

from streamclust.lab.vectors.table import WordVectors, check_dimensions, read_exactly, read_word

MAGIC = struct.pack("<i", 793712314)

# Magic and version, dimensions, 7 training settings, buckets, n-gram lengths, 2 more settings;
# then entries, words, labels, tokens, and the size of the pruned index.
_HEADER = struct.Struct("<8x i 28x 3i 12x 3i 8x q")
_MATRIX = struct.Struct("<?2q")
_COUNT_AND_TYPE = 9  # bytes after each word
_BLOCK = 1 << 26  # bytes of the matrix that are in memory at a time


def read(stream: BufferedReader, limit: int) -> WordVectors:
    header = _HEADER.unpack(read_exactly(stream, _HEADER.size))
    dimensions, buckets, shortest, longest, entries, _, labels, pruned = header
    check_dimensions(dimensions)
    if labels or pruned > 0:
        raise ValueError("it is a fastText classifier or a quantised model; give unsupervised vectors")
    if not (0 < entries < 2**30 and 0 <= buckets < 2**30 and 0 <= shortest <= 32 and 0 <= longest <= 32):
        raise ValueError("its fastText header is damaged")
    words = []
    for entry in range(entries):
        word = read_word(stream, b"\0")
        read_exactly(stream, _COUNT_AND_TYPE)
        if entry < limit:
            words.append(word)
    if _MATRIX.unpack(read_exactly(stream, _MATRIX.size)) != (False, entries + buckets, dimensions):
        raise ValueError("its matrix does not fit its header")

    owners, rows = _rows_of_words(words, entries, buckets, shortest, longest)
    vectors = np.zeros((len(words), dimensions), np.float32)
    step = _BLOCK // (4 * dimensions)
    for start in range(0, entries + buckets, step):
        size = min(step, entries + buckets - start)
        block = np.frombuffer(read_exactly(stream, 4 * dimensions * size), "<f4").reshape(size, dimensions)
        here = (rows >= start) & (rows < start + size)
        cells = (np.ones(here.sum(), np.float32), (owners[here], rows[here] - start))
        with np.errstate(all="ignore"):  # the caller checks the numbers
            vectors += sparse.csr_array(cells, shape=(len(words), size)) @ block
    return WordVectors(words, vectors)


def _rows_of_words(words: list[str], entries: int, buckets: int, shortest: int, longest: int) -> np.ndarray:
    """Two lists of one length: words, and rows of the matrix that they are made from."""
    from gensim.models.fasttext import ft_ngram_hashes

    rows = [
        [own, *(entries + bucket for bucket in ft_ngram_hashes(word[:64], shortest, longest, buckets))]
        if buckets
        else [own]
        for own, word in enumerate(words)
    ]
    return np.array([np.repeat(np.arange(len(rows)), [len(one) for one in rows]), np.concatenate(rows)])
