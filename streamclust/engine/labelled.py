"""A view of a clustering that some other method made."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from streamclust.domain.message import Message
from streamclust.engine.clustering.copies import CopyFinder
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.facts.window import Window
from streamclust.engine.intake.times import place
from streamclust.engine.view.story_view import StoryView
from streamclust.text.analyzer import Analyzer


def view_of(analyzer: Analyzer, messages: Sequence[Message], labels: ArrayLike) -> StoryView:
    """Labels are story ids, with -1 for a message in no story."""
    window, rows = Window(analyzer), rows_of(messages)
    rows["serial"], rows["story"] = np.arange(len(rows)), labels
    window.append(place(messages, rows, None), rows)
    CopyFinder().link(window)
    window.weigh(len(window))
    return StoryView(Facts(window))
