"""A tone model from a user's own labels, and how well it does on texts that it did not learn from."""

from collections import deque
from collections.abc import Callable, Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import TONES, Message, Tone
from streamclust.domain.quoting import own_words
from streamclust.errors import UserError
from streamclust.lab.tone_fit import Examples, Fit, Freedom, Meanings
from streamclust.numbering import firsts_of
from streamclust.text.analyzer import Analyzer
from streamclust.text.cleaning import body
from streamclust.text.tone import tones_of
from streamclust.text.tone_cues import stem_keys
from streamclust.text.tone_model import ToneModel

MOST_POSTS = 100_000  # the last ones of a longer file
FEWEST_TEXTS, FEWEST_OF_A_TONE = 100, 10
FOLDS = 5

_ENOUGH_HELD_OUT = 1500  # texts, which give an accuracy to within about 0.02
_HEADING_SHARE = 0.1  # of all texts
_FREEDOM = Freedom(words=(1.2, 1.2, 1.2, 0.8), pairs=1.1, meanings=0.07)
_BALANCE = 0.3  # at 0 the commonest tone swallows the others, and at 1 the rarest is seen everywhere


class Accuracy(msgspec.Struct):
    """`macro_f1` is the mean of the tones' `f1`, so it cannot be raised by always giving the commonest."""

    accuracy: float
    macro_f1: float
    f1: dict[Tone, float]


class Trial(msgspec.Struct):
    """Both models, on the same posts that the trained one had not seen."""

    held_out: int
    bundled: Accuracy
    trained: Accuracy


class Labels:
    """The posts of a file that have a tone."""

    def __init__(self) -> None:
        self.posts = deque[tuple[str, Tone]](maxlen=MOST_POSTS)
        self.labelled = self.unlabelled = 0

    def add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.deleted:
                continue
            if message.tone:
                self.posts.append((body(own_words(message.text)), message.tone))
            self.labelled += bool(message.tone)
            self.unlabelled += not message.tone


class ToneTraining:
    """It starts from the bundled model, and changes that as far as the labels call for."""

    def __init__(self, labels: Labels) -> None:
        if not labels.posts:
            raise UserError(
                "no post has a tone such as positive or negative; name its column with --field tone=NAME"
            )
        texts, tones = zip(*labels.posts, strict=True)
        analyzer = Analyzer.load()
        self._examples, self._meanings = Examples.of(texts, analyzer), _meanings(analyzer)
        self._tones = np.array(list(map(TONES.index, tones)), np.int8)
        _, wordings, copies = np.unique(self._examples.wordings, return_inverse=True, return_counts=True)
        self.texts = len(copies)
        self.counts = {tone: len(np.unique(wordings[self._tones == at])) for at, tone in enumerate(TONES)}
        self._check()
        # All copies of a text count as one, or a few reposts would outweigh the rest.
        weights = 1 / copies[wordings]
        balanced = weights * np.bincount(self._tones, weights)[self._tones] ** -_BALANCE
        self._weights = (balanced * weights.sum() / balanced.sum()).astype(np.float32)

    def trial(self, seed: int, advance: Callable[[], object]) -> Trial:
        """Hold out a fifth at a time."""
        groups = self._groups()
        folds = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % FOLDS
        guessed, tried = np.zeros_like(self._tones), np.zeros(len(folds), np.bool_)
        for fold in range(FOLDS):
            if len(np.unique(groups[tried])) < _ENOUGH_HELD_OUT:
                held = folds == fold
                guessed[held] = tones_of(self._fit(self._weights * ~held).scores()[held])
                tried |= held
            advance()
        truth, bundled = self._tones[tried], tones_of(self._examples.scores[tried])
        return Trial(len(truth), accuracy(truth, bundled), accuracy(truth, guessed[tried]))

    def model(self, source: str) -> ToneModel:
        """From all the labels."""
        return self._fit(self._weights).model(source)

    def _groups(self) -> NDArray[np.int64]:
        """Copies stay together, and so do texts that open alike, unless that opening is a form's heading."""
        openings, wordings = self._examples.openings, self._examples.wordings
        distinct, texts = np.unique(openings[firsts_of(wordings)], return_counts=True)
        is_heading = np.isin(openings, distinct[texts > _HEADING_SHARE * self.texts])
        return np.unique(np.where(is_heading, wordings, openings), return_inverse=True)[1]

    def _fit(self, weights: NDArray[np.float32]) -> Fit:
        return Fit(self._examples, self._tones, weights, self._meanings, _FREEDOM)

    def _check(self) -> None:
        found = ", ".join(f"{count:,} {tone}" for tone, count in self.counts.items())
        if self.texts < FEWEST_TEXTS:
            raise UserError(
                f"too few labels: training needs {FEWEST_TEXTS} different texts, "
                f"and there are {self.texts} ({found})"
            )
        if rare := [tone for tone, count in self.counts.items() if count < FEWEST_OF_A_TONE]:
            raise UserError(
                f"too few {' and '.join(rare)} texts ({found}): the model would learn that there are none. "
                f"Label at least {FEWEST_OF_A_TONE} of each tone"
            )


def accuracy(truth: NDArray[np.int8], guessed: NDArray[np.int8]) -> Accuracy:
    right, real, given = (
        np.bincount(tones, minlength=len(TONES)) for tones in (truth[truth == guessed], truth, guessed)
    )
    f1 = 2 * right / np.maximum(real + given, 1)
    return Accuracy(
        float(right.sum() / len(truth)), float(f1.mean()), dict(zip(TONES, f1.tolist(), strict=True))
    )


def _meanings(analyzer: Analyzer) -> Meanings:
    """Each word's semantic class and bundled weights. A name has neither, so nothing rubs off on it."""
    keys = stem_keys(np.hstack([model.keys[~model.named] for model in analyzer.models]))
    centres = np.vstack([model.centres[model.classes[~model.named]] for model in analyzer.models])
    keys, rows = np.unique(keys, return_index=True)
    bundled = analyzer.tone.model
    weights = bundled.table["weights"][bundled.rows(keys)] * bundled.unit
    return Meanings(keys, np.hstack([centres[rows] / 32, weights / 2], dtype=np.float32))
