"""The class model: a table from a word's stem to its term, semantic class and weight, and its file format."""

import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.numbering import Numbering
from streamclust.text.model_file import BUNDLED, Members, read_model, write_model
from streamclust.text.tokens import fold, hash_strings, stem

FORMAT = 2
BUNDLED_NAMES = ("ru", "en")
DIMENSIONS = 64  # of a class's centre
LARGEST_MODEL = 512 * 2**20  # bytes once unpacked; the bundled ones take under 10 MB

# For each column: the member of the zip that holds it, and its type.
_COLUMNS_1 = {
    "keys": ("key", "<i8"),
    "classes": ("group", "<i4"),
    "weights": ("weight", "<f4"),
    "kept": ("kept", "?"),
}
_COLUMNS = _COLUMNS_1 | {"terms": ("term", "<i8"), "sounds": ("sound", "<i8"), "named": ("named", "?")}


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
        terms: The key of the stem that it counts as: a word that it derives from, or its translation.
        sounds: Its `sound_keys`, if an unknown word that sounds the same is to count as it; otherwise 0.
        named: Whether it is a name.
        centres: Each class's direction in the vector space, of length 127.
        spellings: Each stem's most frequent word, as UTF-8 lines. Only people read these.
        source: Where the vectors came from, and the settings of the build.
    """

    keys: NDArray[np.int64]
    classes: NDArray[np.int32]
    weights: NDArray[np.float32]
    kept: NDArray[np.bool_]
    terms: NDArray[np.int64]
    sounds: NDArray[np.int64]
    named: NDArray[np.bool_]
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

    def only(self, rows: NDArray[np.int64]) -> "ClassModel":
        words = self.words
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, spellings="\n".join(words[row] for row in rows).encode(), **columns)

    def save(self, path: Path | BinaryIO) -> None:
        """Write a zip of a JSON header, plain little-endian arrays and the words. There is no pickle."""
        members = {
            "header.json": msgspec.json.encode(_Header(FORMAT, self.source)),
            **{file: getattr(self, name).astype(kind).tobytes() for name, (file, kind) in _COLUMNS.items()},
            "centres": self.centres.tobytes(),
            "words.txt": self.spellings,
        }
        write_model(path, members, zipfile.ZIP_DEFLATED)

    @classmethod
    def load(cls, name: str | Path) -> "ClassModel":
        """Open a bundled model by its name, or a file that `streamclust model build` wrote."""
        path = BUNDLED / f"{name}.classes" if name in BUNDLED_NAMES else Path(name)
        advice = "give ru, en or a file from `model build`"
        return read_model(path, f"class model {name}", advice, LARGEST_MODEL, cls._read)

    @classmethod
    def _read(cls, member: Members) -> "ClassModel":
        header = msgspec.json.decode(member("header.json"), type=_Header)
        if header.format not in (1, FORMAT):
            raise ValueError(f"it has format {header.format}, and this release reads {FORMAT}; upgrade")
        columns = {
            name: np.frombuffer(member(file), kind)
            for name, (file, kind) in (_COLUMNS if header.format == FORMAT else _COLUMNS_1).items()
        }
        keys, classes, weights = columns["keys"], columns["classes"], columns["weights"]
        centres = np.frombuffer(member("centres"), np.int8).reshape(-1, DIMENSIONS)
        spellings = member("words.txt")
        if not (
            set(map(len, columns.values())) == {spellings.count(b"\n") + 1}
            and (keys[1:] > keys[:-1]).all()
            and ((classes >= 0) & (classes < len(centres))).all()
            and ((weights >= 0) & (weights < 100)).all()
        ):
            raise ValueError("its tables are damaged")
        unknown = {"terms": keys, "sounds": np.zeros_like(keys), "named": np.zeros(len(keys), np.bool_)}
        model = cls(**(unknown | columns), centres=centres, spellings=spellings, source=header.source)
        return model if header.format == FORMAT else _from_format_1(model)


def _from_format_1(model: ClassModel) -> ClassModel:
    """Format 1 kept accents in stems. Where stems now become one, the most frequent is kept."""
    keys, by_use = hash_strings(stem(fold(model.words))), np.argsort(model.weights, kind="stable")
    return replace(model, keys=keys, terms=keys).only(by_use[np.unique(keys[by_use], return_index=True)[1]])
