"""The word embeddings of a model folder in the Hugging Face layout, static or BERT-like."""

from pathlib import Path

import msgspec
import numpy as np

from streamclust.lab.vectors.table import WordVectors, check_dimensions
from streamclust.system.optional_imports import extra

FILES = ("model.safetensors", "tokenizer.json")
_TENSORS = ("word_embeddings.weight", "embedding.weight", "embeddings")
_WORD_START = "▁"


class _Model(msgspec.Struct):
    vocab: dict[str, int] | list[tuple[str, float]]
    type: str = ""
    merges: list[object] | None = None  # marks BPE in older files, such as roberta-base's, which name no type


class _Tokenizer(msgspec.Struct):
    model: _Model


def read(folder: Path, limit: int) -> WordVectors:
    if not all((folder / name).is_file() for name in FILES):
        raise ValueError(f"a model's folder must hold {' and '.join(FILES)}; or name a file of vectors in it")
    weights, tokenizer = (folder / name for name in FILES)
    safetensors = extra("safetensors", "reading a model's folder")
    try:
        words = _whole_words(msgspec.json.decode(tokenizer.read_bytes(), type=_Tokenizer).model)[:limit]
        with safetensors.safe_open(weights, "numpy") as tensors:
            names = [name for name in tensors.keys() if name.endswith(_TENSORS)]  # noqa: SIM118
            if not names:
                raise ValueError("it has no word embeddings")
            matrix = tensors.get_tensor(names[0])
    except (safetensors.SafetensorError, msgspec.MsgspecError, RecursionError, TypeError) as error:
        raise ValueError(error) from None
    if matrix.ndim != 2 or not all(0 <= row < len(matrix) for row, _ in words):
        raise ValueError("its tokenizer does not fit its embeddings")
    check_dimensions(matrix.shape[1])
    return WordVectors([word for _, word in words], matrix[[row for row, _ in words]].astype(np.float32))


def _whole_words(model: _Model) -> list[tuple[int, str]]:
    """Rows and words, in the vocabulary's order, which roughly follows frequency."""
    if model.type == "BPE" or model.merges is not None:
        raise ValueError("its tokenizer works on pieces of bytes; choose a model with a vocabulary of words")
    if isinstance(model.vocab, dict):
        return sorted((row, word) for word, row in model.vocab.items())
    return [(row, piece[1:]) for row, (piece, _) in enumerate(model.vocab) if piece.startswith(_WORD_START)]
