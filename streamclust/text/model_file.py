"""What the files of class models and tone models share: a zip of a JSON header and plain arrays."""

import textwrap
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

from streamclust.errors import UserError

BUNDLED = Path(__file__).with_name("models")

Model = TypeVar("Model")
Members = Callable[[str], bytes]


def write_model(path: Path | BinaryIO, members: dict[str, bytes], method: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, method)


def read_model(path: Path, title: str, missing: str, largest: int, read: Callable[[Members], Model]) -> Model:
    """`read` asks for members by name, and raises a ValueError that says what is wrong with them."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > largest:
                raise ValueError(f"it unpacks to more than {largest >> 20} MB")
            return read(lambda name: _member(archive, name))
    except FileNotFoundError:
        raise UserError(f"no {title}; {missing}") from None
    except Exception as error:  # a damaged zip fails in a dozen ways, each with its own exception
        cause = textwrap.shorten(str(error), 300) or "it is cut off"
        raise UserError(f"cannot read the {title}: {cause}") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack no more than the member claims to hold."""
    if name not in archive.namelist():
        raise ValueError(f"it holds no {name}, so it is another kind of file")
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by another method than deflate")
    with archive.open(member) as stream:
        return stream.read(member.file_size)
