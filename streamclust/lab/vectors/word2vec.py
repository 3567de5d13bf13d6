"""word2vec's binary and text formats. fastText's .vec is the latter, and GloVe's is that without a header.

gensim reads these too, but fills a short line by repeating it, and parses text several times slower.
"""

import codecs
import itertools
import re
from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from streamclust.lab.vectors.table import (
    LONGEST_WORD,
    MOST_DIMENSIONS,
    WordVectors,
    check_dimensions,
    read_exactly,
    read_word,
)

_HEADER = re.compile(rb"(\d{1,12}) +(\d{1,12})\s*")
_TEXT_ROW = re.compile(rb"\S+[ \t][-+.\deE \t]{3}[^\x00-\x08\x0e-\x1f\x80-\xff\n]*(?:\n|\Z)")
_LONGEST_LINE = LONGEST_WORD + 32 * MOST_DIMENSIONS


def read(stream: BufferedReader, limit: int) -> WordVectors:
    first = stream.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
    lines = iter(lambda: stream.readline(_LONGEST_LINE), b"")
    if not (header := _HEADER.fullmatch(first)):
        dimensions = max(len(first.split()) - 1, 0)
        return _text(enumerate(itertools.chain([first], lines), 1), dimensions, limit)
    promised, dimensions = map(int, header.groups())
    count = min(promised, limit)
    if not _TEXT_ROW.match(stream.peek()):
        return _binary(stream, dimensions, count)
    table = _text(enumerate(lines, 2), dimensions, limit)
    if len(table.words) != count:
        fault = "it is cut off" if len(table.words) < count else "it is damaged"
        raise ValueError(f"{fault}: its header says {promised:,} words, and {len(table.words):,} follow")
    return table


def _binary(stream: BufferedReader, dimensions: int, count: int) -> WordVectors:
    check_dimensions(dimensions)
    words, numbers = [], bytearray()
    for _ in range(count):
        words.append(read_word(stream, b" ").lstrip("\n"))
        numbers += read_exactly(stream, 4 * dimensions)
    return WordVectors(words, np.frombuffer(numbers, "<f4").reshape(-1, dimensions))


def _text(lines: Iterator[tuple[int, bytes]], dimensions: int, limit: int) -> WordVectors:
    check_dimensions(dimensions)
    words, numbers = [], bytearray()
    for number, line in itertools.islice(lines, limit):
        if not (fields := line.split()):
            continue
        # A few of GloVe's words hold spaces, as in ". . .", so the numbers are counted from the end.
        word, values = fields[:-dimensions], fields[-dimensions:]
        try:
            if not word or (len(word) > 1 and re.fullmatch(rb"-?\d*\.\d+(?:e-?\d+)?", word[-1])):
                raise ValueError
            numbers += np.array(values, np.float64).clip(-1e30, 1e30).astype(np.float32).tobytes()
        except ValueError:
            fault = "cut off or damaged; it is not a word"
            raise ValueError(f"line {number:,} is {fault} followed by {dimensions} numbers") from None
        words.append(b" ".join(word).decode(errors="replace"))
    return WordVectors(words, np.frombuffer(numbers, np.float32).reshape(-1, dimensions))
