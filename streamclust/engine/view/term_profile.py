"""What a story's texts have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.window import UNIT, Window
from streamclust.text.analyzer import EVERYDAY_RARITY

SAMPLE = 64  # texts that stand for a large story


class TermProfile(NamedTuple):
    """
    Attributes:
        members: The story's rows in the window.
        texts: A sample of those that are no copies, the most central first.
        terms: The terms of the sample, ascending.
        weights: Each term's mean weight in the sample.
        shares: The share of the sample that has it.
        telling: Its rarity above everyday words, or 0 if other stories use it a lot.
    """

    members: NDArray[np.int64]
    texts: NDArray[np.int64]
    terms: NDArray[np.int32]
    weights: NDArray[np.float64]
    shares: NDArray[np.float64]
    telling: NDArray[np.float64]

    def places(self, terms: NDArray[np.int32]) -> NDArray[np.int64]:
        """Where these terms stand in `terms`; -1 for one that the sample lacks."""
        places = self.terms.searchsorted(terms)
        return np.where(np.append(self.terms, -2)[places] == terms, places, -1)


def profile_terms(window: Window, members: NDArray[np.int64]) -> TermProfile:
    rows = window.rows.all
    originals = rows["original"][members]
    # One row for each text. With labels from elsewhere, a copy's original may be in another story.
    _, firsts, copies = np.unique(originals, return_index=True, return_counts=True)
    sample = np.lexsort((firsts * 2654435761 % 2**32, -copies))[:SAMPLE]  # the most copied, then any
    texts = members[firsts[sample]]
    starts, lengths = rows["start"][texts], rows["stop"][texts] - rows["start"][texts]
    owners = np.repeat(np.arange(len(texts)), lengths)
    entries = window.entries.all.take(np.arange(len(owners)) + (starts - lengths.cumsum() + lengths)[owners])
    terms, places, counts = np.unique(entries["term"], return_inverse=True, return_counts=True)
    # A much-copied text has a little more say in the headline, though none in which messages belong.
    says = 1 + np.log(copies[sample]) / 2
    weights = np.bincount(places, entries["weight"] * says[owners], len(terms)) / (UNIT * says.sum())
    centrality = np.bincount(owners, entries["weight"] * weights[places], len(texts))
    shares, found = counts / len(texts), window.terms.all.take(terms)
    growth = len(window) / max(window.weighed, 1)  # since the terms were counted
    elsewhere = growth * found["texts"] - shares * len(firsts)
    is_own = elsewhere <= 5 + 0.08 * max(growth * window.texts - len(firsts), 0)
    telling = np.maximum(found["rarity"] - EVERYDAY_RARITY, 0) * is_own
    return TermProfile(
        members, texts[np.argsort(-centrality, kind="stable")], terms, weights, shares, telling
    )
