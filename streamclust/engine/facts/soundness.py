"""Checks on stored facts as they are opened. Compiled code checks no index, so damage could crash it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import zstandard

from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.tallies import KINDS, StoredTally
from streamclust.errors import UserError
from streamclust.growing import Structs
from streamclust.numbering import Numbering

MOST_COUNT = 2**60  # so that sums of counts cannot overflow
_FURTHEST = 1e16  # seconds; no record's timestamp reaches it


class Damaged(UserError):
    def __init__(self, cause: object) -> None:
        self.cause = " ".join(str(cause).split())[:200]
        super().__init__(f"the stored stories are damaged ({self.cause}); restore Redis from a backup")


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, OverflowError, zstandard.ZstdError) as error:
        raise Damaged(error) from error


def check_counts(*counts: float, most: int = MOST_COUNT) -> None:
    if not all(0 <= count <= most for count in counts):
        raise ValueError("a count is out of range")


def check_expired(count: int, tally: StoredTally) -> None:
    check_counts(count, *tally)
    if len(tally) not in (0, 2 * KINDS):
        raise ValueError("a count of tones is cut off")


def check_rows(rows: Structs, next_serial: int, next_id: int) -> None:
    serials, stories, originals = rows["serial"], rows["story"], rows["original"]
    if not (serials[:-1] < serials[1:]).all() or ((serials < 0) | (serials >= next_serial)).any():
        raise ValueError("the messages are out of order")
    if ((originals < 0) | (originals > np.arange(len(rows)))).any() or (
        originals[originals] != originals
    ).any():
        raise ValueError("a copy has no original")
    if ((stories >= next_id) | (stories < 0) & (stories != REMOVED)).any() or (
        np.abs(rows["time"]) > _FURTHEST
    ).any():
        raise ValueError("a message's story or time is out of range")


def check_merges(merges: Structs) -> None:
    """Refuse a circle of merges. A story that took in another can only be merged away after that."""
    onward = Numbering.of(merges["story"].copy()).find(merges["other"].copy())
    if ((onward >= 0) & (onward <= np.arange(len(merges)))).any():
        raise ValueError("stories are merged in a circle")
