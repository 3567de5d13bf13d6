"""What routers send to the workers behind them."""

import zlib

import msgspec

from streamclust.domain.message import Message

IDLE = 30.0  # seconds between the parcels of a subscription that matches nothing


class Parcel(msgspec.Struct, array_like=True, tag=2):
    """A subscription's posts in one input partition, from offset `start` up to `end`.

    The tag is the version of this format.

    Attributes:
        query: A checksum of the query that the posts were matched with.
        start: None if these are its first in the partition. Above `end` if the partition became shorter.
        lag: Input records after `end`.
        posts: Each one's offset, its record's time, and its message, or None if it was rejected.
    """

    subscription: str
    created: float
    query: int
    topic_id: str
    partitions: int
    partition: int
    start: int | None
    end: int
    lag: int
    catching_up: bool
    posts: list[tuple[int, float, Message | None]]


def home(name: str, partitions: int) -> int:
    """The partition of the routed topic that carries a subscription."""
    return zlib.crc32(name.encode()) % partitions


def query_sum(query: str) -> int:
    return zlib.crc32(query.encode())
