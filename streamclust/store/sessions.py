"""The browsers that are signed in. Redis has only hashes of their cookies, and every server sees the same."""

import time
from collections.abc import Sequence

from streamclust.config import DAY
from streamclust.store import keys
from streamclust.store.connection import Client

SESSION_SECONDS = 30 * DAY
MAX_SESSIONS = 10_000  # beyond this many, the oldest are signed out

# KEYS: sessions. ARGV: the hash, when it ends, the time now, the limit. It runs when memory is full too,
# since somebody may have to sign in to make room.
_START = """#!lua flags=allow-oom
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[3])
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -tonumber(ARGV[4]) - 1)
"""


def start(client: Client, digest: str) -> None:
    now = time.time()
    client.eval(_START, 1, keys.SESSIONS, digest, now + SESSION_SECONDS, now, MAX_SESSIONS)


def is_any_open(client: Client, digests: Sequence[str]) -> bool:
    return any((end or 0) > time.time() for end in client.zmscore(keys.SESSIONS, digests))


def end(client: Client, digests: Sequence[str]) -> None:
    client.zrem(keys.SESSIONS, *digests)
