"""The junk filter's verdicts on many stories. A story is judged again only once it has changed."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.rows import MIX
from streamclust.engine.facts.window import Window
from streamclust.engine.view import junk
from streamclust.engine.view.membership import Membership
from streamclust.growing import Growing
from streamclust.numbering import Numbering


class _Judged:
    """Cached verdicts, by a hash of each story's messages. They hold until terms are weighed again."""

    def __init__(self, weighing: tuple[int, int]) -> None:
        self.weighing, self.hashes, self.verdicts = weighing, Numbering(), Growing(np.int8)


_judged = WeakKeyDictionary[Window, _Judged]()


def verdicts_on(window: Window, kept: Membership, slots: NDArray[np.int64]) -> NDArray[np.int8]:
    """An index of `junk.VERDICTS` for each of these stories."""
    judged, weighing = _judged.get(window), (window.weighed, window.texts)
    if not judged or judged.weighing != weighing or len(judged.hashes) > 2 * len(window):
        judged = _judged[window] = _Judged(weighing)
    order, ends = kept.by_story
    starts, mixed = ends - kept.sizes, (kept.rows["serial"][order] + 1) * MIX
    hashes = np.add.reduceat((mixed ^ mixed >> 32) * MIX, starts)[slots] if len(slots) else slots
    is_new, rows = judged.hashes.find(hashes) < 0, kept.places[order]
    judged.verdicts.extend(junk.judge_all(window, rows, starts[slots[is_new]], ends[slots[is_new]]))
    return judged.verdicts.all[judged.hashes.add(hashes)[0]]
