"""word2vec's binary and text formats. fastText's .vec is the latter, and GloVe's is that without a header."""

import codecs
import itertools
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from streamclust.lab.vectors.table import CUT_OFF, MOST_DIMENSIONS, WordVectors, check_dimensions

_HEADER = re.compile(rb"(\d{1,12}) +(\d{1,12})\s*")
_TEXT_ROW = re.compile(rb"\S+[ \t][-+.\deE \t]{3}[^\x00-\x08\x0e-\x1f\x80-\xff\n]*(?:\n|\Z)")
_LONGEST_LINE = 4096 + 32 * MOST_DIMENSIONS


def read(path: Path, stream: BufferedReader, limit: int) -> WordVectors:
    first = stream.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
    lines = iter(lambda: stream.readline(_LONGEST_LINE), b"")
    if not (header := _HEADER.fullmatch(first)):
        dimensions = max(len(first.split()) - 1, 0)
        return _text(enumerate(itertools.chain([first], lines), 1), dimensions, limit)
    promised, dimensions = map(int, header.groups())
    count = min(promised, limit)
    if not _TEXT_ROW.match(stream.peek(_LONGEST_LINE)):
        return _binary(path, dimensions, count)
    table = _text(enumerate(lines, 2), dimensions, limit)
    if len(table.words) != count:
        fault = "it is cut off" if len(table.words) < count else "it is damaged"
        raise ValueError(f"{fault}: its header says {promised:,} words, and {len(table.words):,} follow")
    return table


def _binary(path: Path, dimensions: int, count: int) -> WordVectors:
    check_dimensions(dimensions)
    try:
        found = KeyedVectors.load_word2vec_format(path, binary=True, limit=count, unicode_errors="replace")
    except EOFError:
        raise ValueError(CUT_OFF) from None
    words = list(found.key_to_index)  # a repeated word leaves an empty row at the end
    return WordVectors(words, found.vectors[: len(words)])


def _text(lines: Iterator[tuple[int, bytes]], dimensions: int, limit: int) -> WordVectors:
    """gensim takes 45 s for 200,000 lines of 300 numbers, against 13 s here, and pads a cut-off line."""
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
