"""The class model: a table from a word's stem to its semantic class and weight, and its file format."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.errors import UserError
from streamclust.numbering import Numbering

FORMAT = 1
BUNDLED = Path(__file__).with_name("models")
BUNDLED_NAMES = ("ru", "en")
DIMENSIONS = 64  # of a class's centre
LARGEST_MODEL = 512 * 2**20  # bytes once unpacked; the bundled ones take under 10 MB

_TABLE = np.dtype([("key", "<i8"), ("group", "<i4"), ("weight", "<f4"), ("kept", "?")])


class _Header(msgspec.Struct):
    format: int
    source: str = ""


@dataclass(frozen=True, eq=False)
class ClassModel:
    """One row for each stem, in the order of `keys`.

    Attributes:
        keys: `hash_strings` of the stems, ascending.
        classes: Each stem's class, a row of `centres`.
        weights: Its rarity in the language: minus the logarithm of its share of running text.
        kept: False where smoothing took the stem out of its class, so that it counts only as itself.
        centres: Each class's direction in the vector space, of length 127.
        spellings: Each stem's most frequent word, as UTF-8 lines. Only people read these.
        source: Where the vectors came from, and the settings of the build.
    """

    keys: NDArray[np.int64]
    classes: NDArray[np.int32]
    weights: NDArray[np.float32]
    kept: NDArray[np.bool_]
    centres: NDArray[np.int8]
    spellings: bytes
    source: str = ""

    @property
    def words(self) -> list[str]:
        return self.spellings.decode(errors="replace").split("\n")

    def rows(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """The row of each stem's hash, or -1 for a stem that the model does not know."""
        return self._numbering.find(keys)

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering.of(np.array(self.keys, np.int64))

    def save(self, path: Path | BinaryIO) -> None:
        """Write a zip of a JSON header, plain little-endian arrays and the words. There is no pickle."""
        table = np.rec.fromarrays([self.keys, self.classes, self.weights, self.kept], dtype=_TABLE)
        members = {
            "header.json": msgspec.json.encode(_Header(FORMAT, self.source)),
            **{name: table[name].tobytes() for name in _TABLE.names or ()},
            "centres": self.centres.tobytes(),
            "words.txt": self.spellings,
        }
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                # A ZipInfo has a fixed date, so equal models are equal files.
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, name: str | Path) -> "ClassModel":
        """Open a bundled model by its name, or a file that `streamclust model build` wrote."""
        path = BUNDLED / f"{name}.classes" if name in BUNDLED_NAMES else Path(name)
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._read(archive)
        except FileNotFoundError:
            raise UserError(f"no class model {name}; give ru, en or a file from `model build`") from None
        except Exception as error:  # a damaged zip fails in a dozen ways, each with its own exception
            raise UserError(f"cannot read the class model {name}: {str(error) or 'it is cut off'}") from None

    @classmethod
    def _read(cls, archive: zipfile.ZipFile) -> "ClassModel":
        if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
            raise ValueError(f"it unpacks to more than {LARGEST_MODEL >> 20} MB")
        header = msgspec.json.decode(_member(archive, "header.json"), type=_Header)
        if header.format != FORMAT:
            raise ValueError(f"it has format {header.format}, and this release reads {FORMAT}; upgrade")
        keys, classes, weights, kept = (
            np.frombuffer(_member(archive, name), _TABLE[name]) for name in _TABLE.names or ()
        )
        centres = np.frombuffer(_member(archive, "centres"), np.int8).reshape(-1, DIMENSIONS)
        spellings = _member(archive, "words.txt")
        if not (
            len(keys) == len(classes) == len(weights) == len(kept) == spellings.count(b"\n") + 1
            and (keys[1:] > keys[:-1]).all()
            and ((classes >= 0) & (classes < len(centres))).all()
            and ((weights >= 0) & (weights < 100)).all()
        ):
            raise ValueError("its tables are damaged")
        return cls(keys, classes, weights, kept, centres, spellings, header.source)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack no more than the member claims to hold."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by another method than deflate")
    with archive.open(member) as stream:
        return stream.read(member.file_size)
