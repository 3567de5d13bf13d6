"""The categories of a `History`. Its messages past capacity are analysed again, a piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamclust.domain.category import AUTO, Breakdown, Categories, Category, names_of
from streamclust.domain.message import Message
from streamclust.engine import StoryView
from streamclust.engine.categories.assignment import Categoriser, categorise
from streamclust.engine.categories.bags import SAMPLE, sample_rows
from streamclust.engine.categories.breakdown import Days, Posts, Span, count
from streamclust.engine.categories.proposal import propose_for
from streamclust.engine.facts.rows import DATED, rows_of
from streamclust.engine.facts.window import Window
from streamclust.engine.view.span import span
from streamclust.errors import UserError
from streamclust.export import MessageRow
from streamclust.files.category_file import from_mapping, read_categories
from streamclust.formats.times import read_period
from streamclust.text.category_rules import checked

Wanted = Mapping[str, str | Sequence[str]] | Categories | str | PathLike[str]


class Stream(NamedTuple):
    """All `length` messages of a history. `rows` reads them if the view has only the latest."""

    view: StoryView
    length: int
    rows: Callable[[], Iterator[MessageRow]] | None

    def sample(self) -> Window:
        """Messages from all over the stream, so that what happened only early is learnt too."""
        if not self.rows:
            return self.view.facts.window
        return self.window([row.message for row in islice(self.rows(), 0, None, self.length // SAMPLE + 1)])

    def window(self, messages: list[Message]) -> Window:
        window, rows = Window(self.view.facts.window.analyzer), rows_of(messages)
        rows["serial"] = rows["story"] = np.arange(len(rows))
        window.append(messages, rows)
        return window


class CategorisedStream:
    def __init__(self, wanted: Wanted, stream: Stream) -> None:
        if wanted == AUTO:
            self.definitions = propose_for(stream.sample())
        elif isinstance(wanted, str | PathLike):
            self.definitions = read_categories(Path(wanted))
        elif isinstance(wanted, Mapping):
            self.definitions = checked(from_mapping(wanted))
        elif isinstance(wanted, tuple) and all(isinstance(one, Category) for one in wanted):
            self.definitions = checked(wanted)
        else:
            raise UserError(
                'give categories as {"Lost Luggage": "lost bag luggage"}, as a path, or as "auto"'
            )
        self._view: StoryView | None = None

    def names(self, stream: Stream) -> Iterator[str]:
        """Each message's category, in order."""
        return map(names_of(self.definitions).__getitem__, self._of(stream)[0].numbers.tolist())

    def breakdown(self, stream: Stream, since: str | None, until: str | None, zone: tzinfo) -> Breakdown:
        posts, times = self._of(stream)
        days = Days(*read_period(since, until, times[1] if times else 0, zone), zone, times)
        return count(posts, self.definitions, days, times)

    def _of(self, stream: Stream) -> tuple[Posts, Span | None]:
        """The result is kept for as long as the history gives the same view, which is until it changes."""
        if (view := stream.view) is not self._view:
            if stream.rows:
                posts = self._in_pieces(stream, stream.rows())
                self._found = posts, span(posts.times, np.full(len(posts.times), DATED, np.int8))
            else:
                self._found = Posts(view.times, view.tones, categorise(view, self.definitions)), view.span
            self._view = view
        return self._found

    def _in_pieces(self, stream: Stream, rest: Iterator[MessageRow]) -> Posts:
        sample, pieces = stream.sample(), list[Posts]()
        categoriser, learnt = Categoriser(self.definitions, sample.analyzer), sample_rows(sample)
        if self.definitions:  # a proposal may be empty
            categoriser.learn(sample, learnt, categoriser.allowed(sample, learnt))
        while messages := [row.message for row in islice(rest, SAMPLE)]:
            window, rows = stream.window(messages), np.arange(len(messages))
            numbers = categoriser.apply(window, rows, categoriser.allowed(window, rows))
            pieces.append(Posts(np.array([one.ts for one in messages], np.float64), window.tones(), numbers))
        return Posts(*map(np.concatenate, zip(*pieces, strict=True)))
