"""The files that are dropped into a folder, each once and only when it is complete."""

import asyncio
import fcntl
import hashlib
import logging
import os
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.files.message_file import MessageFile
from streamclust.files.ordering import oldest_first
from streamclust.live.memory import Memory
from streamclust.live.network import Network
from streamclust.live.source import Batch, Batches, Source

log = logging.getLogger(__name__)

LOOK_EVERY = 1.0  # seconds
STILL_FOR = 5.0  # seconds for which a file must not have changed
MAX_FILES = 100_000

_UNFINISHED = (
    ".part",
    ".partial",
    ".filepart",
    ".crdownload",
    ".download",
    ".opdownload",
    ".tmp",
    ".temp",
    "~",
)
_NO_POSTS = ("thumbs.db", "desktop.ini", "lost+found")

Stamp = list[int]  # a file's size, and when it last changed in any way


class Folder(Source):
    """`seen` maps each file's name to its stamp, and to the digest of its bytes if they could be read."""

    kind = "folder"
    retries = (1, 30)

    def __init__(self, address: str, network: Network, memory: Memory, settings: Settings) -> None:
        super().__init__(address, network, memory, settings)
        # The files not taken yet, each with the time since which it has not changed.
        self._waiting: dict[str, tuple[Stamp, float]] = {}
        self._digests = {digest for _, digest in self.seen.values()}
        self._reported = -float("inf")

    @staticmethod
    def claims(url: SplitResult) -> bool:
        return not url.scheme

    async def read(self) -> Batches:
        for name, stamp in await asyncio.to_thread(self._look):
            batches = self._take(name, stamp)
            while batch := await asyncio.to_thread(next, batches, None):
                yield batch
        # An empty batch reports that the folder can be read. Each costs a write, so they are rare.
        if time.monotonic() - self._reported > 60:
            self._reported = time.monotonic()
            yield Batch()

    def _look(self) -> list[tuple[str, Stamp]]:
        """The files to take, the oldest first."""
        began, now, files = time.thread_time(), time.monotonic(), _files(self.address)
        self.pause = max(LOOK_EVERY, 50 * (time.thread_time() - began))
        if len(self.seen) > 2 * MAX_FILES:
            for name in self.seen.keys() - files.keys():
                self._digests.discard(self.seen.pop(name)[1])
        before, self._waiting = self._waiting, {}
        for name, stamp in files.items():
            if name not in self.seen or self.seen[name][0] != stamp:
                self._waiting[name] = (
                    before[name] if name in before and before[name][0] == stamp else (stamp, now)
                )
        still = [(name, stamp) for name, (stamp, since) in self._waiting.items() if now - since >= STILL_FOR]
        return sorted(still, key=lambda file: (file[1][1], file[0]))

    def _take(self, name: str, stamp: Stamp) -> Iterator[Batch]:
        path, digest, warning = Path(self.address, name), None, None
        try:
            if path.is_symlink():  # or whoever can drop a file here could have any other file read
                raise UserError(f"{path} is a link, and links are not followed")
            if _is_open_for_writing(path) or _stamp(path.stat()) != stamp:
                return
            with path.open("rb") as bytes_:
                digest = hashlib.file_digest(bytes_, "sha256").hexdigest()[:32]
            if digest not in self._digests:  # or it has only been renamed, copied or touched
                yield from self._read(path, digest)
                self._digests.add(digest)
        except FileNotFoundError:
            return
        except OSError as error:
            digest, warning = None, f"cannot read {path}: {error.strerror}"
        except UserError as error:
            advice = "; a folder takes no options, so use `streamclust feed`" if " --" in str(error) else ""
            digest, warning = None, f"{error}{advice}"
        except Exception:  # one odd file must not hold up all that come after it
            log.exception("Reading a file failed.", extra={"file": str(path)})
            digest, warning = None, f"cannot read {path}, by a fault in streamclust; its log has more"
        self.seen[name] = [stamp, digest]
        self.place.clear()
        yield Batch(warning=warning)

    def _read(self, path: Path, digest: str) -> Iterator[Batch]:
        file, count = MessageFile(path, self.settings.fields, lasting_ids=True), 0
        sent = self.place["sent"] if self.place.get("digest") == digest else 0
        for messages in oldest_first(file.batches(), file.remarks):
            rest, count = messages[max(sent - count, 0) :], count + len(messages)
            if rest:
                self.place.update(digest=digest, sent=count)
                yield Batch(rest)
        notes, skipped = "; ".join(file.remarks.notes()), file.remarks.skipped.total()
        log.info("Took a file.", extra={"file": str(path), "messages": count, "notes": file.report()})
        if skipped or file.remarks.undated:
            yield Batch(skipped=skipped, warning=f"{path}: {notes}")


def _files(folder: str) -> dict[str, Stamp]:
    """The files of a folder and its subfolders, by relative path.

    A subfolder that cannot be read is listed like a file, so that its error is reported.
    """
    found: dict[str, Stamp] = {}
    folders = [""]
    for inner in folders:
        try:
            with os.scandir(Path(folder, inner)) as entries:
                for entry in filter(_may_hold_posts, entries):
                    with suppress(FileNotFoundError):
                        if stat.S_ISDIR((facts := entry.stat(follow_symlinks=False)).st_mode):
                            folders.append(f"{inner}{entry.name}/")
                        elif facts.st_size:
                            found[inner + entry.name] = _stamp(facts)
                    if len(found) + len(folders) > MAX_FILES:
                        raise UserError(
                            f"it holds over {MAX_FILES:,} files, which is the limit; move some away"
                        )
        except OSError as error:
            if not inner:
                raise UserError(f"cannot read the folder: {error.strerror}") from None
            found[inner] = [0, 0]
    return found


def _may_hold_posts(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    return not (name.startswith((".", "~", "readme")) or name.endswith(_UNFINISHED) or name in _NO_POSTS)


def _stamp(facts: os.stat_result) -> Stamp:
    return [facts.st_size, facts.st_ctime_ns]


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file.

    That works only for the file's owner, and for local writers.
    """
    if sys.platform != "linux":
        return False
    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease's default signal would kill
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
