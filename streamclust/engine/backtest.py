"""What would have fired: some messages go through a new engine, which is the one that a worker runs."""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.alert import Alert, AlertRules
from streamclust.domain.message import TONES, Message
from streamclust.engine.engine import Engine
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import NO_TONE, REMOVED, UNDATED
from streamclust.text.analyzer import Analyzer

_BATCH = 128  # posts. A replay can be paused only between batches

Batch = tuple[list[Message], NDArray[np.float64] | None]  # with the times of their arrival


def backtest(
    batches: Iterable[Batch], rules: AlertRules, analyzer: Analyzer, settings: Settings
) -> list[Alert]:
    engine = Engine(analyzer, settings, alerts=rules)
    for messages, arrived in batches:
        engine.add(messages, arrived)
    engine.release_held_alerts(np.inf)
    return engine.alerts


def replayed(facts: Facts) -> Iterator[Batch]:
    """The kept posts as they came, with analysts' corrections of tone, and without those of muted stories."""
    window, rows = facts.window, facts.window.rows.all
    muted = [story for story, note in facts.log.notes.items() if note.muted]
    kept = np.flatnonzero(~np.isin(rows["story"], [REMOVED, *muted]))
    for start in range(0, len(kept), _BATCH):
        places = kept[start : start + _BATCH]
        columns = zip(
            places.tolist(), rows[["time", "dating", "corrected_tone"]][places].tolist(), strict=True
        )
        yield [_as_it_came(window.messages[row], *own) for row, own in columns], rows["time"][places]


def _as_it_came(message: Message, time: float, dating: int, corrected_tone: int) -> Message:
    if dating == UNDATED:
        message = replace(message, ts=None)
    elif message.ts is None:
        message = replace(message, near=time)
    return message if corrected_tone == NO_TONE else replace(message, tone=TONES[corrected_tone])
