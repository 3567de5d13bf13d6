"""Strays: early messages that are not really about their story, and joined it only for a shared name."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import Window
from streamclust.engine.view.summaries.term_profile import (
    SHARE,
    TELLING,
    WEIGHT,
    TermProfile,
    line_of,
    profile_terms,
)
from streamclust.growing import Struct, Structs
from streamclust.text.languages import script_of

_FEWEST_TEXTS = 4  # a smaller story has no usual content or pace to compare with
_MOST = 50
_APART = 4  # times the story's usual gap between messages
_MOMENT = 600  # seconds; a message that is followed this soon is never a stray
# Shares of the usual likeness to the story that a message needs: as a whole, and without its strongest word.
_LIKE, _LIKE_BUT_FOR_A_NAME = 0.65, 0.4


def find_strays(window: Window, story: TermProfile) -> list[int]:
    """The serial numbers of the story's strays."""
    if len(story.texts) < _FEWEST_TEXTS:
        return []
    rows, strays = window.rows.room, list[int]()
    for row in _unlike(
        rows, window.entries.room, story.lines, story.uses, story.texts, story.members
    ).tolist():
        # A report in another script has few of the story's words, however well it belongs.
        if script_of(window.messages[row].text) != script_of(window.messages[story.texts[0]].text):
            break
        strays.append(int(rows["serial"][row]))
    return strays


def strays_among(window: Window, members: NDArray[np.int64]) -> list[int]:
    """The same for a story that has no profile yet."""
    return find_strays(window, profile_terms(window, members)) if len(members) >= _FEWEST_TEXTS else []


@compiled
def _unlike(
    rows: Structs,
    entries: Structs,
    lines: NDArray[np.int32],
    uses: NDArray[np.float64],
    texts: NDArray[np.int64],
    members: NDArray[np.int64],
) -> NDArray[np.int64]:
    """The earliest members, as long as each is both far ahead in time and unlike the rest."""
    usual = usual_rest = 0.0
    middle = texts[len(texts) // 4 : len(texts) - len(texts) // 4]
    for text in middle:
        whole, rest = _likeness(rows[text], entries, lines, uses, len(texts))
        usual, usual_rest = usual + whole / len(middle), usual_rest + rest / len(middle)
    # The usual gap is that of the story's second quarter, which no stray reaches.
    quarter, count = max(len(members) // 4, 1), 0
    gap = (rows[members[2 * quarter]].time - rows[members[quarter]].time) / quarter
    while count < min(quarter, _MOST):
        row = rows[members[count]]
        whole, rest = _likeness(row, entries, lines, uses, len(texts))
        is_apart = (rows[members[count + 3]].time - row.time) / 3 > max(_APART * gap, _MOMENT)
        if not is_apart or (whole >= _LIKE * usual and rest >= _LIKE_BUT_FOR_A_NAME * usual_rest):
            break
        count += 1
    return members[:count]


@inner
def _likeness(
    row: Struct, entries: Structs, lines: NDArray[np.int32], uses: NDArray[np.float64], sample: int
) -> tuple[float, float]:
    """A row's likeness to its story: by all shared terms, and by the telling ones without the strongest."""
    whole = telling = most = 0.0
    for at in range(row.start, row.stop):
        use = uses[line_of(entries[at].term, lines)]
        part = entries[at].weight * use[WEIGHT] * (use[SHARE] * sample > 1.5)
        whole += part
        if use[TELLING] > 0:
            telling, most = telling + part, max(most, part)
    return whole, telling - most
