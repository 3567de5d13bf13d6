"""Turning word vectors into one vector for each stem. Stems with one root and meaning become one term."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from streamclust.errors import UserError
from streamclust.text.negation import NEGATIONS
from streamclust.text.tokens import fold, hash_strings, stem
from streamclust.text.vocabulary import EVERYDAY_RARITY

_SHORTEST_ROOT = 4  # letters
_RELATED = 0.72  # the cosine above which two stems with one root are one term
_LARGEST_FAMILY = 500  # the most terms with the same beginning that a stem is compared with


@dataclass(frozen=True)
class Stems:
    """A vocabulary, in the order of its hashes. The stems of a term have one vector.

    Attributes:
        shares: Each stem's share of running text.
        frequencies: The share of running text of each stem's whole term.
        vectors: Of unit length, and with the language's mean taken away.
        terms: The row of the stem that each counts as.
    """

    keys: NDArray[np.int64]
    spellings: list[str]
    named: NDArray[np.bool_]
    shares: NDArray[np.float32]
    frequencies: NDArray[np.float32]
    vectors: NDArray[np.float32]
    terms: NDArray[np.int64]

    @classmethod
    def of(
        cls, words: Sequence[str], vectors: NDArray[np.float32], shares: NDArray[np.float64] | None = None
    ) -> "Stems":
        """Words come most frequent first, as vector files have them."""
        forms = fold(words)
        shares = zipf_shares(len(forms)) if shares is None else shares
        roots = stem(forms)
        keys, firsts, rows = np.unique(hash_strings(roots), return_index=True, return_inverse=True)
        if len(keys) < 2:
            raise UserError("classes need the vectors of two or more different words")
        vectors, frequencies = _summed(normalize(vectors), shares, rows), np.bincount(rows, shares)
        if not np.ptp(vectors, axis=0).any():
            raise UserError("all the words have the same vector, so there is nothing to group them by")
        vectors -= (np.sqrt(frequencies) / np.sqrt(frequencies).sum()).astype(np.float32) @ vectors
        vectors = normalize(vectors, copy=False)
        capitals = np.bincount(rows, shares * [word[:1].isupper() for word in words])
        named = (capitals > frequencies / 3) & (frequencies < np.exp(-EVERYDAY_RARITY))
        terms = _families([roots[first] for first in firsts], frequencies, vectors)
        return cls(
            keys,
            [forms[first] for first in firsts],
            named[terms],
            frequencies.astype(np.float32),
            np.bincount(terms, frequencies)[terms].astype(np.float32),
            _summed(vectors, frequencies, terms)[terms],
            terms,
        )

    @property
    def leaders(self) -> NDArray[np.int64]:
        """The row of each term, the most frequent first."""
        rows = np.unique(self.terms)
        return rows[np.argsort(-self.frequencies[rows], kind="stable")]

    def rows(self, words: Sequence[str]) -> NDArray[np.int64]:
        """The row of each word's stem, or -1 if it has none."""
        keys = hash_strings(stem(fold(words)))
        rows = self.keys.searchsorted(keys) % len(self.keys)
        return np.where(self.keys[rows] == keys, rows, -1)

    def joined(self, terms: NDArray[np.int64]) -> "Stems":
        """With translations as one term, which is as frequent as in the language that uses it most."""
        leaders, frequencies = self.leaders, np.zeros(len(terms), np.float32)
        np.maximum.at(frequencies, terms, self.frequencies)
        vectors = _summed(self.vectors[leaders], self.frequencies[leaders], terms[leaders])
        return replace(
            self, named=self.named[terms], frequencies=frequencies[terms], vectors=vectors[terms], terms=terms
        )


def zipf_shares(count: int) -> NDArray[np.float64]:
    """Vector files carry no counts, but Zipf's law gives a word's share of text from its rank."""
    return 0.1 / (np.arange(count) + 2.7)


def negating_stems() -> set[str]:
    """The stems of negations.

    They are never joined to other terms, or a denial would count as its opposite.
    """
    return set(stem(sorted(NEGATIONS)))


def _summed(vectors: NDArray[np.float32], shares: NDArray, rows: NDArray[np.int64]) -> NDArray[np.float32]:
    says = (shares / shares.min()) ** 0.7  # a rarer form has a little more than its share
    return normalize(sparse.csr_array((says.astype(np.float32), (rows, np.arange(len(rows))))) @ vectors)


def _families(roots: list[str], frequencies: NDArray, vectors: NDArray[np.float32]) -> NDArray[np.int64]:
    """Each stem follows a more frequent one that begins alike and means the same: "Iranian", "Iran"."""
    terms, leaders, apart = np.arange(len(roots)), defaultdict[str, list[int]](list), negating_stems()
    for row in np.argsort(-frequencies, kind="stable").tolist():
        if len(root := roots[row]) < _SHORTEST_ROOT or not root.isalpha() or root in apart:
            continue
        rivals = leaders[root[:_SHORTEST_ROOT]]
        cosines = vectors[rivals] @ vectors[row]
        near = sorted(np.flatnonzero(cosines > _RELATED), key=cosines.__getitem__, reverse=True)
        terms[row] = next((rivals[at] for at in near if _one_root(root, roots[rivals[at]])), row)
        if terms[row] == row and len(rivals) < _LARGEST_FAMILY:
            rivals.append(row)
    return terms


def _one_root(a: str, b: str) -> bool:
    """All but the last letter of the shorter begins the longer."""
    return max(a, b, key=len).startswith(min(b, a, key=len)[:-1])
