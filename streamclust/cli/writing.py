"""Output files, which replace the old ones only once the whole run has succeeded."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from streamclust.errors import UserError
from streamclust.system.drafts import replacing

STDOUT = Path("-")


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
    sys.stdout.flush()


def format_of(path: Path, given: str | None) -> str:
    from streamclust.export import MEDIA_TYPES

    ending = path.suffix.lower().removeprefix(".")
    if ending in MEDIA_TYPES:
        return ending
    if given or path == STDOUT:
        return given or "csv"
    endings = ", ".join(f".{name}" for name in MEDIA_TYPES)
    raise UserError(f"cannot tell the format of {path}: end its name with {endings}, or give --format")


@contextmanager
def outputs(paths: Iterable[Path], *sources: Path) -> Iterator[dict[Path, BinaryIO]]:
    """Open them all before the work begins, so that a wrong path costs no time. `-` is standard output."""
    files: dict[Path, BinaryIO] = {}
    replaced: set[Path] = set()
    # By default SIGTERM ends the process on the spot, which would leave the drafts behind.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with ExitStack() as stack:
            for path in paths:
                target = path.resolve()
                if path in files or target in replaced:
                    raise UserError(f"{path} is named for two outputs; give each its own file")
                if path == STDOUT:
                    files[path] = sys.stdout.buffer
                elif path.exists() and not path.is_file():  # a pipe or a device
                    files[path] = stack.enter_context(path.open("wb"))
                else:
                    _check(path, sources)
                    replaced.add(target)
                    files[path] = stack.enter_context(replacing(target))
            yield files
            for file in files.values():  # so that a full disk shows before any old file is replaced
                file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write {error.filename or 'the results'}: {error.strerror}") from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _check(path: Path, sources: Iterable[Path]) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise UserError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise UserError(f"cannot write {path}: permission denied")
    for source in sources:
        with suppress(OSError):  # one of them is no file
            if os.path.samestat(path.stat(), os.fstat(0) if str(source) == "-" else source.stat()):
                raise UserError(f"{path} is the input; write to another file")
