"""Several class models as one table, from a stem to the term that it counts as."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamclust.growing import Structs, aligned_zeros
from streamclust.numbering import Numbering
from streamclust.text.classes import DIMENSIONS, ClassModel
from streamclust.text.transliteration import sound_keys

UNKNOWN_RARITY = 14.0  # of a word that no model knows: about that of the last word that one does
EVERYDAY_RARITY = 7.7  # the few hundred most common words of a language are below it

# `key` is its term's. `group` is a row of `Vocabulary.centres`; row 0, all zeros, is for words in no class.
WORD = np.dtype([("key", "i8"), ("rarity", "f4"), ("group", "i4"), ("named", "?")])


class Vocabulary:
    """A term has the rarity and class of its commonest stem, so it never matters which word came first."""

    def __init__(self, models: Sequence[ClassModel]) -> None:
        centres = np.zeros((1, DIMENSIONS), np.int8)
        table, keys = np.empty(sum(len(model.keys) for model in models), WORD), [np.zeros((2, 0), np.int64)]
        ranks, rank, stop = np.empty(len(table), np.int16), 0, 0
        for at, model in enumerate(models):
            # Models that were built together have the same classes, and rank as one.
            if not np.array_equal(centres[-len(model.centres) :], model.centres):
                centres, rank = np.concatenate([centres, model.centres]), 150 * at
            part = slice(stop, stop + len(model.keys))
            own, stop = table[part], part.stop
            own["key"] = _final_terms(model.terms, [*models[:at], *models[at + 1 :]])
            own["rarity"], own["named"] = np.minimum(model.weights, UNKNOWN_RARITY), model.named
            own["group"] = (len(centres) - len(model.centres) + model.classes) * model.kept
            # By model first, since no rarity reaches 15, and then the commonest first.
            ranks[part] = rank + 10 * own["rarity"]
            keys.append(np.stack([model.keys, model.sounds]))
        self.centres = aligned_zeros(centres.size, np.int8).reshape(centres.shape)
        self.centres[:] = centres
        order = ranks.argsort(kind="stable")
        table, self._keys = table.take(order), Numbering(2 * len(table))
        terms, firsts = Numbering(len(table)).add(table["key"])
        # Stems and sounds are in one table, the stems first.
        rows = self._keys.add(np.concatenate(keys, axis=1)[:, order].ravel())[1] % max(len(table), 1)
        self._words, self._terms, self._rarities = table.take(firsts), terms[rows], table["rarity"][rows]

    def look_up(self, keys: NDArray[np.int64], forms: Sequence[str]) -> tuple[Structs, NDArray[np.float32]]:
        """Words for the keys of stems, given a folded form of each, and those stems' own rarities.

        A word that no model has is looked up by its sound, which finds a name in the other alphabet.
        """
        words, found = np.zeros(len(keys), WORD), self._keys.find(keys)
        rarities, unknown = np.full(len(keys), UNKNOWN_RARITY, np.float32), np.flatnonzero(found < 0)
        rarities[found >= 0] = self._rarities[found[found >= 0]]
        strange = [forms[at] for at in unknown.tolist()]
        sounds = sound_keys(strange)
        # No model lists numbers. The longer one is, the less likely two texts share it by chance.
        for at in np.flatnonzero(sounds == 0).tolist():
            if strange[at].isdigit():
                rarities[unknown[at]] = min(6 + 1.5 * len(strange[at]), UNKNOWN_RARITY)
        heard, sounds = unknown[sounds != 0], sounds[sounds != 0]
        words["key"], words["rarity"] = keys, rarities
        words["key"][heard], found[heard] = sounds, self._keys.find(sounds)
        words.put(np.flatnonzero(found >= 0), self._words.take(self._terms[found[found >= 0]]))
        return words, rarities


def _final_terms(terms: NDArray[np.int64], others: Sequence[ClassModel]) -> NDArray[np.int64]:
    """A word that one model leaves alone may have a translation in another."""
    for model in others:
        rows = model.rows(terms)
        terms = np.where(rows >= 0, model.terms[rows], terms)
    return terms
