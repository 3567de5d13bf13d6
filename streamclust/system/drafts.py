"""Writing a file so that the old one stays until the new one is whole."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a draft in the same folder. It replaces the file, and takes its mode, unless the block fails."""
    target = path.resolve()
    draft = target.with_name(f".streamclust-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
