"""Word vectors from a file, a folder, a model hub or gensim's downloader."""

import lzma
import re
import zlib
from pathlib import Path

import numpy as np
from gensim import utils

from streamclust.errors import UserError
from streamclust.lab.vectors import fasttext, remote, tensors, word2vec
from streamclust.lab.vectors.table import WordVectors

_REFUSED = {
    b"\x1f\x8b": "it is gzipped; end its name with .gz",
    b"PK\x03\x04": "it is a zip archive; unpack it and name one file of vectors",
    b"\x80": "it is a pickle, which could run code; write it out with gensim's save_word2vec_format",
    b"version https://git-lfs": "it is only a Git LFS pointer; run `git lfs pull`",
}
# Letters and digits with their marks, as the tokenizer finds them: "don't" and "3.5" too.
_WORD = re.compile(r"(?:[^\W_]|(?=\W)[\u0300-\u036f\u0900-\u0dff]|\b['’]\b|(?<=\d)[.,](?=\d)){1,64}")
# Some models add a part of speech, as in "банк_NOUN".
_TAGS = re.compile(r"_(?:ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|SCONJ|SYM|VERB|X)$")


def load_vectors(source: str, limit: int) -> WordVectors:
    """Read the first `limit` entries, and keep the words: no phrases, punctuation or markers."""
    path = remote.locate(source)
    try:
        words, vectors = tensors.read(path, limit) if path.is_dir() else _read_file(path.absolute(), limit)
        if not (np.abs(vectors) < 1e9).all():
            raise ValueError("it holds numbers that are infinite, absurdly large or not numbers")
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"cannot read the vectors in {source}: {error}") from None
    words = [_TAGS.sub("", word) for word in words]
    rows = [row for row, word in enumerate(words) if _WORD.fullmatch(word)]
    return WordVectors([words[row] for row in rows], vectors[rows])


def _read_file(path: Path, limit: int) -> WordVectors:
    with utils.open(path, "rb") as stream:  # unpacks by the name's ending
        if not (head := stream.peek(64)):
            raise ValueError("it is empty")
        for magic, reason in _REFUSED.items():
            if head.startswith(magic):
                raise ValueError(reason)
        return (fasttext if head.startswith(fasttext.MAGIC) else word2vec).read(path, stream, limit)
