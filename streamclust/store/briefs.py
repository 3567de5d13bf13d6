"""The schedules of briefs, and each subscription's bookmark for `last`."""

from collections.abc import Sequence

import msgspec
from redis.lock import Lock

from streamclust.domain.schedule import Bookmark, Delivery, Schedule, Scheduled
from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client

MOST_SCHEDULES = 200

# KEYS: a hash. ARGV: a field, the value expected there, its new value, and maybe a field that must exist.
# It is safe to send twice.
_SWAP = """#!lua
local found = redis.call('HGET', KEYS[1], ARGV[1]) or ''
if found ~= ARGV[2] and found ~= ARGV[3] then return 0 end
if ARGV[4] and redis.call('HEXISTS', KEYS[1], ARGV[4]) == 0 then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
"""

_encode, _decode = msgspec.json.encode, msgspec.json.Decoder(Scheduled).decode


class UnknownSchedule(UserError):
    def __init__(self, id: str) -> None:
        super().__init__(f"there is no schedule {id[:64]!r}; `streamclust schedule list` lists them")


def bookmark(client: Client, name: str) -> Bookmark | None:
    stored = client.hget(keys.of(name).state, "brief")
    return stored and msgspec.json.decode(stored, type=Bookmark)


def move_bookmark(client: Client, name: str, old: Bookmark | None, new: Bookmark) -> bool:
    """False if somebody else has moved it meanwhile, or the subscription is gone."""
    expected = _encode(old) if old else b""
    return bool(client.eval(_SWAP, 1, keys.of(name).state, "brief", expected, _encode(new), "format"))


def listed(client: Client) -> list[Scheduled]:
    found = map(_decode, client.hvals(keys.BRIEF_SCHEDULES))
    return sorted(found, key=lambda one: (one.schedule.names, one.schedule.at, one.schedule.id))


def find(client: Client, id: str) -> Scheduled | None:
    stored = client.hget(keys.BRIEF_SCHEDULES, id)
    return stored and _decode(stored)


def add(client: Client, schedule: Schedule, destinations: Sequence[str], start: Bookmark) -> Scheduled:
    """An equal schedule gets these destinations in place of its own. Those that stay keep their bookmarks."""
    while True:
        stored = client.hget(keys.BRIEF_SCHEDULES, schedule.id)
        if not stored and client.hlen(keys.BRIEF_SCHEDULES) >= MOST_SCHEDULES:
            raise UserError(
                f"there are {MOST_SCHEDULES} schedules, which is the limit; remove one",
                code="schedule_limit",
                most=MOST_SCHEDULES,
            )
        old = _decode(stored).deliveries if stored else {}
        new = Scheduled(schedule, {name: old.get(name, Delivery(start)) for name in destinations})
        if _replace(client, stored or b"", new):
            return new


def remove(client: Client, id: str) -> None:
    if not client.hdel(keys.BRIEF_SCHEDULES, id):
        raise UnknownSchedule(id)


def record(client: Client, id: str, destination: str, delivery: Delivery) -> None:
    """Store how a try went, unless its destination has been removed or has since got a later brief."""
    while stored := client.hget(keys.BRIEF_SCHEDULES, id):
        one = _decode(stored)
        if not (old := one.deliveries.get(destination)) or old.bookmark.until > delivery.bookmark.until:
            return
        if _replace(client, stored, Scheduled(one.schedule, one.deliveries | {destination: delivery})):
            return


def sender_lock(client: Client, seconds: float) -> Lock:
    """Only its holder sends briefs. It lapses after `seconds` unless it is renewed."""
    return Lock(client, keys.BRIEF_SENDER, timeout=seconds, blocking=False)


def _replace(client: Client, stored: bytes, new: Scheduled) -> bool:
    return bool(client.eval(_SWAP, 1, keys.BRIEF_SCHEDULES, new.schedule.id, stored, _encode(new)))
