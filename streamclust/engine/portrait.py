"""A story's headline and keywords, and whether it deserves the front page."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.cleaning import sentences
from streamclust.engine.window import Window


class Portrait(NamedTuple):
    headline: str
    keywords: list[str]
    junk: Literal["spam", "chatter"] | None
    size: int  # of the story when this was drawn


def portray(window: Window, members: NDArray[np.int64], incumbent: str | None) -> Portrait:
    headline = incumbent or next(iter(sentences(window.messages[members[0]].text)), "")
    return Portrait(
        headline, sorted(set(headline.lower().split()), key=lambda w: (-len(w), w))[:5], None, len(members)
    )
