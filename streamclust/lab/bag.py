"""Texts as counts of stems, and the vectors that are made from those."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from streamclust.errors import UserError
from streamclust.lab.geometry import Matrix, unit
from streamclust.text.scan import HANDLE, LINK
from streamclust.text.tokens import Tokenizer, hash_strings, stem
from streamclust.text.vocabulary import Vocabulary

LSI_DIMENSIONS = 200
_BATCH = 5_000
_HAN = re.compile("[\u3400-\u9fff]")


class Bag(NamedTuple):
    """A row for each text and a column for each stem. Handles and links are left out, as in the engine.

    Attributes:
        keys: Each stem's hash, by which class models know it.
        words: Each stem's most frequent spelling.
    """

    counts: sparse.csr_array
    keys: NDArray[np.int64]
    words: list[str]

    @classmethod
    def of(cls, texts: Sequence[str], tokenizer: Tokenizer) -> "Bag":
        spellings: dict[tuple[str, str], int] = {}
        rows, columns = [], []
        for start in range(0, len(texts), _BATCH):
            tokens = tokenizer(texts[start : start + _BATCH])
            wanted = (tokens.kinds != HANDLE) & (tokens.kinds != LINK)
            entries, places = np.unique(tokens.words[wanted], return_inverse=True)
            forms = tokens.lexicon.forms(entries)
            pairs = zip(stem(forms), forms, strict=True)
            numbers = np.array([spellings.setdefault(pair, len(spellings)) for pair in pairs], np.int32)
            lengths = np.diff(tokens.offsets)
            rows.append(np.repeat(start + np.arange(len(lengths), dtype=np.int32), lengths)[wanted])
            columns.append(numbers[places])
        if not spellings:
            raise UserError("the messages hold no words")
        row, spelling = np.concatenate(rows), np.concatenate(columns)

        keys, stem_of = np.unique(hash_strings([stem for stem, _ in spellings]), return_inverse=True)
        by_use = np.argsort(-np.bincount(spelling), kind="stable")
        commonest = by_use[np.unique(stem_of[by_use], return_index=True)[1]]
        forms = [form for _, form in spellings]
        cells = (np.ones(len(row), np.float32), (row, stem_of.astype(np.int32)[spelling]))
        return cls(
            sparse.csr_array(cells, shape=(len(texts), len(keys))), keys, [forms[i] for i in commonest]
        )

    def by_class(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """Counts of classes. A word that is unknown, or that smoothing dropped, counts as its term."""
        words, stems = vocabulary.look_up(self.keys, self.words)[0], np.arange(len(self.keys), dtype=np.int32)
        features = np.where(words["group"] > 0, words["group"], words["key"])
        features = np.unique(features, return_inverse=True)[1].astype(np.int32)
        return self.counts @ sparse.csr_array((np.ones(len(stems), np.float32), (stems, features)))

    def with_characters(self) -> sparse.csr_array:
        """Counts of stems and also of Chinese characters, which carry meaning from word to word."""
        found = [(stem, ord(sign)) for stem, word in enumerate(self.words) for sign in _HAN.findall(word)]
        if not found:
            return self.counts
        stems, signs = np.array(found, np.int32).T
        columns = np.unique(signs, return_inverse=True)[1].astype(np.int32)
        spelling = sparse.csr_array(
            (np.ones(len(stems), np.float32), (stems, columns)), (len(self.words), columns.max() + 1)
        )
        return sparse.hstack([self.counts, self.counts @ spelling], format="csr")


def tfidf(counts: sparse.csr_array, *, learn_from: slice = slice(None)) -> sparse.csr_array:
    """Unit vectors of (1 + log count) × inverse document frequency."""
    return TfidfTransformer(sublinear_tf=True).fit(counts[learn_from]).transform(counts)


def lsi_axes(vectors: sparse.csr_array, dimensions: int, seed: int) -> NDArray[np.float32]:
    """The strongest directions of the vectors, a row each."""
    _, strengths, axes = randomized_svd(vectors, min(dimensions, *vectors.shape), n_iter=3, random_state=seed)
    return axes[strengths > strengths[0] * 1e-4]  # the rest is rounding error


def lsi(vectors: sparse.csr_array, dimensions: int, seed: int, *, learn_from: slice = slice(None)) -> Matrix:
    return unit(vectors @ lsi_axes(vectors[learn_from], dimensions, seed).T)
