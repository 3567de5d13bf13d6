"""Finding the kept messages that match a query."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import TONES, Message
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.facts.window import Window

if TYPE_CHECKING:
    from streamclust.text.matcher import Matcher

MOST_REMEMBERED = 8  # queries, for each window
_UNTESTED = -1  # beside 0 and 1, for whether a message matches

_searches = WeakKeyDictionary[Window, dict[str, "_Search"]]()


def matching(window: Window, query: str, at: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each of these rows matches. It tests only those that it has not tested before."""
    searches = _searches.setdefault(window, {})
    search = searches.pop(query) if query in searches else _Search(matcher(query, window))
    searches[query] = search  # the least lately used comes first, and is dropped first
    if len(searches) > MOST_REMEMBERED:
        del searches[next(iter(searches))]
    return search.matching(window, at)


def matcher(query: str, window: Window) -> "Matcher":
    from streamclust.text.matcher import Matcher  # its parser is slow to import, and few runs need it

    return Matcher({"": query}, window.analyzer.tokenizer)


def matches(
    matcher: "Matcher", messages: Sequence[Message], tones: NDArray[np.int8] | None = None
) -> NDArray[np.bool_]:
    found = np.zeros(len(messages), np.bool_)
    found[matcher.match(messages, tones).get("", [])] = True
    return found


class _Search:
    """Knows a message by its serial number and its tone, since nothing else about it can change."""

    def __init__(self, matcher: "Matcher") -> None:
        self._matcher, self._keys, self._found = matcher, np.array([-1]), np.array([_UNTESTED], np.int8)

    def matching(self, window: Window, at: NDArray[np.int64]) -> NDArray[np.bool_]:
        rows, tones = window.rows.all, window.tones()
        keys = rows["serial"] * len(TONES) + tones
        known = self._keys.searchsorted(keys, "right") - 1
        found = np.where(self._keys[known] == keys, self._found[known], _UNTESTED)
        new = at[found[at] == _UNTESTED]
        for piece in in_pieces(rows["length"][new]):
            some = new[piece]
            found[some] = matches(self._matcher, window.messages.at(some.tolist()), tones[some])
        self._keys, self._found = np.append(-1, keys), np.append(np.int8(_UNTESTED), found)
        return found[at] > 0
