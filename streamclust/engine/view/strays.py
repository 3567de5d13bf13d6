"""Messages that came before their story began, and joined it for no more than a name that they share."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import Window
from streamclust.engine.view.term_profile import (
    SHARE,
    TELLING,
    WEIGHT,
    TermProfile,
    oldest_first,
    profile_terms,
)
from streamclust.growing import Struct, Structs
from streamclust.text.languages import script_of

_FEWEST_TEXTS = 4  # for a story to have a centre and a pace
_MOST = 50
_APART = 4  # times the story's usual gap between messages
_MOMENT = 600  # seconds. No message that is followed so soon stands apart
_LIKE, _LIKE_BUT_FOR_A_NAME = 0.65, 0.4  # of its usual likeness to the centre


def find_strays(window: Window, story: TermProfile) -> list[int]:
    """The serial numbers of those before the first message that belongs."""
    if len(story.texts) < _FEWEST_TEXTS:
        return []
    rows, strays = window.rows.all, list[int]()
    for row in _unlike(
        rows, window.entries.all, story.lines, story.uses, story.texts, story.members
    ).tolist():
        # A report in another script has few of the story's words, however well it belongs.
        if script_of(window.messages[row].text) != script_of(window.messages[story.texts[0]].text):
            break
        strays.append(int(rows["serial"][row]))
    return strays


def first_to_belong(window: Window, members: NDArray[np.int64]) -> int:
    """Its row."""
    if len(members) < _FEWEST_TEXTS:
        return int(oldest_first(window, members)[0])
    story = profile_terms(window, members)
    return int(story.members[len(find_strays(window, story))])


@compiled
def _unlike(
    rows: Structs,
    entries: Structs,
    lines: NDArray[np.int32],
    uses: NDArray[np.float64],
    texts: NDArray[np.int64],
    members: NDArray[np.int64],
) -> NDArray[np.int64]:
    """The first members, for as long as each is both apart in time and unlike the rest."""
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
    """By the terms that texts of the sample share, and by the telling ones without the strongest."""
    whole = telling = most = 0.0
    for at in range(row.start, row.stop):
        use = uses[lines[entries[at].term]]
        part = entries[at].weight * use[WEIGHT] * (use[SHARE] * sample > 1.5)
        whole += part
        if use[TELLING] > 0:
            telling, most = telling + part, max(most, part)
    return whole, telling - most
