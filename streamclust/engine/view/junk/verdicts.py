"""The junk filter's verdicts on many stories. A story is judged again only once it has changed."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.rows import MIX
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk import scorer
from streamclust.engine.view.membership import Membership
from streamclust.growing import Growing
from streamclust.numbering import Numbering


class _Judged:
    """Cached verdicts, by a hash of each story's messages.

    Beside its messages, a verdict depends only on the `brands`: the rare words that fill the stream.
    """

    def __init__(self, brands: set[int]) -> None:
        self.brands, self.hashes, self.verdicts = brands, Numbering(), Growing(np.int8)

    def keep(self, hashes: NDArray[np.int64]) -> None:
        at = self.hashes.find(hashes)
        self.hashes, self.verdicts = Numbering.of(hashes[at >= 0]), Growing.of(self.verdicts.all[at[at >= 0]])


_judged = WeakKeyDictionary[Window, _Judged]()


def verdicts_on(window: Window, kept: Membership, slots: NDArray[np.int64]) -> NDArray[np.int8]:
    """An index of `scorer.VERDICTS` for each of these stories."""
    if not len(slots):
        return np.zeros(0, np.int8)
    judged, brands = _judged.get(window), set(window.vocabulary.keys[window.terms.all["floor"] > 0].tolist())
    if not judged or judged.brands != brands:
        judged = _judged[window] = _Judged(brands)
    order, ends = kept.by_story
    starts, mixed = ends - kept.sizes, (kept.rows["serial"][order] + 1) * MIX
    hashes = np.add.reduceat((mixed ^ mixed >> 32) * MIX, starts)
    if len(judged.hashes) > 2 * len(hashes):  # most are of stories as they no longer are
        judged.keep(hashes)
    hashes = hashes[slots]
    is_new, rows = judged.hashes.find(hashes) < 0, kept.places[order]
    judged.verdicts.extend(scorer.judge_all(window, rows, starts[slots[is_new]], ends[slots[is_new]]))
    return judged.verdicts.all[judged.hashes.add(hashes)[0]]
