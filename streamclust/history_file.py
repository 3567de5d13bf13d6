"""A `History` as a file. docs/python.md describes the format."""

import os
import shutil
import textwrap
import zipfile
import zlib
from graphlib import TopologicalSorter
from pathlib import Path
from typing import IO

import msgspec
from msgspec import msgpack

from streamclust.domain.story import Story
from streamclust.errors import UserError
from streamclust.system.drafts import replacing

FORMAT = 2  # format 1 only lacks the tones, and is read as it stands

_HEADER, _STATE, _MESSAGES = "history.json", "state.msgpack", "messages.msgpack"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, msgspec.MsgspecError)


class _Header(msgspec.Struct):
    format: int


class SavedState(msgspec.Struct):
    """All that a saved history holds but its oldest messages.

    It has only the settings that shape the results, since others may hold passwords.

    Attributes:
        models: None if the history was given an analyzer.
        engine: The fields of the engine's hash, as Redis would hold them.
        blocks: The offset and length of each block of the messages that are past capacity.
    """

    granularity: float
    capacity: int
    models: tuple[str, ...] | None
    fields: dict[str, str]
    engine: dict[str, bytes]
    blocks: list[tuple[int, int]]
    past: dict[int, Story]
    straddling: list[int]
    merged: dict[int, int]
    judged: bytes
    tone_model: str | None = None


def write(path: Path, state: SavedState, messages: IO[bytes]) -> None:
    """The old file stays until the new one is whole and on disk."""
    try:
        with replacing(path) as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr(_HEADER, msgspec.json.encode(_Header(FORMAT)))
                archive.writestr(_STATE, msgpack.encode(state))
                with archive.open(_MESSAGES, "w", force_zip64=True) as member:
                    messages.seek(0)
                    shutil.copyfileobj(messages, member)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def read(path: Path, messages: IO[bytes]) -> SavedState:
    """The messages past capacity are copied to `messages`. The zip's checksums cover every part."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            if any(member.compress_size > os.fstat(file.fileno()).st_size for member in archive.infolist()):
                raise ValueError("a part claims to be larger than the file")
            if (found := msgspec.json.decode(archive.read(_HEADER), type=_Header).format) not in range(
                1, FORMAT + 1
            ):
                raise UserError(f"{path} has format {found}, and this release reads {FORMAT}; upgrade")
            with archive.open(_MESSAGES) as member:
                shutil.copyfileobj(member, messages)
            return _checked(msgpack.decode(archive.read(_STATE), type=SavedState), messages.tell())
    except (*_DAMAGE, OSError) as error:
        raise damaged(path, error) from None


def damaged(path: Path | str, cause: object) -> UserError:
    return UserError(f"{path} is damaged, or is not a saved History ({textwrap.shorten(str(cause), 200)})")


def _checked(state: SavedState, size: int) -> SavedState:
    """Refuse a state that was wrong before it was packed, which the zip's checksums cannot show."""
    if not all(0 <= start <= start + length <= size for start, length in state.blocks):
        raise ValueError("some messages are missing")
    if state.capacity < 1 or any(story.size < 1 for story in state.past.values()):
        raise ValueError("a count is out of range")
    TopologicalSorter({story: [survivor] for story, survivor in state.merged.items()}).prepare()  # no circles
    return state
