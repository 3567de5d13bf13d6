"""Where one subscription stands in a topic."""

from collections.abc import Mapping
from typing import NamedTuple

from streamclust.service.time_merge import Arrival


class MergedRun(NamedTuple):
    """One lane's read: the records of some partitions, merged by time.

    `spans` has the start and end offset of each partition. If `lost`, the topic no longer has the start, and
    reading goes on from the end, which may be lower.
    """

    spans: dict[int, tuple[int, int]]
    arrivals: list[Arrival]
    is_live: bool
    lost: bool = False


class Inbox(NamedTuple):
    """The arrivals that wait for a subscription's turn, and whether any came from a lane that is behind."""

    arrivals: list[Arrival]
    catching_up: bool


class Position:
    """A subscription's next offset in each partition, and its inbox since the last `take`."""

    def __init__(self, offsets: Mapping[int, int], catching_up: bool) -> None:
        self._offsets, self._inbox = dict(offsets), Inbox([], catching_up)

    @property
    def offsets(self) -> Mapping[int, int]:
        return self._offsets

    @property
    def inbox(self) -> Inbox:
        return self._inbox

    def offer(self, run: MergedRun, picked: list[Arrival]) -> None:
        """Take only what follows this position's own offsets, so no record is skipped or taken twice."""
        wanted, is_whole = {}, True
        for partition, (start, end) in run.spans.items():
            offset = self._offsets.get(partition, -1)
            if start <= offset < end or end < start <= offset:  # or the partition has become shorter
                wanted[partition], self._offsets[partition] = offset, end
            is_whole &= offset == start
        if not is_whole:
            picked = [
                one for one in picked if one.partition in wanted and one.offset >= wanted[one.partition]
            ]
        self._inbox.arrivals.extend(picked)
        if not (run.is_live or self._inbox.catching_up):
            self._inbox = Inbox(self._inbox.arrivals, catching_up=True)

    def take(self) -> Inbox:
        inbox, self._inbox = self._inbox, Inbox([], catching_up=False)
        return inbox

    def lag(self, ends: Mapping[int, int]) -> int:
        lag = 0  # a plain loop, since every step of the worker asks every subscription
        for partition, offset in self._offsets.items():
            if (end := ends.get(partition, 0)) > offset:
                lag += end - offset
        return lag
