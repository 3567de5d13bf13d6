"""The list of erasures, which holds for every subscription and for ever. It has only hashes and times."""

import time
from bisect import bisect_right

from streamclust.engine.facts.marks import Erasure, Erasures
from streamclust.store import keys
from streamclust.store.connection import Client

NONE = "0-0"


def record(client: Client, mark: int) -> str:
    """Add an erasure to the list, and return the id of its entry."""
    return client.xadd(keys.ERASURES, {"mark": mark, "at": time.time()}).decode()


def order(id: str) -> tuple[int, ...]:
    return tuple(map(int, id.split("-")))


class ErasureList:
    """A copy of the list. `last` is the id of its newest entry."""

    def __init__(self) -> None:
        self.all, self.last = Erasures(), NONE
        self._entries: list[tuple[tuple[int, ...], Erasure]] = []

    def refresh(self, client: Client) -> None:
        if entries := client.xrange(keys.ERASURES, f"({self.last}"):
            new = [(order(id.decode()), Erasure(int(one[b"mark"]), float(one[b"at"]))) for id, one in entries]
            self.all.add(erasure for _, erasure in new)
            self._entries += new
            self.last = entries[-1][0].decode()

    def after(self, id: str) -> Erasures:
        start = bisect_right(self._entries, order(id), key=lambda entry: entry[0])
        return Erasures(erasure for _, erasure in self._entries[start:])
