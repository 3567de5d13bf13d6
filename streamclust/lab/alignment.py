"""Putting two languages' word vectors into one space, and making each sure translation one term.

The method is the self-learning of Artetxe, Labaka and Agirre (2018). Words that are spelled or sound alike,
and those of a dictionary, give a first map. The words that it brings together give a better one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import charset_normalizer
import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from streamclust.errors import UserError
from streamclust.lab.stems import Stems, negating_stems
from streamclust.text.tokens import stem
from streamclust.text.transliteration import sound_keys

_FEWEST_PAIRS = 50
_ROUNDS = 3
_LEARNED_FROM, _TRANSLATED = 12_000, 30_000  # the most frequent terms of each language
_WIDEST, _SHARED = 640, 256  # dimensions of each language, and of the two together
# A pair's score is its cosine, raised if the two sound alike and lowered if one is far more frequent.
_LIKELY = 0.58
# The score needed for a word's second translation, and for names, which score high just for being names.
_SURE = 0.8
_SOUNDS_ALIKE, _UNEQUAL_USE = 0.2, 0.05

Vectors = NDArray[np.float32]
Pairs = NDArray[np.int64]  # a row of the first language and one of the second


def read_dictionary(file: Path) -> list[tuple[str, str]]:
    """A word and its translation on each line. A line that begins with # is a comment."""
    try:
        lines = str(charset_normalizer.from_path(file).best() or "").splitlines()
    except OSError as error:
        raise UserError(f"cannot read the dictionary {file}: {error.strerror}") from None
    pairs = []
    for number, line in enumerate(lines, 1):
        match line.replace(",", " ").replace(";", " ").split():
            case [word, translation] if word != "#":
                pairs.append((word, translation))
            case [word, *_] if not word.startswith("#"):
                raise UserError(f"line {number} of {file} must be one word and its translation")
    if not pairs:
        raise UserError(f"the dictionary {file} holds no pairs of words")
    return pairs


def align(first: Stems, second: Stems, dictionary: Sequence[tuple[str, str]] = (), seed: int = 0) -> Stems:
    """Join two languages' stems.

    One that both have counts as the first's. Dictionary pairs may go either way.
    """
    given = _listed(first, second, dictionary)
    sounds = sound_keys(first.spellings), sound_keys(second.spellings)
    same = _equal(first, second, first.keys, second.keys)
    alike = _equal(first, second, *sounds)
    a, b = _narrowed(first, seed), _narrowed(second, seed)
    pairs = np.concatenate([given, same, alike[: _LEARNED_FROM // 3]])
    if len(pairs) < _FEWEST_PAIRS:
        raise UserError(
            f"the two sets of vectors have only {len(pairs)} words or names in common, and aligning them "
            f"needs {_FEWEST_PAIRS}; give translations with --dictionary"
        )
    rows = first.leaders[:_LEARNED_FROM], second.leaders[:_LEARNED_FROM]
    for _ in range(_ROUNDS):
        pairs = np.concatenate([given, _mutually_nearest(*_correlated(a, b, pairs), *rows)])
    a, b = _correlated(a, b, pairs)
    first, second = replace(first, vectors=a), replace(second, vectors=b)
    names = alike[first.named[alike[:, 0]] & second.named[alike[:, 1]]]
    found = _translations(first, second, sounds, np.concatenate([given, same]), names)
    return _together(first, second, found)


def _listed(first: Stems, second: Stems, dictionary: Sequence[tuple[str, str]]) -> Pairs:
    left, right = [a for a, _ in dictionary], [b for _, b in dictionary]
    pairs = np.stack([first.rows(left + right), second.rows(right + left)], axis=1)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    return np.stack([first.terms[pairs[:, 0]], second.terms[pairs[:, 1]]], axis=1)


def _equal(first: Stems, second: Stems, a: NDArray[np.int64], b: NDArray[np.int64]) -> Pairs:
    """The pairs of terms whose values in `a` and `b` are equal, the most frequent first."""
    left, right = first.leaders, second.leaders
    values, i, j = np.intersect1d(a[left], b[right], return_indices=True)
    order = np.argsort(i + j, kind="stable")
    return np.stack([left[i], right[j]], axis=1)[order[values[order] != 0]]


def _narrowed(stems: Stems, seed: int) -> Vectors:
    if stems.vectors.shape[1] <= _WIDEST:
        return stems.vectors
    axes = randomized_svd(stems.vectors[stems.leaders[:_TRANSLATED]], _WIDEST, n_iter=2, random_state=seed)[2]
    return stems.vectors @ axes.T


def _correlated(a: Vectors, b: Vectors, pairs: Pairs) -> tuple[Vectors, Vectors]:
    """Canonical correlation. Each direction counts by how well the two languages agree on it."""
    x, y = a[pairs[:, 0]], b[pairs[:, 1]]
    even_a, even_b = _whitening(x), _whitening(y)
    left, agreement, right = np.linalg.svd((x @ even_a).T @ (y @ even_b), full_matrices=False)
    onto_a, onto_b = ((side * agreement**2)[:, :_SHARED] for side in (even_a @ left, even_b @ right.T))
    return normalize(a @ onto_a), normalize(b @ onto_b)


def _whitening(vectors: Vectors) -> Vectors:
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return axes / np.sqrt(np.abs(variances) + variances.mean() / 2 + 1e-9)  # weak directions are mostly noise


def _cosines(a: Vectors, b: Vectors) -> Iterator[tuple[int, Vectors]]:
    return ((start, a[start : start + 1000] @ b.T) for start in range(0, len(a), 1000))


def _mutually_nearest(a: Vectors, b: Vectors, left: NDArray[np.int64], right: NDArray[np.int64]) -> Pairs:
    there, back = (
        np.concatenate([cosines.argmax(axis=1) for _, cosines in _cosines(*sides)])
        for sides in ((a[left], b[right]), (b[right], a[left]))
    )
    return np.stack([left, right[there]], axis=1)[back[there] == np.arange(len(left))]


def _candidates(first: Stems, second: Stems, sounds: tuple[NDArray, NDArray]) -> tuple[Pairs, Vectors]:
    """The pairs that may be translations, with their scores, the best first."""
    left, right, found = first.leaders[:_TRANSLATED], second.leaders[:_TRANSLATED], []
    for start, cosines in _cosines(second.vectors[right], first.vectors[left]):
        least = np.maximum(cosines.max(axis=1, keepdims=True) - _SOUNDS_ALIKE, _LIKELY - _SOUNDS_ALIKE)
        j, i = np.nonzero(cosines > least)
        found.append((left[i], right[start + j], cosines[j, i]))
    i, j, scores = map(np.concatenate, zip(*found, strict=True))
    uses = np.log(first.frequencies[i]), np.log(second.frequencies[j])
    alike, named = (sounds[0][i] == sounds[1][j]) & (sounds[0][i] != 0), first.named[i] | second.named[j]
    # Each language has its own famous names, but an ordinary word is about as frequent as its translation.
    unequal = np.maximum(np.abs(uses[0] - uses[1]) - 1, 0)
    scores += _SOUNDS_ALIKE * alike - _UNEQUAL_USE * np.where(named, unequal / 3, unequal**2)
    order = np.argsort(-(scores + 0.02 * sum(uses)), kind="stable")  # frequent words choose first
    order = order[(scores > np.where(named, _SURE, _LIKELY))[order]]
    return np.stack([i, j], axis=1)[order], scores[order]


def _translations(
    first: Stems, second: Stems, sounds: tuple[NDArray, NDArray], given: Pairs, names: Pairs
) -> dict[int, int]:
    """Map the second language's terms to the first's. Few may share one, or synonyms would all merge."""
    found = {j: i for i, j in reversed(given.tolist())}
    roots, apart = (stem(first.spellings), stem(second.spellings)), negating_stems()
    taken = {i: roots[1][j] for j, i in found.items()}
    pairs, scores = _candidates(first, second, sounds)
    for (i, j), score in zip(pairs.tolist(), scores.tolist(), strict=True):
        if j in found or roots[0][i] in apart or roots[1][j] in apart:
            continue
        # A word that contains the first translation is a compound. It has a narrower meaning, and is often a
        # brand.
        if i not in taken or (score >= _SURE and taken[i] not in roots[1][j][3:]):
            found[j] = i
            taken.setdefault(i, roots[1][j])
    return {j: i for i, j in names.tolist()} | found


def _together(first: Stems, second: Stems, translations: dict[int, int]) -> Stems:
    count, spellings = len(first.keys), first.spellings + second.spellings
    keys, kept, rows = np.unique(
        np.concatenate([first.keys, second.keys]), return_index=True, return_inverse=True
    )
    own = np.concatenate([first.terms, count + second.terms])
    # A term of the second language whose leader is spelled like a stem of the first follows that stem.
    own = rows[own[kept[rows[own]]]]
    translated = np.arange(len(keys))
    for j, i in translations.items():
        if kept[rows[count + j]] >= count:
            translated[rows[count + j]] = rows[i]
    columns = (
        np.concatenate([getattr(first, name), getattr(second, name)])[kept]
        for name in ("named", "shares", "frequencies", "vectors")
    )
    named, shares, frequencies, vectors = columns
    both = Stems(keys, [spellings[at] for at in kept], named, shares, frequencies, vectors, own[kept])
    return both.joined(translated[both.terms])
