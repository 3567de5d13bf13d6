"""Some kept posts as a reader sees them: in order, with the copies of a text as one entry."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import TONES
from streamclust.domain.story import Copies, PostOrder
from streamclust.numbering import Numbering, renumber

if TYPE_CHECKING:
    from streamclust.engine.view.story_view import StoryView


class PostList:
    """`positions` are oldest first. Of a text's copies, the first in the order stands for all."""

    def __init__(
        self,
        view: "StoryView",
        positions: NDArray[np.int64],
        order: PostOrder = "oldest",
        *,
        fold: bool = True,
    ) -> None:
        self._view = view
        if order == "newest":
            positions = positions[::-1]
        elif order == "reach":
            positions = positions[np.argsort(-view.reaches[positions], kind="stable")]
        counts = np.ones(len(positions), np.int64)
        if fold:
            numbers, firsts = renumber(view.kept.rows["original"][positions], len(view.facts.window))
            positions, counts = positions[firsts], np.bincount(numbers)
        shown = np.argsort(-counts, kind="stable") if order == "copies" else slice(None)
        self._positions, self._counts = positions[shown], counts[shown]

    def __len__(self) -> int:
        return len(self._positions)

    def entries(self, n: int, offset: int = 0, query: str = "") -> list[Copies]:
        """With a query, each has the words that match it."""
        view, positions = self._view, self._positions[offset : offset + n]
        columns = (self._counts[offset : offset + n], view.serials[positions])
        tones = map(TONES.__getitem__, view.tones[positions].tolist())
        entries = list(
            map(
                Copies,
                view.members(positions),
                *map(np.ndarray.tolist, columns),
                tones,
                view.tones_by(positions),
            )
        )
        if query:
            from streamclust.text.marking import matched_words  # its parser is slow to import

            texts = [entry.message.text for entry in entries]
            for entry, words in zip(
                entries, matched_words(query, texts, view.facts.window.analyzer.tokenizer), strict=True
            ):
                entry.matches = words
        return entries


def commonest(
    view: "StoryView", positions: NDArray[np.int64], field: Literal["author", "source"], n: int
) -> list[tuple[str, int]]:
    """The top authors or sources of these posts, each with how many are theirs."""
    hashes = view.kept.rows[field]
    positions = positions[hashes[positions] != 0]
    numbers, firsts = Numbering().add(hashes[positions])
    counts = np.bincount(numbers)
    order = np.argsort(-counts, kind="stable")[:n]
    names = (getattr(message, field) for message in view.members(positions[firsts[order]]))
    return list(zip(names, counts[order].tolist(), strict=True))
