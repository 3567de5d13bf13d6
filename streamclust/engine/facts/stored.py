"""An engine's state as the fields of two hashes. docs/clustering.md describes the format.

Only facts are stored: the messages, each one's story, and notes. Vectors and the index are derived
from them on opening, so stored state outlives a change of class model or of the engine itself.
"""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust.engine.clustering.upkeep import CHANGE
from streamclust.engine.facts.story_log import Note, StoryLog
from streamclust.engine.facts.window import Window
from streamclust.engine.intake.admission import ARRIVAL, Clock, Intake
from streamclust.errors import UserError
from streamclust.growing import Structs
from streamclust.message import Message
from streamclust.story import Event

FORMAT = 1
PAGE = 512  # rows in a field, at the most


class Progress(msgspec.Struct):
    """Messages are numbered from 0 as they are taken; these serial numbers never start again."""

    format: int = FORMAT
    clock: Clock = msgspec.field(default_factory=Clock)
    first: int = 0  # the oldest message kept
    weighed: int = 0  # terms are weighed by the messages before this one
    followed_up: int = 0  # upkeep has seen the messages before this one
    next_id: int = 1
    duplicates: int = 0
    merges: int = 0
    splits: int = 0


class Changes(NamedTuple):
    """Fields to write, or to delete where the value is None. A field of `messages` is never rewritten."""

    messages: dict[str, bytes | None]
    stories: dict[str, bytes | None]
    events: list[Event]


class _Log:
    """A sequence that grows at one end and is cut at the other, stored in blocks named by their rows."""

    def __init__(self, name: str, fields: Mapping[str, bytes]) -> None:
        self._name = name
        spans = (key.partition(":")[2].partition("-") for key in fields if key.startswith(f"{name}:"))
        self._blocks = deque(sorted((int(start), int(stop)) for start, _, stop in spans))
        self.first = self._blocks[0][0] if self._blocks else 0

    def read(self, fields: Mapping[str, bytes], decode: Callable[[bytes], Any]) -> list[Any]:
        for (_, stop), (start, _) in pairwise(self._blocks):
            if stop != start:
                raise KeyError(self._field(stop, start))
        return [decode(fields[self._field(*block)]) for block in self._blocks]

    def read_array(self, fields: Mapping[str, bytes], dtype: np.dtype) -> Structs:
        return np.frombuffer(b"".join(self.read(fields, lambda block: np.frombuffer(block, dtype))), dtype)

    def write(self, first: int, stop: int, encode: Callable[[slice], bytes]) -> dict[str, bytes | None]:
        """Store the rows from `first` to `stop`; `encode` takes positions counted from `first`."""
        blocks, fields = self._blocks, dict[str, bytes | None]()
        while blocks and blocks[0][1] <= first:
            fields[self._field(*blocks.popleft())] = None
        written = blocks[-1][1] if blocks else first
        # A slow stream writes a row at a time. Once such blocks complete a page, one takes their place.
        while blocks and blocks[-1][0] >= written // PAGE * PAGE and stop // PAGE > written // PAGE:
            fields[self._field(*blocks.pop())] = None
        start = blocks[-1][1] if blocks else first
        while start < stop:
            end = min((start // PAGE + 1) * PAGE, stop)
            fields[self._field(start, end)] = encode(slice(start - first, end - first))
            blocks.append((start, end))
            start = end
        return fields

    def _field(self, start: int, stop: int) -> str:
        return f"{self._name}:{start}-{stop}"


class Stored(NamedTuple):
    progress: Progress
    messages: list[Message]
    clocks: NDArray[np.float64]
    story_ids: NDArray[np.int64]
    first_arrival: int
    arrivals: Structs
    ledger: StoryLog


class Archive:
    """Knows what the two hashes hold, and so what has to be written next."""

    def __init__(self, messages: Mapping[str, bytes]) -> None:
        self._messages, self._arrivals, self._changes = (
            _Log(name, messages) for name in ("messages", "arrivals", "changes")
        )
        self._first, self._story_ids = 0, np.zeros(0, np.int64)

    def read(self, messages: Mapping[str, bytes], stories: Mapping[str, bytes]) -> Stored:
        progress = _read_progress(stories) if messages or stories else Progress()
        blocks = self._messages.read(messages, msgpack.Decoder(list[tuple[float, Message]]).decode)
        rows = [row for block in blocks for row in block][progress.first - self._messages.first :]
        pages = b"".join(stories[f"stories:{page}"] for page in _pages(progress.first, len(rows)))
        self._first, self._story_ids = progress.first, np.frombuffer(pages, "<i8")
        if len(self._story_ids) != len(rows) or self._messages.first > progress.first:
            raise ValueError("its messages and their stories differ in number")
        ledger, decode = StoryLog(), msgpack.Decoder(Note).decode
        ledger.notes = {
            int(key[5:]): decode(note) for key, note in stories.items() if key.startswith("note:")
        }
        ledger.changes.extend(self._changes.read_array(messages, CHANGE))
        ledger.first_change = progress.merges + progress.splits - len(ledger.changes)
        ledger.forget_changes(progress.first)
        kept, clocks = [message for _, message in rows], np.array([clock for clock, _ in rows])
        arrivals = self._arrivals.read_array(messages, ARRIVAL)
        first_arrival = progress.first + len(rows) - len(arrivals)
        return Stored(progress, kept, clocks, self._story_ids, first_arrival, arrivals, ledger)

    def write(
        self,
        progress: Progress,
        window: Window,
        story_ids: NDArray[np.int64],
        intake: Intake,
        ledger: StoryLog,
    ) -> Changes:
        def block(rows: slice) -> bytes:
            clocks = window.rows.all["clock"][rows].tolist()
            return msgpack.encode(list(zip(clocks, window.messages[rows], strict=True)))

        messages = self._messages.write(progress.first, progress.first + len(window), block)
        for log, first, array in (
            (self._arrivals, intake.first, intake.arrivals.all),
            (self._changes, ledger.first_change, ledger.changes.all),
        ):
            messages |= log.write(first, first + len(array), lambda rows, array=array: array[rows].tobytes())  # type: ignore[misc]
        stories = self._write_story_ids(progress.first, story_ids)
        stories["progress"] = msgspec.json.encode(progress)
        for story in ledger.touched:
            stories[f"note:{story}"] = msgpack.encode(ledger.notes[story]) if story in ledger.notes else None
        changes = Changes(messages, stories, ledger.events)
        ledger.touched, ledger.events = set(), []
        return changes

    def _write_story_ids(self, first: int, story_ids: NDArray[np.int64]) -> dict[str, bytes | None]:
        saved = self._story_ids[first - self._first :]
        moved = np.flatnonzero(saved != story_ids[: len(saved)])
        pages = {
            *np.unique((first + moved) // PAGE).tolist(),
            *_pages(first + len(saved), len(story_ids) - len(saved)),
        }
        fields: dict[str, bytes | None] = {}
        if first != self._first:
            fields = {
                f"stories:{page}": None
                for page in _pages(self._first, len(self._story_ids))
                if page <= first // PAGE
            }
            pages.add(first // PAGE)
        for page in pages:
            rows = slice(max(page * PAGE - first, 0), (page + 1) * PAGE - first)
            fields[f"stories:{page}"] = story_ids[rows].astype("<i8").tobytes() or None
        self._first, self._story_ids = first, story_ids
        return fields


def _pages(first: int, count: int) -> range:
    return range(first // PAGE, (first + count - 1) // PAGE + 1) if count else range(0)


def _read_progress(stories: Mapping[str, bytes]) -> Progress:
    if (found := msgspec.json.decode(stories["progress"])["format"]) != FORMAT:
        raise UserError(f"the stored stories have format {found}, and this release reads {FORMAT}; upgrade")
    return msgspec.json.decode(stories["progress"], type=Progress)
