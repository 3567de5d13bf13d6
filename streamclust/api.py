"""Clustering a list of texts, or a frame, from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from streamclust.config import Settings
from streamclust.domain.message import Message, Tone, version
from streamclust.domain.story import Story
from streamclust.errors import UserError
from streamclust.export import MessageRow
from streamclust.files.frames import as_frame, read_frame, values_of
from streamclust.files.ordering import oldest_first
from streamclust.files.remarks import Remarks
from streamclust.files.row_ids import with_row_numbers
from streamclust.formats.exported import CATEGORY_COLUMN, GUESS_COLUMN
from streamclust.formats.times import DateOrder
from streamclust.history import History

if TYPE_CHECKING:
    from streamclust.history_categories import Wanted
    from streamclust.notebook.frames import Library


class _Lists(NamedTuple):
    stories: list[Story]
    labels: list[int]
    macros: list[int]


class Clustering(_Lists):
    """The result of `cluster`.

    `labels` and `macros` have a story id and a macro-cluster id for each text, in order. The id is -1 for a
    text that is missing, was replaced by an edit or was deleted. `tones` and `categories` have each text's
    tone and category name, or None.

    `stories` are the best ones, best first. `history` has them all, and can be saved or added to.
    """

    history: History
    tones: list[Tone | None]
    categories: list[str | None]
    _guesses: list[Tone | None]
    _rows: Sequence[Message | None]
    _frame: Any = None

    def to_frame(self, library: "Library | None" = None) -> Any:
        """The frame or texts that were given, with columns for each row's story and tone."""
        from streamclust.notebook import frames

        frame = self._frame
        if frame is None:
            frame = frames.text_frame([row.text for row in self._rows if row], library or "pandas")
        elif library and library != self._library:
            frame = as_frame(frame.to_pandas() if library == "pandas" else frame.to_polars())
        headlines = self.history.headlines(len(self.stories))
        columns: dict[str, Sequence[Any]] = {
            "story": self.labels,
            "macro": self.macros,
            "story_headline": list(map(headlines.get, self.labels)),
            "hidden": list(map(self.history.hidden, self.labels)),
            "tone": self.tones,
            GUESS_COLUMN: self._guesses,
        }
        if any(self.categories):
            columns[CATEGORY_COLUMN] = self.categories
        return frames.with_columns(frame, columns)

    def story_table(self, library: "Library | None" = None) -> Any:
        """`stories` as a frame, by default of the same library as what was given."""
        from streamclust.notebook.frames import story_frame

        return story_frame(self.stories, library or self._library)

    def category_table(self, library: "Library | None" = None) -> Any:
        """The categories' counts as a frame. `history.category_table` also takes a period and a time zone."""
        return self.history.category_table(library=library or cast("Library", self._library))

    def plot(self, top: int = 8, ax: Any = None) -> Any:
        """The timeline of the best stories, on matplotlib axes."""
        return self.history.plot(top, ax)

    @property
    def _library(self) -> str:
        return "pandas" if self._frame is None else str(self._frame.implementation)

    def _repr_html_(self) -> str:
        from streamclust.notebook.view import stories_html

        return stories_html(self.stories, len(self.labels) - self.labels.count(-1))

    def __getstate__(self) -> None:
        """Pickle only the three lists, since the history cannot be pickled."""


def cluster(
    texts: Iterable[str | Message] | Any,
    *,
    top: int = 20,
    granularity: float = Settings().granularity,
    models: Iterable[str] = Settings().models,
    tone_model: str | None = None,
    categories: "Wanted | None" = None,
    fields: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    timezone: str | None = None,
) -> Clustering:
    """Group texts into stories, as `streamclust cluster` does. To add them as they come, use `History`.

    Args:
        texts: Oldest first. A `Message` can carry a time and an author, which make for better stories.
            A pandas or Polars frame may be in any order, and its columns are recognised as a file's are.
        top: How many stories to describe.
        granularity: Towards 0 only near-duplicates come together, towards 1 whole topics.
        models: Class models, by bundled name or file.
        tone_model: A file from `model train-tone`, in place of the bundled tone model.
        categories: Names with their example words or queries, the path of a file of them, or "auto".
        fields: For a frame, as `--field`: `{"text": "Said"}`. So are `date_order` and `timezone`.

    >>> found = cluster(["Ferry runs aground near Tallinn", "Tea prices soar", "Tallinn ferry is aground"])
    >>> found.labels
    [1, 2, 1]
    >>> found.stories[0].headline
    'Tallinn ferry is aground'
    """
    if isinstance(texts, str | Mapping):
        raise UserError(f"cluster takes a list of texts or a frame, not one {type(texts).__name__}")
    if not 0 <= granularity <= 1:
        raise UserError(f"granularity must be from 0 to 1, not {granularity}")
    frame, batches = as_frame(texts), None
    if frame is None:
        rows: list[Message | None] = [_message(text, at) for at, text in enumerate(texts)]
    elif hasattr(frame, "columns"):
        rows = read_frame(frame, fields or {}, date_order, timezone)
        batches = oldest_first(with_row_numbers([rows]), Remarks())
    else:
        rows = [None if text is None else _message(text, at) for at, text in enumerate(values_of(frame))]
        frame = frame.alias(frame.name or "text").to_frame()
    # Room for all the ids, so that no repeat is taken for new.
    capacity = max(Settings().capacity, len(rows) // 8)
    history = History(
        settings=Settings(
            granularity=granularity, capacity=capacity, models=tuple(models), tone_model=tone_model
        )
    )
    for batch in batches or [list(filter(None, rows))]:
        history.add(batch)
    if categories is not None:
        history.categorise(categories)
    taken = list(_taken(history, rows))
    labels, macros = (cast(list[int], [getattr(row, level) for row in taken]) for level in ("story", "macro"))
    found = Clustering(history.top(top), labels, macros)
    found.tones, found._guesses = [row.tone for row in taken], [row.guessed_tone for row in taken]
    found.categories = [row.category for row in taken]
    found.history, found._rows, found._frame = history, rows, frame
    return found


def _taken(history: History, rows: Iterable[Message | None]) -> Iterator[MessageRow]:
    """What became of each row."""
    taken, missing = list(history.rows()), MessageRow(Message(""), -1, -1)
    named = {version(row.message): row for row in taken if row.message.id is not None}
    unnamed = (row for row in taken if row.message.id in (None, ""))
    for message in rows:
        if message is None:
            yield missing
        elif message.id in (None, "") and not message.deleted:
            yield next(unnamed)
        else:  # a repeat was not taken, and gets the story of its first message
            yield named.get(version(message), missing)


def _message(text: str | Message, position: int) -> Message:
    if isinstance(text, str):
        return Message(text)
    if isinstance(text, Message):
        return text
    raise UserError(f"text {position} is {text!r:.40}; each must be a str or a Message")
