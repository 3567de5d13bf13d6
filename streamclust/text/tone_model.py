"""The tone model: a weight for positive and one for negative for each cue, and its file format."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.growing import Structs
from streamclust.numbering import Numbering
from streamclust.text.model_file import BUNDLED, Members, read_model, write_model
from streamclust.text.tone_cues import TONE_KEY

FORMAT = 1
BUNDLED_TONE = BUNDLED / "bundled.tone"
LARGEST_MODEL = 64 * 2**20  # bytes once unpacked; the bundled one takes under 2 MB

_HEADER, _DAMAGED = "tone.json", "its tables are damaged"
# For each table, which is a member of the zip: the type of a row.
_TABLES = {
    "keys": "<u4",
    "words": "(4,)i1",
    "negations": "<u4",
    "pairs": "(2,)i1",
    "leanings": "(2,)<f4",
}


class _Header(msgspec.Struct):
    format: int
    source: str = ""
    unit: float = 1.0


@dataclass(frozen=True, eq=False)
class ToneModel:
    """It knows words by their own stems and spellings, so it gives the same tones under any class models.

    Attributes:
        keys: Of stems, forms, beginnings and endings, ascending.
        words: Each key's weights for positive and negative, and the same under a negation.
        negations: The keys of the forms that negate the words after them.
        pairs: The weights of pairs and signs, by the last bits of their keys.
        leanings: The scores of a text with no cues: a row for Latin letters, and one for others.
        unit: What a weight of 1 adds to a score, which is the logarithm of a tone's odds against neutral.
        source: What it was trained on.
    """

    keys: NDArray[np.uint32]
    words: NDArray[np.int8]
    negations: NDArray[np.uint32]
    pairs: NDArray[np.int8]
    leanings: NDArray[np.float32]
    unit: float
    source: str = ""

    def rows(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each key's row of `table`. One that the model lacks gets the last, which is all zeros."""
        return self._numbering.find(keys.ravel()).reshape(keys.shape)

    @cached_property
    def table(self) -> Structs:
        table = np.zeros(len(self._numbering) + 1, TONE_KEY)
        table["weights"][: len(self.words)] = self.words
        table["negates"][self.rows(self.negations.astype(np.int64))] = True
        return table

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering.of(np.concatenate([self.keys, self.negations], dtype=np.int64))

    def save(self, path: Path | BinaryIO) -> None:
        """Unpacking would take longer than all the rest of loading, so nothing is compressed."""
        tables = {
            name: getattr(self, name).astype(np.dtype(row).base).tobytes() for name, row in _TABLES.items()
        }
        header = msgspec.json.encode(_Header(FORMAT, self.source, self.unit))
        write_model(path, {_HEADER: header, **tables}, zipfile.ZIP_STORED)

    @classmethod
    def load(cls, path: str | Path = BUNDLED_TONE) -> "ToneModel":
        advice = "give a file from `model train-tone`"
        return read_model(Path(path), f"tone model {path}", advice, LARGEST_MODEL, cls._read)

    @classmethod
    def _read(cls, member: Members) -> "ToneModel":
        header = msgspec.json.decode(member(_HEADER), type=_Header)
        if header.format != FORMAT:
            raise ValueError(f"it has format {header.format}, and this release reads {FORMAT}; upgrade")
        tables = {name: _table(member(name), np.dtype(row)) for name, row in _TABLES.items()}
        model = cls(**tables, unit=header.unit, source=header.source)
        if not (
            len(model.keys) == len(model.words)
            and (model.keys[1:] > model.keys[:-1]).all()
            and len(model.pairs).bit_count() == 1
            and len(model.leanings) == 2
            and (abs(model.leanings) < 1000).all()
            and 0 < model.unit < 1000
        ):
            raise ValueError(_DAMAGED)
        return model


def _table(content: bytes, row: np.dtype) -> Any:
    if len(content) % row.itemsize:
        raise ValueError(_DAMAGED)
    return np.frombuffer(content, row).copy()  # or Numba would compile anew, for a read-only array
