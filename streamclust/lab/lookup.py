"""What a class model knows of a word."""

from collections.abc import Mapping

import msgspec
import numpy as np

from streamclust.errors import UserError
from streamclust.text.classes import ClassModel
from streamclust.text.tokens import fold, hash_strings, stem


class StoredEvent(msgspec.Struct, rename={"group": "class"}):
    """A word's row in a model.

    Attributes:
        weight: Its rarity: minus the logarithm of its share of running text.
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
    neighbours: list[str]
    nearby: list[str]
    source: str


def look_up(word: str, models: Mapping[str, ClassModel], top: int) -> StoredEvent:
    """Ask the models in order, as the engine does."""
    root = stem(fold([word.strip().lstrip("#")]))[0]
    for name, model in models.items():
        row = model.rows(hash_strings([root]))[0]
        if row < 0:
            continue
        words, group = model.words, model.classes[row]
        by_use = np.argsort(model.weights, kind="stable")
        mates = by_use[(model.classes[by_use] == group) & (by_use != row)]
        groups, firsts = np.unique(model.classes[by_use], return_index=True)
        nearest = np.argsort(-(model.centres[groups].astype(int) @ model.centres[group]), kind="stable")
        return StoredEvent(
            word=word,
            stem=root,
            model=name,
            group=int(group),
            class_size=len(mates) + 1,
            weight=round(float(model.weights[row]), 1),
            dropped=not model.kept[row],
            neighbours=[words[mate] for mate in mates[:top]],
            nearby=[words[by_use[firsts[i]]] for i in nearest[: top + 1] if groups[i] != group][:top],
            source=model.source,
        )
    raise UserError(f"{word!r} is in no class model ({', '.join(models)}), so it counts only as itself")
