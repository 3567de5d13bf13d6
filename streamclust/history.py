"""The engine on a finite stream, such as a file, where nothing may be forgotten."""

import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust import history_file
from streamclust.config import Settings
from streamclust.domain.category import Breakdown
from streamclust.domain.message import TONES, Message
from streamclust.domain.story import Story, Totals
from streamclust.engine import Engine, Stats, StoryView
from streamclust.engine.facts.soundness import Damaged, check_counts, damage_explained
from streamclust.engine.facts.story_log import Junk
from streamclust.engine.gathering import Gathering
from streamclust.engine.intake.retention import Rotation
from streamclust.engine.view.junk.scorer import VERDICTS
from streamclust.errors import UserError
from streamclust.export import MessageRow, message_rows
from streamclust.files.frames import as_frame, read_frame
from streamclust.files.ordering import oldest_first
from streamclust.files.remarks import Remarks
from streamclust.files.row_ids import with_lasting_ids
from streamclust.formats.times import DateOrder, read_zone
from streamclust.growing import Structs
from streamclust.text.analyzer import Analyzer

if TYPE_CHECKING:
    from streamclust.history_categories import CategorisedStream, Stream, Wanted
    from streamclust.notebook.frames import Library

End = str | date | float | None  # of a period: text as on the command line, a date or time, or Unix seconds

HEADED_STORIES = 1000  # whose headlines stand beside their messages
REMEMBERED_STORIES = 200  # from each part of a stream that is longer than `capacity`

_JUDGED = np.dtype(
    [("verdict", "i1"), ("size", "<i4")]
)  # an index of VERDICTS, drawn from this many messages


class _Block(msgspec.Struct, array_like=True):
    """Messages that are past capacity. A file in format 1 has no tones for them."""

    messages: list[Message]
    stories: list[int]
    macros: list[int]
    tones: bytes = b""

    def __post_init__(self) -> None:
        lengths = {len(self.messages), len(self.stories), len(self.macros), len(self.tones or self.macros)}
        if len(lengths) > 1 or max(self.tones, default=0) >= len(TONES):
            raise ValueError("its messages, stories and tones do not match")


class History:
    """Ranks over the whole stream. Messages past `capacity` move to a temporary file, so memory stays flat.

    >>> history = History()
    >>> history.add([Message("Ferry runs aground near Tallinn"), Message("Tallinn ferry has run aground")])
    2
    >>> history.top(1)[0].size
    2
    """

    def __init__(self, analyzer: Analyzer | None = None, settings: Settings | None = None) -> None:
        self._open(analyzer, settings or Settings(), {}, _temporary_file())

    def _open(
        self, analyzer: Analyzer | None, settings: Settings, stored: dict[str, bytes], spool: IO[bytes]
    ) -> None:
        self._settings, self._models = settings, None if analyzer else settings.models
        self._stored = stored  # the engine's state as of the last save, since it tells only of changes
        history = weakref.proxy(self)  # with no cycle, its memory is free as soon as it is dropped
        engine = Engine(
            analyzer or Analyzer.of(settings),
            settings,
            dict(stored),
            alerts=None,
            retention=Rotation(settings.capacity),
            before_expiry=lambda count: history._set_aside(count),
        )
        self._gathering = Gathering(engine)
        self._view: StoryView | None = None
        self._spool = spool
        weakref.finalize(self, spool.close)
        self._blocks: list[tuple[int, int]] = []
        self._past: dict[int, Story] = {}  # the best stories that lost messages, as they were then
        self._straddling: set[int] = set()  # live stories that have messages in the file
        self._merged: dict[int, int] = {}  # those of them that were later merged, and into what
        self._judged = np.zeros(0, _JUDGED)  # by story id, for those that have messages in the file
        self._verdicts: bytes | None = None  # by story id, for all
        self._categories: CategorisedStream | None = None

    @property
    def _engine(self) -> Engine:
        return self._gathering.engine

    @property
    def stats(self) -> Stats:
        return self._engine.stats()

    def add(
        self,
        messages: Sequence[Message] | Any,
        *,
        fields: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        timezone: str | None = None,
    ) -> int:
        """Take messages, oldest first, and return how many were new: no repeat, edit or deletion is.

        A frame is read and sorted as by `streamclust.cluster`, and the options are for that.
        """
        self._view = self._verdicts = None
        if type(messages) is list or (frame := as_frame(messages)) is None:
            return self._gathering.add(messages)
        if not hasattr(frame, "columns"):
            frame = frame.alias("text").to_frame()
        rows = read_frame(frame, {**self._settings.fields, **(fields or {})}, date_order, timezone)
        return sum(map(self._engine.add, oldest_first(with_lasting_ids([rows], is_file=False), Remarks())))

    def view(self) -> StoryView:
        """Of the messages within capacity, and good until more are added."""
        if self._view is None:
            self._view = self._engine.view()
            self._note_merges(self._view)
        return self._view

    def totals(self) -> Totals:
        """All the messages taken, with their tones and reach. Those past capacity count as kept."""
        return msgspec.structs.replace(self.view().selected().totals(), stories=None, expired=0)

    def top(self, n: int = 20) -> list[Story]:
        """The stories with the most voices."""
        view = self.view()
        stories = {story.id: story for story in view.top(n)}
        for past in self._past.values():
            if self._follow(past.id) == past.id:
                story = stories.get(past.id) or view.story(past.id) or past
                # A story's kept messages may be only its tail.
                stories[past.id] = msgspec.structs.replace(
                    story, score=_whole_score(story, past), hidden=None
                )
        shown = [story for story in stories.values() if not (self._blocks and self.hidden(story.id))]
        return sorted(shown, key=lambda story: -story.score)[:n]

    def hidden(self, story_id: int) -> Junk | None:
        """Why `top` leaves this story out, if it does."""
        if self._verdicts is None:
            view = self.view()
            self._verdicts = self._judge(view, view.story_ids)["verdict"].tobytes()
        return VERDICTS[self._verdicts[story_id]] if 0 <= story_id < len(self._verdicts) else None

    def assignments(self) -> Iterator[tuple[Message, int, int]]:
        """Each message taken, in order, with its story and macro-cluster as they stand now."""
        return (row[:3] for row in self._rows({}))  # type: ignore[misc]

    def rows(self, headlines: Mapping[int, str] = {}) -> Iterator[MessageRow]:
        """The same with each one's tone and category, and its story's headline if that is among these."""
        return self.with_categories(self._rows(headlines))

    def with_categories(self, rows: Iterator[MessageRow]) -> Iterator[MessageRow]:
        """`rows` are those of all the messages taken, in order."""
        if not self._categories:
            return rows
        names = self._categories.names(self._stream())
        return (row._replace(category=name) for row, name in zip(rows, names, strict=True))

    def categorise(self, categories: "Wanted") -> dict[str, str]:
        """Give each message a category from now on, and return their names with their examples.

        `categories` is such a mapping, the path of a file of them, or "auto" for a proposal.
        """
        from streamclust.history_categories import CategorisedStream

        self._categories = CategorisedStream(categories, self._stream())
        return {one.name: one.examples for one in self._categories.definitions}

    def breakdown(self, since: End = None, until: End = None, timezone: str | None = None) -> Breakdown:
        """Count the categories by tone and day. An end is a date, or a time before the newest message."""
        if not self._categories:
            raise UserError('there are no categories yet; give some to `categorise`, or "auto"')
        start, end = (None if one is None else str(one) for one in (since, until))
        return self._categories.breakdown(self._stream(), start, end, read_zone(timezone))

    def category_table(
        self,
        since: End = None,
        until: End = None,
        timezone: str | None = None,
        library: "Library" = "pandas",
    ) -> Any:
        """The same as a frame, with a row for each category and a column for each day."""
        from streamclust.notebook.frames import category_frame

        return category_frame(self.breakdown(since, until, timezone), library)

    def _stream(self) -> "Stream":
        from streamclust.history_categories import Stream

        return Stream(self.view(), self.stats.matched, (lambda: self._rows({})) if self._blocks else None)

    def _rows(self, headlines: Mapping[int, str]) -> Iterator[MessageRow]:
        view = self.view()
        for start, length in self._blocks:
            self._spool.seek(start)
            try:
                block = msgpack.decode(self._spool.read(length), type=_Block)
            except ValueError as error:  # only now, since `load` decodes none of them
                raise history_file.damaged("the file that was loaded", error) from None
            tones = map(TONES.__getitem__, block.tones) if block.tones else (m.tone for m in block.messages)
            for message, story, macro, tone in zip(
                block.messages, block.stories, block.macros, tones, strict=True
            ):
                story = self._follow(story)
                macro = view.macro(story) if story in self._straddling else self._follow(macro)
                yield MessageRow(message, story, macro, headlines.get(story), tone, not message.tone)
        yield from message_rows(view, np.arange(len(view)), headlines)

    def headlines(self, at_least: int = 0) -> dict[int, str]:
        """Those of the best stories, by id."""
        return {story.id: story.headline for story in self.top(max(at_least, HEADED_STORIES))}

    def story_table(self, top: int = 20, library: "Library" = "pandas") -> Any:
        """The best stories as a frame."""
        from streamclust.notebook.frames import story_frame

        return story_frame(self.top(top), library)

    def to_frame(self, library: "Library" = "pandas") -> Any:
        """Each message taken, with its story, as a frame."""
        from streamclust.notebook.frames import message_frame

        return message_frame(self.rows(self.headlines()), library)

    def plot(self, top: int = 8, ax: Any = None) -> Any:
        """Draw the timeline of the best stories on these matplotlib axes, or on new ones, and return them."""
        from streamclust.notebook.timeline import plot_timeline

        return plot_timeline(self.top(top), self.assignments(), ax)

    def _repr_html_(self) -> str:
        from streamclust.notebook.view import stories_html

        return stories_html(self.top(), self.stats.matched)

    def save(self, path: str | Path) -> None:
        """Write all that it needs to carry on to one file, which is replaced only once that is whole."""
        self._view = self._verdicts = None
        self._engine.close_up()
        changed = self._stored | self._engine.changes().fields
        self._stored = {field: value for field, value in changed.items() if value is not None}
        state = history_file.SavedState(
            granularity=float(self._settings.granularity),
            capacity=int(self._settings.capacity),
            models=self._models and tuple(map(str, self._models)),
            tone_model=self._settings.tone_model and str(self._settings.tone_model),
            fields=self._settings.fields,
            engine=self._stored,
            blocks=self._blocks,
            past=self._past,
            straddling=sorted(self._straddling),
            merged=self._merged,
            judged=self._judged.tobytes(),
        )
        history_file.write(Path(path), state, self._spool)

    @classmethod
    def load(cls, path: str | Path, analyzer: Analyzer | None = None) -> Self:
        """Carry on from a file of `save`. A history that was given an analyzer needs it again."""
        with ExitStack() as on_failure:
            spool = on_failure.enter_context(_temporary_file())
            state = history_file.read(Path(path), spool)
            if state.models is None and analyzer is None:
                raise UserError(f"{path} was made with an analyzer of your own; give that to load too")
            settings = Settings(
                granularity=state.granularity,
                capacity=state.capacity,
                models=state.models or (),
                tone_model=state.tone_model,
                fields=state.fields,
            )
            history = cls.__new__(cls)
            try:
                history._open(analyzer, settings, state.engine, spool)
                with damage_explained():
                    history._judged = np.frombuffer(state.judged, _JUDGED)
                    check_counts(*np.unique(history._judged["verdict"]), most=len(VERDICTS) - 1)
            except Damaged as error:
                raise history_file.damaged(path, error.cause) from None
            on_failure.pop_all()
        history._blocks, history._past, history._merged = state.blocks, state.past, state.merged
        history._straddling = set(state.straddling)
        return history

    def _set_aside(self, count: int) -> None:
        view = self._engine.view()
        self._note_merges(view)
        stories, macros = view.story_ids, view.macro_ids
        places = (stories[:count].tolist(), macros[:count].tolist())
        block = msgpack.encode(_Block(view.messages[:count], *places, view.tones[:count].tobytes()))
        self._blocks.append((self._spool.seek(0, 2), len(block)))
        self._spool.write(block)
        self._judged = self._judge(view, stories[:count])
        live = set(stories[count:].tolist())
        self._straddling = (self._straddling | set(np.unique(stories[:count]).tolist())) & live
        stories_now = {story.id: story for story in view.top(REMEMBERED_STORIES)}
        # One that is remembered may be about to lose its last messages, which must be in its numbers by then.
        lesser = (self._past.keys() - stories_now.keys()) & set(stories[:count].tolist()) - live
        for story in [*stories_now.values(), *filter(None, map(view.story, lesser))]:
            past = self._past.get(story.id, story)
            self._past[story.id] = msgspec.structs.replace(story, score=_whole_score(story, past))
        best = sorted(self._past.values(), key=lambda story: -story.score)[: 5 * REMEMBERED_STORIES]
        self._past = {story.id: story for story in best}

    def _judge(self, view: StoryView, stories: NDArray[np.int64]) -> Structs:
        """`_judged` with these stories. Each keeps the verdict from when most of it was in view."""
        ids = np.unique(stories)
        verdicts, sizes = view.judge(ids)
        judged = np.append(
            self._judged, np.zeros(max(ids.max(initial=0) + 1 - len(self._judged), 0), _JUDGED)
        )
        fuller = sizes >= judged["size"][ids]
        judged["verdict"][ids[fuller]], judged["size"][ids[fuller]] = verdicts[fuller], sizes[fuller]
        return judged

    def _note_merges(self, view: StoryView) -> None:
        for story, survivor in view.merges():
            if story in self._straddling or story in self._past:
                self._merged[story] = survivor
                self._straddling.add(survivor)

    def _follow(self, story: int) -> int:
        while story in self._merged:
            story = self._merged[story]
        return story


def _temporary_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(max_size=1)


def _whole_score(story: Story, past: Story) -> float:
    return max(story.score, round(past.score * story.size / past.size, 3))
