"""Fitting a tone model: logistic regression on texts' cues, which adds to the weights of an earlier model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from streamclust.numbering import Numbering
from streamclust.text.analyzer import Analyzer
from streamclust.text.tone import ToneJudge
from streamclust.text.tone_cues import STEM
from streamclust.text.tone_model import ToneModel

Floats = NDArray[np.floating]

# Weights are fitted as a polarity and a strength of feeling, which treats the three tones alike.
_TO_SCORES = np.array([[0.5**0.5, -(0.5**0.5)], [1.5**0.5, 1.5**0.5]], np.float32)
_UNIT = 0.1  # a byte then holds any weight that training gives, and closely enough


class Meanings(NamedTuple):
    """A vector for each stem. What is learned of one stem holds for those near it, seen or not."""

    keys: NDArray[np.int64]
    vectors: Floats


class Freedom(NamedTuple):
    """How far each kind of weight may move: the standard deviation of its prior."""

    words: tuple[float, float, float, float]  # for a stem, a form, a beginning and an ending
    pairs: float
    meanings: float


@dataclass
class Examples:
    """Texts as a model sees them, a row for each.

    Attributes:
        keys: Those of each word.
        said: Two columns for each word: plain and negated.
        pairs: A column for each row of the model's `pairs`.
        scores: The model's own.
        groups: Each text's row of `leanings`.
    """

    model: ToneModel
    keys: NDArray[np.int64]
    said: sparse.csr_array
    pairs: sparse.csr_array
    scores: Floats
    groups: NDArray[np.int64]
    wordings: NDArray[np.int64]
    openings: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str], analyzer: Analyzer) -> "Examples":
        features, judge = analyzer(texts), ToneJudge(model := analyzer.tone.model)
        tokens, shapes = features.tokens, features.shapes
        entries, met = judge.meet(tokens, analyzer.look_up(tokens.lexicon))
        keys, cues = np.zeros((len(tokens.lexicon), 4), np.int64), judge.cues(tokens)
        keys[entries] = met

        def counts(columns: NDArray[np.integer], offsets: NDArray[np.int64], width: int) -> sparse.csr_array:
            values = cues.scales.repeat(np.diff(offsets))
            return sparse.csr_array((values, columns.astype(np.int32), offsets), (len(texts), width))

        return cls(
            model,
            keys,
            counts(cues.said, cues.said_offsets, 2 * len(keys)),
            counts(cues.pairs % len(model.pairs), cues.pair_offsets, len(model.pairs)),
            judge.scores(cues, shapes["not_latin"]),
            shapes["not_latin"].astype(np.int64),
            shapes["wording"],
            shapes["opening"],
        )


class Fit:
    """The weights that best explain the examples' tones. An example with a weight of 0 is held out."""

    def __init__(
        self,
        examples: Examples,
        tones: NDArray[np.int8],
        weights: Floats,
        meanings: Meanings,
        freedom: Freedom,
    ) -> None:
        self._examples, self._meanings = examples, meanings
        self._keys, columns = np.unique(examples.keys, return_inverse=True)
        starts, ones = np.arange(0, columns.size + 1, 4), np.ones(columns.size, np.float32)
        self._spelling = sparse.csr_array((ones, columns.ravel(), starts))
        rows = Numbering.of(meanings.keys).find(examples.keys[:, STEM])
        self._known, self._vectors = np.flatnonzero(rows >= 0), meanings.vectors[rows[rows >= 0]]
        self._slots = np.flatnonzero(np.bincount(examples.pairs.indices) > 1)
        self._pairs = examples.pairs[:, self._slots]
        self._groups = sparse.csr_array(
            np.eye(max(examples.groups.max() + 1, 2), dtype="f4")[examples.groups]
        )
        spreads = np.zeros(len(self._keys))
        spreads[columns.reshape(-1, 4)] = freedom.words
        self._parts = self._solve(tones, weights, [spreads.repeat(2), freedom.meanings, freedom.pairs, 1.0])

    def scores(self) -> Floats:
        """Of all examples, those held out too."""
        return self._examples.scores + self._added(self._parts)

    def model(self, source: str) -> ToneModel:
        """The earlier model with these weights added. Those too small for a byte are left out."""
        old, (words, meanings, pairs, leanings) = self._examples.model, self._parts
        by_meaning = self._meanings.vectors @ meanings.reshape(-1, 4)
        keys, rows = np.unique(np.hstack([old.keys, self._keys, self._meanings.keys]), return_inverse=True)
        added, all_pairs = np.zeros((len(keys), 4)), old.pairs * old.unit
        np.add.at(added, rows, np.vstack([old.words * old.unit, words.reshape(-1, 4), by_meaning]))
        all_pairs[self._slots] += pairs
        kept = _as_bytes(added).any(axis=1)
        tables = (keys[kept].astype(np.uint32), _as_bytes(added[kept]), old.negations, _as_bytes(all_pairs))
        return ToneModel(*tables, (old.leanings + leanings[:2]).astype(np.float32), _UNIT, source)

    def _added(self, parts: list[Floats]) -> Floats:
        words, meanings, pairs, leanings = parts
        by_word = self._spelling @ words.reshape(-1, 4)
        by_word[self._known] += self._vectors @ meanings.reshape(-1, 4)
        return self._examples.said @ by_word.reshape(-1, 2) + self._pairs @ pairs + self._groups @ leanings

    def _traced(self, errors: Floats) -> list[Floats]:
        """The transpose of `_added`: each weight's part in these errors of the scores."""
        by_word = (self._examples.said.T @ errors).reshape(-1, 4)
        words, meanings = self._spelling.T @ by_word, self._vectors.T @ by_word[self._known]
        return [
            words.reshape(-1, 2),
            meanings.reshape(-1, 2),
            self._pairs.T @ errors,
            self._groups.T @ errors,
        ]

    def _solve(self, tones: NDArray[np.int8], weights: Floats, spreads: list) -> list[Floats]:
        truth = np.stack([tones == 1, tones == 2], axis=1)
        # The solver needs several times fewer steps if each weight is measured by how much it can change.
        uses = self._traced(np.stack([weights, weights], axis=1) / 20)
        by_word = (self._examples.said.T @ weights).reshape(-1, 2)[self._known]
        uses[1] = np.abs(np.square(self._vectors).T @ by_word / 20).reshape(-1, 1)
        cuts = np.cumsum([len(part) for part in uses])[:-1]
        penalty = np.hstack([np.broadcast_to(s, len(u)) for s, u in zip(spreads, uses, strict=True)]) ** -2.0
        steps = (np.hstack([part[:, 0] for part in uses]) + penalty) ** -0.5
        free = np.flatnonzero(np.hstack([part[:, 0] for part in uses]))
        steps, penalty = steps[free, None], penalty[free, None]

        def parts(point: NDArray[np.float64]) -> list[Floats]:
            moved = np.zeros((cuts[-1] + len(uses[-1]), 2), np.float32)
            moved[free] = (point.reshape(-1, 2) * steps) @ _TO_SCORES
            return np.split(moved, cuts)

        def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            scores, moved = self._examples.scores + self._added(parts(point)), point.reshape(-1, 2) * steps
            totals = np.logaddexp(0, np.logaddexp(*scores.T))
            errors = (np.exp(scores - totals[:, None]) - truth) * weights[:, None]
            slope = np.vstack(self._traced(errors))[free] @ _TO_SCORES.T + penalty * moved
            misfit = weights.astype(float) @ (totals - (scores * truth).sum(axis=1))
            return misfit + (penalty * moved**2).sum() / 2, (slope * steps).ravel()

        options = {"maxiter": 80, "maxcor": 5, "ftol": 1e-4}
        return parts(minimize(loss, np.zeros(2 * len(free)), jac=True, method="L-BFGS-B", options=options).x)


def _as_bytes(weights: Floats) -> NDArray[np.int8]:
    return np.rint(weights / _UNIT).clip(-127, 127).astype(np.int8)
