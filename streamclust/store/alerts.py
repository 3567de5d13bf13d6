"""The outbox of one destination, which all workers share: alerts wait there until one of them delivers."""

from collections.abc import Iterable

import msgspec

from streamclust.engine.facts.marks import ERASED
from streamclust.store import keys
from streamclust.store.connection import Client

LIFETIME = 86400  # seconds for which an alert is tried, and for which an unused outbox is kept
MOST_WAITING = 10_000
_REPORT_LIFETIME = 180  # seconds, which is longer than any round of deliveries

# KEYS: cursors, due. ARGV: subscription, the cursor expected, the next cursor, MOST_WAITING, then alerts.
# Of workers that read the same events, only the first finds the cursor that it expects.
# The scores lie just before now, a microsecond apart, so the alerts are due at once and go in their order.
_ADD = """#!lua
if (redis.call('HGET', KEYS[1], ARGV[1]) or '0-0') ~= ARGV[2] then return end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
local now = redis.call('TIME')
for i = 5, #ARGV do redis.call('ZADD', KEYS[2], now[1] - 2 + (now[2] + i) / 1e6, ARGV[i]) end
return redis.call('ZREMRANGEBYRANK', KEYS[2], 0, -1 - ARGV[4])
"""

# KEYS: due. ARGV: seconds. Returns an alert that is due, and hides it from other workers for that long.
_TAKE = """#!lua
local now = redis.call('TIME')[1]
local alert = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, 1)[1]
if alert then redis.call('ZADD', KEYS[1], now + ARGV[1], alert) end
return alert
"""

# KEYS: due. ARGV: seconds, an alert. Times are Redis's own, so workers' clocks need not agree.
_POSTPONE = """#!lua
redis.call('ZADD', KEYS[1], 'XX', redis.call('TIME')[1] + ARGV[1], ARGV[2])
"""

# KEYS: due. ARGV: an alert, and the one to take its place if it still waits.
_REPLACE = """#!lua
local due = redis.call('ZSCORE', KEYS[1], ARGV[1])
if not due then return end
redis.call('ZREM', KEYS[1], ARGV[1])
redis.call('ZADD', KEYS[1], due, ARGV[2])
"""


class Waiting(msgspec.Struct, kw_only=True):
    """An alert in an outbox. Its example posts stay in the facts, under its `number`, until it is sent."""

    id: str
    type: str = "spiked"
    subscription: str
    story: int
    headline: str
    size: int
    ts: float | None
    at: float
    number: int | msgspec.UnsetType = msgspec.UNSET  # one that an earlier release queued has none


class DestinationReport(msgspec.Struct):
    """`failure` is why its last alert was not delivered, or null if it was."""

    name: str
    kind: str
    failure: str | None = None


def reports(client: Client) -> list[DestinationReport]:
    """The destinations that running workers send to."""
    found = []
    for tag in client.smembers(keys.OUTBOXES):
        stored = client.hmget(keys.outbox(tag.decode()).report, ["names", "kind", "failure"])
        names, kind, failure = (one.decode() if one else "" for one in stored)
        found += [DestinationReport(name, kind, failure or None) for name in names.splitlines()]
    return sorted(found, key=lambda one: one.name)


def retract(client: Client, name: str, headlines: set[str]) -> None:
    """Blot these headlines out of a subscription's waiting alerts, in every outbox."""
    for tag in client.smembers(keys.OUTBOXES) if headlines else ():
        due = keys.outbox(tag.decode()).due
        for stored in client.zrange(due, 0, -1):
            alert = msgspec.json.decode(stored, type=Waiting)
            if alert.subscription == name and alert.headline in headlines:
                alert.headline = ERASED
                client.eval(_REPLACE, 1, due, stored, msgspec.json.encode(alert))


class Outbox:
    def __init__(self, client: Client, tag: str) -> None:
        self._client, self._tag, own = client, tag, keys.outbox(tag)
        self._cursors, self._due, self._report = own.cursors, own.due, own.report

    def cursors(self, names: list[str]) -> dict[str, str]:
        """The last event read of each subscription. Any other subscription is forgotten."""
        stored = {name.decode(): last.decode() for name, last in self._client.hgetall(self._cursors).items()}
        if gone := stored.keys() - set(names):
            self._client.hdel(self._cursors, *gone)
        return {name: stored.get(name, "0-0") for name in names}

    def add(self, name: str, after: str, last: str, alerts: list[Waiting]) -> int | None:
        """Queue the alerts of the events between two ids.

        Returns how many earlier ones had to make room, or None if another worker has queued these.
        """
        arguments = name, after, last, MOST_WAITING, *map(msgspec.json.encode, alerts)
        return self._client.eval(_ADD, 2, self._cursors, self._due, *arguments)

    def keep(self, names: Iterable[str], kind: str) -> None:
        """Renew the keys, which vanish once no worker has this destination in its settings."""
        renewal = self._client.pipeline(transaction=False)
        renewal.sadd(keys.OUTBOXES, self._tag)
        renewal.hset(self._report, mapping={"names": "\n".join(sorted(names)), "kind": kind})
        renewal.expire(self._report, _REPORT_LIFETIME)
        for key in (self._cursors, self._due, keys.OUTBOXES):
            renewal.expire(key, LIFETIME)
        renewal.execute()

    def note_failure(self, reason: str | None) -> None:
        self._client.hset(self._report, "failure", reason or "")

    def take(self, seconds: int) -> Waiting | None:
        """An alert that is due. It comes due again after `seconds`, in case this worker dies."""
        stored = self._client.eval(_TAKE, 1, self._due, seconds)
        return msgspec.json.decode(stored, type=Waiting) if stored else None

    def postpone(self, alert: Waiting, seconds: int) -> None:
        self._client.eval(_POSTPONE, 1, self._due, seconds, msgspec.json.encode(alert))

    def put_first(self, alert: Waiting) -> None:
        self._client.zadd(self._due, {msgspec.json.encode(alert): 0}, xx=True)

    def remove(self, alert: Waiting) -> None:
        self._client.zrem(self._due, msgspec.json.encode(alert))
