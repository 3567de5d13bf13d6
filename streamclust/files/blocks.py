"""A file or standard input as blocks of bytes."""

import bz2
import codecs
import gzip
import lzma
import re
import select
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO, cast

from streamclust.errors import UserError
from streamclust.formats.encodings import JUDGED

_BLOCK = JUDGED  # so that the first one shows the encoding
_ZSTD_WINDOW = 1 << 31  # bytes, as in Pushshift's dumps
_PATIENCE = 0.5  # seconds to wait for a pipe to fill a block


class Blocks:
    """The bytes at a path or in an open file, unpacked if they are compressed.

    Attributes:
        share_read: From 0 to 1; None for a pipe.
        paused: A pipe has nothing more for now.
    """

    def __init__(self, source: Path | BinaryIO, max_bytes: int | None = None) -> None:
        self._source, self._max_bytes, self._spent = source, max_bytes, 0
        self._file: BufferedReader
        self._size: int | None = None
        self._is_plain_file = False
        self.share_read: float | None = None
        self.paused = False

    def __iter__(self) -> Iterator[bytes]:
        source = sys.stdin.buffer if str(self._source) == "-" else self._source
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            self._file = file = cast(BufferedReader, file)
            self._size = _size(file) if file.seekable() else None
            is_packed = _unpacker(file) is not None
            self._is_plain_file = bool(self._size) and not is_packed and not file.tell()
            if self._size or is_packed:
                yield from self.unpacked(file)
            else:
                yield from map(self._counted, iter(partial(self._arrived, file), b""))

    def unpacked(self, stream: IO[bytes]) -> Iterator[bytes]:
        """The blocks of this file, or of one inside it."""
        return map(self._counted, (_unpacker(stream) or _blocks)(stream))

    @contextmanager
    def whole(self, blocks: Iterator[bytes], *, is_inner: bool) -> Iterator[BinaryIO]:
        """The bytes of `blocks` as a file in which one can seek: this one, or else a temporary copy."""
        if self._is_plain_file and not is_inner:
            yield self._file
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(blocks)
            yield cast(BinaryIO, copy)

    def spend(self, size: int) -> None:
        """Count bytes that were unpacked."""
        self._spent += size
        if self._max_bytes is not None and self._spent > self._max_bytes:
            raise UserError(
                f"it unpacks to over {self._max_bytes / 2**20:,.0f} MB; give it in parts", code="file_huge"
            )
        if self._size:  # an archive may have read ahead to the end, which closes the file
            self.share_read = 1.0 if self._file.closed else self._file.tell() / self._size

    def _counted(self, block: bytes) -> bytes:
        self.spend(len(block))
        return block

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


def _blocks(stream: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _zstd_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The library's own reader takes a file that was cut off for a whole one."""
    import zstandard

    zstd = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW)
    frame, unpacked, packed = None, bytearray(), b""
    try:
        while packed := packed or stream.read(1024):  # which unpacks to 32 MB at the most
            frame = frame or zstd.decompressobj()
            unpacked += frame.decompress(packed)
            frame, packed = (None, frame.unused_data) if frame.eof else (frame, b"")
            while len(unpacked) >= _BLOCK:
                yield bytes(unpacked[:_BLOCK])
                del unpacked[:_BLOCK]
    except zstandard.ZstdError as error:
        raise OSError(str(error)) from None
    if frame:
        raise EOFError("the compressed data is cut off")
    if unpacked:
        yield bytes(unpacked)


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Iterator[bytes]]] = {
    rb"\x1f\x8b": lambda stream: _blocks(gzip.GzipFile(fileobj=stream)),
    rb"BZh\d1AY": lambda stream: _blocks(bz2.BZ2File(stream)),
    rb"\xfd7zXZ": lambda stream: _blocks(lzma.LZMAFile(stream)),  # noqa: SIM115
    rb"\x28\xb5\x2f\xfd|P\*M\x18": _zstd_blocks,
}


def _unpacker(stream: Any) -> Callable[[IO[bytes]], Iterator[bytes]] | None:
    start = stream.peek(8)
    return next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)


def suffix_of(name: str) -> str:
    """What a file is once it is unpacked: .csv for posts.csv.gz."""
    return PurePath(re.sub(r"\.(?:gz|zstd?|bz2|xz)$", "", name.lower())).suffix


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all of them."""
    head = next(blocks, b"")
    return head, chain([head], blocks)


def in_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if codecs.lookup(encoding).name != "utf-8":
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
    return chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)


def _size(file: BufferedReader) -> int:
    start, size = file.tell(), file.seek(0, 2)
    file.seek(start)
    return size
