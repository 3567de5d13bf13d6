"""Zip and tar archives. Their files are read as streams, and none is written or opened by its name."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO, Self

from streamclust.errors import UserError
from streamclust.files.blocks import suffix_of
from streamclust.files.x_archive import X_FILE, X_POSTS

_DATA = {
    "", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet", ".xml",
    ".rss", ".atom", ".zip", ".tar",
}  # fmt: skip
# The last three are those of Mastodon's archive that are not the account's posts.
_NO_POSTS = re.compile(r"(?:readme|licen[cs]e|copying)\b.*|[._~].*|(?:actor|likes|bookmarks)\.json", re.I)
_LARGEST_HEADER = 1 << 20  # bytes

Members = Iterator[tuple[str, IO[bytes]]]


def is_workbook(file: BinaryIO) -> bool:
    """Whether this zip file is a workbook, and not an archive. If it is cut off, that cannot be told."""
    try:
        return bool({"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(file).namelist()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UserError(f"not a workbook or archive that can be read ({error}); it may be cut off") from None


def zip_members(file: BinaryIO) -> Members:
    """The files that may hold posts. In an X archive, the account's files come first, as posts need them."""
    archive = zipfile.ZipFile(file)
    members = [member for member in archive.infolist() if member.file_size and _is_data(member.filename)]
    for member in sorted(members, key=lambda one: (bool(X_POSTS.search(one.filename)), one.filename)):
        if member.flag_bits & 1:
            raise UserError("the archive has a password; unpack it first", code="file_packed")
        try:
            stream = archive.open(member)
        except (NotImplementedError, ValueError) as error:
            raise UserError(
                f"the archive cannot be unpacked here ({error}); unpack it first", code="file_packed"
            ) from None
        with stream:
            yield member.filename, stream


def tar_members(blocks: Iterator[bytes]) -> Members:
    try:
        with tarfile.open(fileobj=io.BufferedReader(_Stream(blocks)), mode="r|", tarinfo=_Header) as archive:
            for member in archive:
                if member.isfile() and _is_data(member.name) and (stream := archive.extractfile(member)):
                    yield member.name, stream
    except (ValueError, IndexError, RecursionError):  # tarfile's errors on a broken chain of extended headers
        raise tarfile.ReadError("a header of the archive is damaged") from None
    for _ in blocks:  # read to the end, where a compressed stream's checksum is checked
        pass


def _is_data(name: str) -> bool:
    path = PurePosixPath(name)
    if _NO_POSTS.fullmatch(path.name) or any(re.match(r"\.\w", part) for part in path.parts):
        return False
    return suffix_of(name) in _DATA or bool(X_FILE.search(name))


class _Header(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, *arguments: Any) -> Self:
        """Refuse a huge extended header, which tarfile would read into memory whole."""
        header = super().frombuf(*arguments)
        if header.type in b"xgXLK" and header.size > _LARGEST_HEADER:
            raise ValueError
        return header


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")
        self._reads_past_end = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        self._reads_past_end += not self._rest
        if self._reads_past_end > 10:  # tarfile would keep reading past the end, to skip a file
            raise EOFError("the archive is cut off")
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
