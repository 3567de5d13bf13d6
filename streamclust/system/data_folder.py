"""The folder where `up` keeps its data, and how other commands find the `up` that runs on one."""

import fcntl
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from streamclust.errors import UserError

log = logging.getLogger(__name__)

_LONGEST_START = 120.0  # seconds, for Redis to load its data


class DataFolder:
    """An `up` locks `up.lock` for as long as it lives, and writes its Redis's URL there once that answers."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = (Path(path).expanduser() if path else user_data_path("streamclust")).resolve()
        self.private = self.path / "redis"  # closed to other users, unlike the folder itself
        self._lock = self.private / "up.lock"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one `up` during the block. A second one is refused."""
        with ExitStack() as stack:
            with self._explained():
                self.private.mkdir(0o700, parents=True, exist_ok=True)
                self.private.chmod(0o700)  # a copy from a backup may have lost it
                lock = stack.enter_context(self._lock.open("a"))
            if not take_lock(lock, patience=0.5):  # a command that looks for `up` holds it for a moment
                raise UserError(
                    f"another `streamclust up` is running on {self.path}; "
                    "use that one, stop it, or name another folder with --data"
                )
            lock.truncate(0)
            stack.callback(lock.truncate, 0)
            stack.enter_context(self._listed())
            yield

    def announce(self, redis: str) -> None:
        with self._explained():
            self._lock.write_text(redis)

    def redis(self) -> str | None:
        """The URL of its Redis, or None if no `up` runs here. It waits for one that is starting."""
        deadline = time.monotonic() + _LONGEST_START
        while self.is_running() and time.monotonic() < deadline:
            if url := self._lock.read_text():
                return url
            time.sleep(0.05)
        return None

    def is_running(self) -> bool:
        try:
            with self._lock.open() as lock:
                return not take_lock(lock, kind=fcntl.LOCK_SH)
        except OSError:
            return False

    @contextmanager
    def _listed(self) -> Iterator[None]:
        link = _listing() / hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]
        with ExitStack() as stack:
            try:
                link.parent.mkdir(0o700, parents=True, exist_ok=True)
                link.unlink(missing_ok=True)  # what a kill has left
                link.symlink_to(self.path)
                stack.callback(link.unlink, missing_ok=True)
            except OSError as error:  # as for a user without a home
                log.warning("Other commands will find this `up` only by STREAMCLUST_DATA: %s", error)
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(
                f"cannot keep data in {self.path}: {error.strerror}; name another folder with --data"
            ) from None


def running() -> DataFolder | None:
    """The folder of this user's running `up`, if there is one. Of several, the default folder is chosen."""
    listed = map(DataFolder, _listing().glob("*"))
    # A killed `up` leaves its link behind, and another user may since have made a folder at that path.
    folders = [one for one in listed if one.is_running() and one.private.stat().st_uid == os.geteuid()]
    if len(folders) < 2:
        return folders[0] if folders else None
    if (default := DataFolder()).is_running():
        return default
    paths = " and ".join(sorted(str(folder.path) for folder in folders))
    raise UserError(f"`streamclust up` is running on {paths}; set STREAMCLUST_DATA to the one you mean")


def take_lock(file: IO[str] | int, patience: float = 0, kind: int = fcntl.LOCK_EX) -> bool:
    """Try to lock a file. The lock ends with the last process that has the file open, however it ends."""
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)


def _listing() -> Path:
    """The folder that holds a link to the data folder of each running `up`."""
    return DataFolder().path / "running"
