"""Cells: the counts of one day's expired messages, by story, time and tone."""

import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.tallies import KINDS
from streamclust.growing import Structs

# `count` messages with one tone: of a story in one hour, or of `ALL` in five minutes. `time` is their mean.
CELL = np.dtype([("story", "<i8"), ("time", "<u4"), ("count", "<i4"), ("tone", "i1"), ("reach", "<i8")])
ALL = 0
# A piece is like a cell, but no message is in two pieces. So here `ALL` stands only for the messages of no
# story in history.
PIECE = np.dtype([("story", "i8"), ("reach", "f8"), ("time", "u4"), ("count", "i4"), ("tone", "i1")])

_STEP = 300
_STEPS, _GROUPS = DAY // _STEP, 24 * KINDS


def summed(cells: Structs) -> Structs:
    """One cell for each story, step of time and tone."""
    steps = cells["time"] % DAY // np.where(cells["story"] == ALL, _STEP, HOUR)
    keys = (cells["story"] * _STEPS + steps) * KINDS + cells["tone"]
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    sums, counts = cells[firsts], cells["count"].astype(np.float64)
    sums["count"], sums["reach"] = np.bincount(places, counts), np.bincount(places, cells["reach"])
    sums["time"] = np.bincount(places, cells["time"] * counts) / sums["count"]
    return sums


def pieces_of(cells: Structs) -> Structs:
    """Spread each story's hourly counts over the five-minute cells of `ALL`, near its mean time.

    In any range, the stories then add up to no more than the total, and a list agrees with a chart.
    """
    cells = cells[np.lexsort((cells["time"], _groups(cells)))]
    whole, parts = cells[cells["story"] == ALL], cells[cells["story"] != ALL]
    # Think of the messages as one line, ordered by hour, tone and time. Each cell covers a stretch of it, and
    # the line is cut into pieces at every stretch's ends.
    whole_ends = whole["count"].cumsum()
    starts, ends = _stretches(whole, parts) if len(whole) else (whole_ends, whole_ends)
    cuts = np.unique(np.concatenate([[0], whole_ends, starts, ends]))
    within, owners = whole[whole_ends.searchsorted(cuts[:-1], "right")], ends.searchsorted(cuts[:-1], "right")
    is_owned = starts.searchsorted(cuts[:-1], "right") > owners
    owned = parts[owners[is_owned]]

    pieces = np.zeros(len(within), PIECE)
    pieces["time"], pieces["tone"], pieces["count"] = within["time"], within["tone"], np.diff(cuts)
    pieces["story"][is_owned] = owned["story"]
    spare_reach, spare = (_sums(whole, name) - _sums(parts, name) for name in ("reach", "count"))
    mean_reach = (spare_reach.clip(0) / spare.clip(1))[_groups(within)]
    mean_reach[is_owned] = owned["reach"] / owned["count"]
    pieces["reach"] = mean_reach * pieces["count"]
    return pieces


def _stretches(whole: Structs, parts: Structs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each of the parts starts and ends. Those that their group has no room for are cut short."""
    groups, counts, room, taken = _groups(parts), parts["count"], _sums(whole, "count"), _sums(parts, "count")
    limits = room.cumsum()[groups]
    packed = limits - room[groups] + counts.cumsum() - counts - (taken.cumsum() - taken)[groups]
    nearest = _places(whole).searchsorted(_places(parts)).clip(max=len(whole) - 1)
    ends, sizes = whole["count"].cumsum()[nearest], whole["count"][nearest]
    wanted = ends - np.maximum(sizes, (sizes + counts) // 2)
    # A part that moves on pushes the later ones of its group before it.
    shifts, apart = (wanted - packed).clip(0, (room - taken).clip(0)[groups]), groups << 32
    starts = packed + np.maximum.accumulate(shifts + apart) - apart
    return np.minimum(starts, limits), np.minimum(starts + counts, limits)


def _groups(cells: Structs) -> NDArray[np.int64]:
    """A number for each hour and tone."""
    return (cells["time"] % DAY // HOUR).astype(np.int64) * KINDS + cells["tone"]


def _places(cells: Structs) -> NDArray[np.int64]:
    return _groups(cells) * _STEPS + cells["time"] % DAY // _STEP


def _sums(cells: Structs, column: str) -> NDArray[np.int64]:
    return np.bincount(_groups(cells), cells[column], _GROUPS).astype(np.int64)
