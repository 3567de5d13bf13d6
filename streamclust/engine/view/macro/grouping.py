"""Which macro-cluster each story is in."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.facts import Facts
from streamclust.engine.view.macro import joining
from streamclust.engine.view.membership import Membership


class Grouping:
    def __init__(self, facts: Facts, kept: Membership) -> None:
        self._facts, self._kept = facts, kept

    def afresh(self) -> NDArray[np.int64]:
        """Find the macro-clusters.

        Return a pair of ids, story and leader, for each story that does not lead.
        """
        kept, window = self._kept, self._facts.window
        texts, timeline = kept.texts[1], kept.timeline
        owners, times = kept.slots[texts].astype(np.int64), timeline.now - timeline.ages[texts]
        leaders = kept.ids[joining.leaders(window, kept.places[texts], owners, times, kept.sizes)]
        return np.stack([kept.ids, leaders], axis=1)[leaders != kept.ids]

    @cached_property
    def leaders(self) -> NDArray[np.int64]:
        """The slot of each story's leader. A story that the published grouping does not know stands alone."""
        pairs, stories = (
            self.afresh() if self._facts.macros is None else self._facts.macros,
            self._kept.stories,
        )
        slots, leaders = stories.find(pairs[:, 0]), stories.find(self._facts.log.survivors(pairs[:, 1]))
        found, known = np.arange(len(stories)), (slots >= 0) & (leaders >= 0)
        found[slots[known]] = leaders[known]
        return found
