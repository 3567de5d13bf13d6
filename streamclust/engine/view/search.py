"""Finding the kept messages that match a query."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.facts.window import Window
from streamclust.message import Message


def matching(window: Window, query: str) -> NDArray[np.bool_]:
    """For each row of the window."""
    matches, found = matcher(query, window), np.zeros(len(window), np.bool_)
    for piece in in_pieces(window.rows.all["length"]):
        messages = [window.messages[row] for row in range(piece.start, piece.stop)]
        found[piece] = matches(messages)
    return found


def matcher(query: str, window: Window) -> Callable[[Sequence[Message]], NDArray[np.bool_]]:
    from streamclust.text.matcher import Matcher  # its parser is slow to import, and few runs need it

    queries = Matcher({"": query}, window.analyzer.tokenizer)
    return lambda messages: np.isin(np.arange(len(messages)), queries.match(messages).get("", []))
