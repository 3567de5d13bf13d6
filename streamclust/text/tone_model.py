"""The tone model: a weight for positive and one for negative for each cue, and its file format."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.numbering import Numbering
from streamclust.text.model_file import BUNDLED, Members, read_model, write_model

FORMAT = 1
BUNDLED_TONE = BUNDLED / "bundled.tone"
LARGEST_MODEL = 64 * 2**20  # bytes once unpacked; the bundled one takes under 4 MB

_HEADER = "tone.json"
# For each table, which is a member of the zip: its type, and the shape of a row.
_TABLES = {
    "keys": ("<u4", ()),
    "words": ("i1", (4,)),
    "negations": ("<u4", ()),
    "pairs": ("i1", (2,)),
    "leanings": ("<f4", (2,)),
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

    def weigh(self, keys: NDArray[np.int64]) -> NDArray[np.int16]:
        """The four weights of each word, given a row of its keys."""
        numbering, weights = self._table
        found = weights.take(numbering.find(keys.T.ravel()), axis=0)
        return found.reshape(*keys.T.shape, 4).sum(axis=0, dtype=np.int16)

    def negates(self, forms: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self._negations.find(forms) >= 0

    @cached_property
    def _table(self) -> tuple[Numbering, NDArray[np.int8]]:
        """The last row is for the keys that it lacks."""
        return Numbering.of(self.keys.astype(np.int64)), np.vstack([self.words, np.zeros((1, 4), np.int8)])

    @cached_property
    def _negations(self) -> Numbering:
        return Numbering.of(self.negations.astype(np.int64))

    def save(self, path: Path | BinaryIO) -> None:
        """Unpacking would take longer than all the rest of loading, so nothing is compressed."""
        tables = {name: getattr(self, name).astype(kind).tobytes() for name, (kind, _) in _TABLES.items()}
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
        tables = {
            name: np.frombuffer(member(name), kind).reshape(-1, *row).copy()
            for name, (kind, row) in _TABLES.items()
        }
        model = cls(**tables, unit=header.unit, source=header.source)
        if not (
            len(model.keys) == len(model.words)
            and (model.keys[1:] > model.keys[:-1]).all()
            and len(model.pairs).bit_count() == 1
            and len(model.leanings) == 2
            and (abs(model.leanings) < 1000).all()
            and 0 < model.unit < 1000
        ):
            raise ValueError("its tables are damaged")
        return model
