"""Scoring how well a text or a sentence covers what its story's texts have in common."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import UNIT, Window
from streamclust.engine.view.order import sorted_by
from streamclust.engine.view.summaries.meanings import meanings_for
from streamclust.engine.view.summaries.term_profile import SAMPLE, SAY, TELLING, WEIGHT, TermProfile, line_of
from streamclust.engine.view.term_table import TermTable, look_up
from streamclust.growing import Struct, Structs

_BREVITY = 0.55  # added to a sentence's length, so that a bare name does not win
# A term's weight is raised to this power. Being under 1, it lets many shared words outweigh one hashtag.
_EVENNESS = 0.75
_NO_FIGURE = 0.8  # in a large story, a text with no number is more likely a reaction than a report
_UNLINKED, _REPLY, _TAGS = 0.85, 0.8, 0.7  # a news report has a link, is no reply, and has few hashtags


def fit_sentences(
    window: Window, story: TermProfile, terms: NDArray[np.int32], ends: list[int]
) -> tuple[list[float], list[float]]:
    """The fit of each sentence, whose terms lie between `ends`, and the weight of each telling term."""
    arrays = (window.terms.room, story.lines, story.uses, terms, np.array(ends))
    fits, weights = _fit_sentences(*arrays)
    return fits.tolist(), weights.tolist()


def reports(window: Window, story: TermProfile) -> list[int]:
    """The story's sample of texts, those most likely to say what happened first."""
    arrays = (window.rows.room, window.entries.room, window.terms.room, window.shapes.room)
    words = (window.vocabulary.keys, meanings_for(window.analyzer))
    return _by_fit(*arrays, *words, story.lines, story.uses, story.texts).tolist()


@inner
def _weight(term: Struct, use: NDArray[np.float64]) -> float:
    return max(term.weight, term.floor * (use[TELLING] > 0)) / UNIT


@inner
def _support(use: NDArray[np.float64]) -> float:
    """A term's weight in the story, less most of one text's part, so that no text supports itself."""
    return (use[WEIGHT] * (1 - 0.9 / max(use[SAY], 1.0))) ** _EVENNESS


@compiled
def _fit_sentences(
    terms: Structs,
    lines: NDArray[np.int32],
    uses: NDArray[np.float64],
    words: NDArray[np.int32],
    ends: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    fits, weights = np.zeros(len(ends) - 1), np.zeros(len(words))
    for sentence in range(len(fits)):
        product = square = 0.0
        for at in range(ends[sentence], ends[sentence + 1]):
            if words[at] >= 0:
                use = uses[line_of(words[at], lines)]
                weight = _weight(terms[words[at]], use)
                product, square = product + weight * _support(use), square + weight**2
                weights[at] = use[WEIGHT] * (use[TELLING] > 0)
        fits[sentence] = product / (np.sqrt(square) + _BREVITY) + 1e-6
    return fits, weights


@compiled
def _by_fit(
    rows: Structs,
    entries: Structs,
    terms: Structs,
    shapes: Structs,
    keys: NDArray[np.int64],
    meanings: TermTable,
    lines: NDArray[np.int32],
    uses: NDArray[np.float64],
    texts: NDArray[np.int64],
) -> NDArray[np.int64]:
    misfits, supports = np.zeros(len(texts)), np.zeros(len(uses))
    for line in range(len(uses)):
        if uses[line, SAY] > 1:
            supports[line] = _support(uses[line])
    for number, text in enumerate(texts):
        product, square, counts = 0.0, 0.0, 0
        # A long post's headline can only come from its start.
        for at in range(rows[text].start, min(rows[text].stop, rows[text].start + 20)):
            line = line_of(entries[at].term, lines)
            weight = _weight(terms[entries[at].term], uses[line])
            product, square = product + weight * supports[line], square + weight**2
            counts += look_up(keys[entries[at].term], meanings) > 1
        shape = shapes[text]
        form = (1 if shape.links else _UNLINKED) * (_REPLY if shape.reply else 1)
        form *= 1 if 0 < counts < 3 or len(texts) < SAMPLE else _NO_FIGURE
        form *= 1 - _TAGS * shape.hashtags / max(shape.words, 1)
        misfits[number] = -form * product / (np.sqrt(square) + _BREVITY)
    return sorted_by(misfits, texts)
