"""Records that gave no message, kept with their reason and place."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from streamclust.store import keys
from streamclust.store.connection import Client

if TYPE_CHECKING:
    from streamclust.engine.facts.marks import Erasures

MAX_LETTERS = 1000
KEPT_BYTES = 1024

# KEYS: the stream, the sorted set of places. ARGV: the cap, the time and the retention in milliseconds, then
# the seven values of each `DeadLetter`. Returns 1 for each one that is new: a backfill or a restart reads the
# same records again.
_KEEP = """#!lua
local added, oldest = {}, string.format('%d', math.max(ARGV[2] - ARGV[3], 0))
for at = 4, #ARGV, 7 do
  local reason, topic, partition, offset, timestamp, size, value = unpack(ARGV, at, at + 6)
  local place = table.concat({topic, partition, offset, timestamp}, ' ')
  added[#added + 1] = redis.call('ZADD', KEYS[2], 'NX', ARGV[2], place)
  if added[#added] == 1 then
    redis.call('XADD', KEYS[1], 'MAXLEN', ARGV[1], '*', 'reason', reason, 'topic', topic,
      'partition', partition, 'offset', offset, 'timestamp', timestamp, 'size', size, 'value', value)
  end
end
redis.call('XTRIM', KEYS[1], 'MINID', oldest)
redis.call('ZREMRANGEBYRANK', KEYS[2], 0, -10 * ARGV[1] - 1)
for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, ARGV[3]) end
return added
"""

# KEYS: the stream. ARGV: ids. An entry cannot be changed, and XDEL would leave its bytes in memory.
_BLANK = """#!lua
local entries, lifetime, blank = redis.call('XRANGE', KEYS[1], '-', '+'), redis.call('PTTL', KEYS[1]), {}
for _, id in ipairs(ARGV) do blank[id] = true end
redis.call('DEL', KEYS[1])
for _, entry in ipairs(entries) do
  if blank[entry[1]] then entry[2][#entry[2]] = '' end
  redis.call('XADD', KEYS[1], entry[1], unpack(entry[2]))
end
if lifetime > 0 then redis.call('PEXPIRE', KEYS[1], lifetime) end
"""


class DeadLetter(NamedTuple):
    reason: str
    topic: str
    partition: int
    offset: int
    timestamp: int
    size: int
    value: bytes  # its first KEPT_BYTES


class RejectedRecord(msgspec.Struct):
    """A dead letter for people to read. `at` is when it was rejected, and `value` its start, if kept."""

    reason: str
    at: float
    topic: str
    partition: int
    offset: int
    size: int
    value: str


class RejectedPage(msgspec.Struct):
    """`reasons` counts all the letters that are kept, and `total` those of the reason that was asked for."""

    reasons: dict[str, int]
    total: int
    records: list[RejectedRecord]


def keep(client: Client, letters: Sequence[DeadLetter], retention: float) -> list[bool]:
    """Add them to the capped stream. Return for each whether it is new, and not a record read again."""
    limits = (MAX_LETTERS, int(time.time() * 1000), int(retention * 1000))
    added = client.eval(_KEEP, 2, keys.DEAD_LETTERS, keys.DEAD_LETTER_PLACES, *limits, *chain(*letters))
    return list(map(bool, added))


def blank(client: Client, erased: "Erasures") -> int:
    """Empty each value that may hold an erased post, and return how many.

    One that was cut short always may.
    """
    ids = [
        id
        for id, letter in client.xrange(keys.DEAD_LETTERS)
        if (value := letter[b"value"]) and (int(letter[b"size"]) > len(value) or erased.may_be_in(value))
    ]
    if ids:
        client.eval(_BLANK, 1, keys.DEAD_LETTERS, *ids)
    return len(ids)


def latest(client: Client, reason: str | None = None, limit: int = 0) -> RejectedPage:
    """Newest first."""
    records = [_readable(*letter) for letter in client.xrevrange(keys.DEAD_LETTERS)]
    chosen = [record for record in records if reason in (None, record.reason)]
    return RejectedPage(Counter(record.reason for record in records), len(chosen), chosen[:limit])


def reasons(client: Client) -> dict[str, int]:
    """How many of the letters kept have each reason."""
    return latest(client).reasons


def _readable(id: bytes, letter: dict[bytes, bytes]) -> RejectedRecord:
    reason, topic, value = (
        letter[field].decode(errors="replace") for field in (b"reason", b"topic", b"value")
    )
    partition, offset, size = (int(letter[field]) for field in (b"partition", b"offset", b"size"))
    at = int(id.partition(b"-")[0]) / 1000
    # A direct message is rejected to keep it private, so its value is not shown.
    return RejectedRecord(reason, at, topic, partition, offset, size, "" if reason == "private" else value)
