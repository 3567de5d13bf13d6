"""Records that gave no message, kept with their reason and place."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

from streamclust.store import keys
from streamclust.store.connection import Client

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


class DeadLetter(NamedTuple):
    reason: str
    topic: str
    partition: int
    offset: int
    timestamp: int
    size: int
    value: bytes  # its first KEPT_BYTES


def keep(client: Client, letters: Sequence[DeadLetter], retention: float) -> list[DeadLetter]:
    """Add them to the capped stream, and return those that were not seen lately."""
    limits = (MAX_LETTERS, int(time.time() * 1000), int(retention * 1000))
    added = client.eval(_KEEP, 2, keys.DEAD_LETTERS, keys.DEAD_LETTER_PLACES, *limits, *chain(*letters))
    return list(compress(letters, added))


def reasons(client: Client) -> dict[str, int]:
    """How many of the letters kept have each reason."""
    return Counter(fields[b"reason"].decode() for _, fields in client.xrange(keys.DEAD_LETTERS))
