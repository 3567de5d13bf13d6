"""A file or standard input as blocks of bytes."""

import codecs
import gzip
import re
import select
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import cast

_BLOCK = 1 << 17
_PATIENCE = 0.5  # seconds to wait for a pipe to fill a block
_ENCODINGS = ["utf_16", "cp1251", "cp1252"]
_WHOLE_LETTERS = re.compile(rb"(?:..)*(?=[\0-\x7f])", re.DOTALL)  # in any of those encodings


class Blocks:
    """The bytes at a path, unpacked if they are gzipped.

    Attributes:
        share_read: From 0 to 1; None for a pipe.
        paused: A pipe has nothing more for now.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.share_read: float | None = None
        self.paused = False

    def __iter__(self) -> Iterator[bytes]:
        stdin = cast(BufferedReader, sys.stdin.buffer) if str(self._path) == "-" else None
        with nullcontext(stdin) if stdin else self._path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if is_packed else file
            size = _size(file) if file.seekable() else None
            while block := stream.read(_BLOCK) if size or is_packed else self._arrived(file):
                self.share_read = file.tell() / size if size else None
                yield block

    def _arrived(self, pipe: BufferedReader) -> bytes:
        block = more = pipe.read1(_BLOCK)
        deadline = time.monotonic() + _PATIENCE
        while more:
            patience = deadline - time.monotonic()
            self.paused = patience <= 0 or not select.select([pipe], [], [], patience)[0]
            if self.paused or len(block) >= _BLOCK:
                break
            block += (more := pipe.read1(_BLOCK))
        return block


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all of them."""
    head = next(blocks, b"")
    return head, chain([head], blocks)


def guess_encoding(head: bytes) -> str:
    """Sound UTF-8 needs no guess, and the detector would take a short post with emoji for something else."""
    with suppress(UnicodeDecodeError):
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) < _BLOCK)
        return "utf_8"

    from charset_normalizer import from_bytes

    sample = _WHOLE_LETTERS.match(head) if len(head) >= _BLOCK else None
    fit = from_bytes(
        sample[0] if sample else head,
        steps=1,  # all of it: a few short samples can miss the only Russian rows
        chunk_size=len(head),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    return fit.encoding if fit else "utf_8"


def in_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if codecs.lookup(encoding).name != "utf-8":
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
    return chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)


def _size(file: BufferedReader) -> int:
    start, size = file.tell(), file.seek(0, 2)
    file.seek(start)
    return size
