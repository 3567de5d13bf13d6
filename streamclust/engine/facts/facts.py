"""All that is known of a subscription. The engine changes it, Redis holds it, and views are drawn from it."""

import copy
from dataclasses import dataclass, field

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.domain.category import Categories
from streamclust.domain.story import Skipped
from streamclust.engine.facts.archive import Archive
from streamclust.engine.facts.cells import ALL
from streamclust.engine.facts.story_log import StoryLog
from streamclust.engine.facts.tallies import StoredTally, added, tally
from streamclust.engine.facts.window import Window
from streamclust.growing import Structs
from streamclust.text.analyzer import Analyzer

FORMAT = 3


class Progress(msgspec.Struct):
    """A subscription's counters and positions. The counts run from its start."""

    format: int = FORMAT
    query: str | None = None  # the query that all the kept messages match
    rows: int = 0  # the number of rows last stored, to detect a missing page
    next_serial: int = 0
    next_id: int = 1
    weighed: int = 0  # terms are weighed by this many of the window's rows
    followed_up: int = 0  # upkeep has seen this many
    expired: int = 0  # messages that are counted, but no longer kept
    expired_tally: StoredTally = ()  # their tones and reach
    removed: int = 0  # those that were once counted, and are no longer: erased, deleted or not matching
    edited: int = 0
    skipped: Skipped = msgspec.field(default_factory=Skipped)
    merges: int = 0
    splits: int = 0
    expired_until: float | None = None  # the latest time of a message that expired
    too_old_until: float | None = None  # the latest time of a message that was too old to take
    earlier_query_until: float | None = None  # counts up to here were made under another query
    reread_from: float = -1.0  # under a new query, only later messages are taken again
    is_recounting: bool = False  # the earlier ones are being counted again
    bare_ids_until: float | None = None  # messages up to this time may be known by id alone


@dataclass
class Facts:
    """All that is known of a subscription.

    `macros` pairs stories with the leaders of their macro-clusters, as last published. It is None before
    that.
    """

    window: Window
    log: StoryLog = field(default_factory=StoryLog)
    archive: Archive = field(default_factory=Archive)
    progress: Progress = field(default_factory=Progress)
    macros: NDArray[np.int64] | None = None
    # The analysts' categories. Only readers fill this in, and commits do not store it.
    categories: Categories = ()

    @property
    def size(self) -> int:
        """Bytes of memory, roughly, with those that a view of them takes."""
        archived = sum(day.size for day in self.archive.days.values())
        return self.window.size + 64 * len(self.window) + 1000 * len(self.log.notes) + archived

    def history_start(self, history: float) -> float:
        """The oldest time that history keeps.

        It counts back from the median time, so wrong times cannot move it.
        """
        times = self.window.rows.all["time"]
        return float(np.median(times[times > 0])) - history if history and (times > 0).any() else np.inf

    def count_expired(self, rows: Structs, tones: NDArray[np.int8], history: float) -> None:
        times, counted = rows["time"], tally(0, 1, tones, rows["reach"]).ravel().tolist()
        self.progress.expired += len(rows)
        self.progress.expired_tally = added(self.progress.expired_tally, counted)
        if (times > 0).any():
            self.progress.expired_until = max(self.progress.expired_until or 0.0, float(np.nanmax(times)))
            is_recent = times >= self.history_start(history)
            self.archive.count(rows[is_recent], tones[is_recent], ALL)

    def copy(self, analyzer: Analyzer) -> "Facts":
        """A copy of a `FactsReader`'s facts.

        It shares notes and days, which a reader replaces but never changes.
        """
        log, archive = copy.copy(self.log), copy.copy(self.archive)
        log.notes, log.undos, archive.days = dict(log.notes), dict(log.undos), dict(archive.days)
        return Facts(self.window.copy(analyzer), log, archive, self.progress, self.macros, self.categories)
