"""How the stream is kept. Records are compressed together in chunks, and the stream has an entry for each.

The chunks themselves are in a hash, since an entry cannot be changed and an erasure must change a chunk.
An entry's id is the offset at which its chunk ends, so reading on from an offset is a plain XREAD.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import zstandard

from streamclust.store import keys
from streamclust.store.connection import Client

_KEYS = (keys.STREAM, keys.STREAM_CHUNKS, keys.STREAM_STATE)
_OVERHEAD = 150  # bytes that Redis needs for a chunk beside its own
_AT_ONCE = 1000  # entries

# KEYS: `_KEYS`, the erasures. ARGV: the chunk, its records, their bytes, the last erasure heeded.
_APPEND = f"""#!lua
local erasure = redis.call('XREVRANGE', KEYS[4], '+', '-', 'COUNT', 1)[1]
if erasure and erasure[1] ~= ARGV[4] then return 'outdated' end
local state = redis.call('HMGET', KEYS[3], 'end', 'at', 'bytes', 'limit')
if tonumber(state[3]) >= tonumber(state[4]) then return 'full' end
local now = redis.call('TIME')
local at = string.format('%d', math.max(now[1] * 1000 + math.floor(now[2] / 1000), state[2]))
local last = string.format('%d', state[1] + ARGV[2])
redis.call('XADD', KEYS[1], last .. '-0', 'start', state[1], 'at', at, 'size', ARGV[3])
redis.call('HSET', KEYS[2], last, ARGV[1])
redis.call('HSET', KEYS[3], 'end', last, 'at', at, 'bytes', state[3] + #ARGV[1] + {_OVERHEAD})
return 'done'
"""

# KEYS: `_KEYS`. ARGV: the chunk's end, what it is thought to be, what it becomes.
_REPLACE = """#!lua
if redis.call('HGET', KEYS[2], ARGV[1]) ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
redis.call('HINCRBY', KEYS[3], 'bytes', #ARGV[3] - #ARGV[2])
return 1
"""

# KEYS: `_KEYS`. ARGV: the bytes to stay within, the time before which a chunk is old, the first offset
# that is still needed. Returns how many it dropped.
_TRIM = f"""#!lua
local bytes, first, dropped = tonumber(redis.call('HGET', KEYS[3], 'bytes')), nil, 0
for _, entry in ipairs(redis.call('XRANGE', KEYS[1], '-', ARGV[3], 'COUNT', {_AT_ONCE})) do
  if bytes <= tonumber(ARGV[1]) and tonumber(entry[2][4]) >= tonumber(ARGV[2]) then break end
  first, dropped = string.match(entry[1], '%d+'), dropped + 1
  bytes = bytes - redis.call('HSTRLEN', KEYS[2], first) - {_OVERHEAD}
  redis.call('HDEL', KEYS[2], first)
end
if first then
  redis.call('XTRIM', KEYS[1], 'MINID', first .. '-1')
  redis.call('HSET', KEYS[3], 'first', first, 'bytes', bytes)
end
return dropped
"""


class StreamState(NamedTuple):
    """The stream has the offsets from `first` up to `end`. It takes `bytes`, and may take `limit`."""

    first: int
    end: int
    bytes: int
    limit: int


class ChunkEntry(NamedTuple):
    """A chunk's offsets, when it was written in Unix milliseconds, and its bytes when unpacked."""

    start: int
    end: int
    at: int
    size: int


def pack(records: Sequence[bytes]) -> bytes:
    """A record is a line of JSON. One that was erased is empty, so that the others keep their offsets."""
    return zstandard.compress(b"\n".join(records), 1)


def unpack(chunk: bytes) -> list[bytes]:
    return zstandard.decompress(chunk).split(b"\n")


def create(client: Client, limit: int) -> None:
    """Make the stream if there is none, and set the bytes that it may take."""
    with client.pipeline() as step:
        for field in ("first", "end", "at", "bytes"):
            step.hsetnx(keys.STREAM_STATE, field, 0)
        step.hset(keys.STREAM_STATE, "limit", limit).execute()


def exists(client: Client) -> bool:
    return bool(client.exists(keys.STREAM_STATE))


def state(client: Client) -> StreamState:
    return StreamState(*map(int, client.hmget(keys.STREAM_STATE, StreamState._fields)))


def append(
    client: Client, records: Sequence[bytes], erased_until: str
) -> Literal["done", "full", "outdated"]:
    """Append the records as one chunk.

    It is refused as outdated after an erasure newer than `erased_until`.
    """
    values = (pack(records), len(records), sum(map(len, records)), erased_until)
    return client.eval(_APPEND, 4, *_KEYS, keys.ERASURES, *values).decode()


def entries(client: Client, start: int, count: int = _AT_ONCE, wait: float = 0) -> list[ChunkEntry]:
    """From the chunk that has this offset on."""
    if not (found := client.xrange(keys.STREAM, start + 1, count=count)) and wait:
        client.xread({keys.STREAM: start}, 1, block=max(int(wait * 1000), 1))
        return entries(client, start, count)
    return _entries(found)


def latest_entries(client: Client, count: int) -> list[ChunkEntry]:
    """Newest first."""
    return _entries(client.xrevrange(keys.STREAM, count=count))


def _entries(found: list[tuple[bytes, dict[bytes, bytes]]]) -> list[ChunkEntry]:
    return [
        ChunkEntry(int(one[b"start"]), int(id.partition(b"-")[0]), int(one[b"at"]), int(one[b"size"]))
        for id, one in found
    ]


def all_entries(client: Client) -> Iterator[ChunkEntry]:
    """Every chunk's entry, including those that are written while this is read."""
    start = 0
    while found := entries(client, start):
        yield from found
        start = found[-1].end


def fetch(client: Client, wanted: Sequence[ChunkEntry]) -> list[bytes]:
    """A chunk that has been trimmed since is empty."""
    return [chunk or b"" for chunk in client.hmget(keys.STREAM_CHUNKS, [entry.end for entry in wanted])]


def change(client: Client, entry: ChunkEntry, decide: Callable[[list[bytes]], Mapping[int, bytes]]) -> int:
    """Replace some of a chunk's records, and say how many. `decide` gives them by offset."""
    while chunk := fetch(client, [entry])[0]:  # again if somebody else has changed it first
        changes = decide(records := unpack(chunk))
        new = [old and changes.get(offset, old) for offset, old in enumerate(records, entry.start)]
        if not changes or client.eval(_REPLACE, 3, *_KEYS, entry.end, chunk, pack(new)):
            return len(changes)
    return 0


def trim(client: Client, most_bytes: int, old: int, needed: int) -> None:
    """Drop the oldest chunks while the stream is too large or they are too old, but keep offset `needed`."""
    while client.eval(_TRIM, 3, *_KEYS, most_bytes, old, needed) == _AT_ONCE:
        pass
