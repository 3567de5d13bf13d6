"""What a class model knows of a word."""

from collections.abc import Mapping

import msgspec
import numpy as np

from streamclust.errors import UserError
from streamclust.text.classes import ClassModel
from streamclust.text.tokens import fold, hash_strings, stem


class WordEntry(msgspec.Struct, rename={"group": "class"}):
    """A word's row in a model.

    Attributes:
        weight: Its rarity: minus the logarithm of its share of running text.
        same_term: The other words that count as the same term, in any of the models.
        neighbours: The most frequent other words of its class.
        nearby: The most frequent word of each of the nearest other classes.
        dropped: Whether smoothing took it out of the class, so that it counts only as itself.
    """

    word: str
    stem: str
    model: str
    group: int
    class_size: int
    weight: float
    dropped: bool
    same_term: list[str]
    neighbours: list[str]
    nearby: list[str]
    source: str


def look_up(word: str, models: Mapping[str, ClassModel], top: int) -> WordEntry:
    """Ask the models in order, as the engine does."""
    root = stem(fold([word.strip().lstrip("#")]))[0]
    key = hash_strings([root])
    name = next((name for name, model in models.items() if model.rows(key)[0] >= 0), None)
    if name is None:
        raise UserError(f"{word!r} is in no class model ({', '.join(models)}), so it counts only as itself")
    model = models[name]
    row = model.rows(key)[0]
    term, group = model.terms[row], model.classes[row]
    # Models that were built together share their classes.
    kin = [other for other in models.values() if np.array_equal(other.centres, model.centres)]
    keys, terms, classes, weights = (
        np.concatenate([getattr(one, column) for one in kin])
        for column in ("keys", "terms", "classes", "weights")
    )
    words, by_use = [word for one in kin for word in one.words], np.argsort(weights, kind="stable")
    others = by_use[keys[by_use] != key]
    mates = others[classes[others] == group]
    groups, firsts = np.unique(classes[by_use], return_index=True)
    nearest = np.argsort(-(model.centres[groups].astype(int) @ model.centres[group]), kind="stable")
    return WordEntry(
        word=word,
        stem=root,
        model=name,
        group=int(group),
        class_size=len(mates) + 1,
        weight=round(float(model.weights[row]), 1),
        dropped=not model.kept[row],
        same_term=[words[other] for other in others[terms[others] == term][:top]],
        neighbours=[words[mate] for mate in mates[:top]],
        nearby=[words[by_use[firsts[i]]] for i in nearest[: top + 1] if groups[i] != group][:top],
        source=model.source,
    )
