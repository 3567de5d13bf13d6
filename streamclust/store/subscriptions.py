"""The list of subscriptions, which commands and the page change and workers follow."""

import time
from collections.abc import Callable
from hashlib import blake2b

import msgspec

from streamclust.config import seconds
from streamclust.domain.alert import DEFAULT_RULES, AlertRules
from streamclust.domain.story import FrontPage
from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client

FORMAT = 2  # of the keys and of the state hash; the engine's facts carry their own number
MAX_SUBSCRIPTIONS = 10_000
ABSENT, PRESENT = "", "*"  # values of `expected`: it must not exist, or it may have any version

# KEYS: the list. ARGV: the name, its entry as it was read, the new one. Returns 0 if another came first.
_REPLACE = """#!lua
local entry = redis.call('HGET', KEYS[1], ARGV[1]) or ''
if entry ~= ARGV[2] and entry ~= ARGV[3] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
"""

# KEYS: state. ARGV: `created`, the query so far. Facts in format 1 do not say which query they match.
# Returns 0 if the subscription's keys are gone.
_NOTE_QUERY = """#!lua
if tonumber(redis.call('HGET', KEYS[1], 'created')) ~= tonumber(ARGV[1]) then return 0 end
redis.call('HSETNX', KEYS[1], 'first_query', ARGV[2])
return 1
"""


class UnknownSubscription(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"there is no subscription {name!r}; `streamclust status` lists them",
            code="unknown_subscription",
            name=name,
        )


class Conflict(UserError):
    """A change expected another state of the subscription, so somebody else has been there first."""


class Subscription(msgspec.Struct, frozen=True):
    """A name and a query.

    Attributes:
        since: It starts at the first record that Kafka got at this Unix time; 0 is the earliest.
        created: Tells it from an earlier subscription of the same name.
    """

    name: str
    query: str
    since: float
    created: float
    alerts: AlertRules = DEFAULT_RULES

    @property
    def version(self) -> str:
        """It changes with the query, and when the subscription is made anew."""
        return blake2b(f"{self.created!r} {self.query}".encode(), digest_size=8).hexdigest()


_decode = msgspec.json.Decoder(Subscription).decode


def check_format(stored: bytes) -> int:
    if not 1 <= (format := int(stored)) <= FORMAT:
        raise UserError(
            f"it is stored in format {format}, and this version reads up to {FORMAT}; "
            "run the version that wrote it, or unsubscribe and subscribe again"
        )
    return format


def add(
    client: Client,
    name: str,
    query: str | None = None,
    since: str | None = None,
    *,
    expected: str | None = None,
) -> Subscription:
    """Subscribe, or change the query of an existing subscription. Its worker then applies the new query.

    By default a new one's query is made from its name, and `since` (also latest or a duration) is earliest.

    Raises:
        Conflict: It is not as `expected`, which is a version, `ABSENT` or `PRESENT`.
    """
    # Slow to import, and readers of the list do without them.
    from streamclust.text.name_query import query_for
    from streamclust.text.query import parse_subscribed

    own, start = keys.of(name), _start(since or "earliest", time.time())
    while True:
        stored = client.hget(keys.SUBSCRIPTIONS, name) or b""
        old = _decode(stored) if stored else None
        _check(name, old, expected)
        wanted = query if query is not None else old.query if old else query_for(name)
        parse_subscribed(wanted)
        if old and client.eval(_NOTE_QUERY, 1, own.state, repr(old.created), old.query):
            new = msgspec.structs.replace(old, query=wanted)
        else:
            _check(name, None, expected)  # one that is listed without its keys is being removed
            new = Subscription(name, wanted, start, _create_keys(client, name))
        if client.eval(_REPLACE, 1, keys.SUBSCRIPTIONS, name, stored, msgspec.json.encode(new)):
            return new


def change_alerts(client: Client, name: str, change: Callable[[AlertRules], AlertRules]) -> AlertRules:
    """Its worker then takes it up afresh, under the new rules."""
    while stored := client.hget(keys.SUBSCRIPTIONS, name):
        old = _decode(stored)
        new = msgspec.structs.replace(old, alerts=change(old.alerts))
        if new == old or client.eval(_REPLACE, 1, keys.SUBSCRIPTIONS, name, stored, msgspec.json.encode(new)):
            return new.alerts
    raise UnknownSubscription(name)


def remove(client: Client, name: str, *, expected: str | None = None) -> None:
    """Delete everything. The owner token goes too, so a commit that is on its way is refused."""
    if old := find(client, name):
        _check(name, old, expected)
    deleted = client.unlink(*keys.of(name))
    if not client.hdel(keys.SUBSCRIPTIONS, name) and not deleted:
        raise UnknownSubscription(name)


def _check(name: str, found: Subscription | None, expected: str | None) -> None:
    if expected is None or expected in ((PRESENT, found.version) if found else (ABSENT,)):
        return
    if not found:
        raise Conflict(f"{name!r} has been removed meanwhile", code="subscription_removed", name=name)
    if expected == ABSENT:
        raise Conflict(f"there is a subscription {name!r} already", code="name_taken", name=name)
    raise Conflict(
        f"{name!r} has been changed meanwhile, and its query is now {found.query!r}",
        code="subscription_changed",
        name=name,
        query=found.query,
        version=found.version,
    )


def _create_keys(client: Client, name: str) -> float:
    """Create a subscription's keys, and return its `created`.

    The keys are made before it is listed and deleted before it is unlisted, so no worker finds half of one.
    """
    if client.hlen(keys.SUBSCRIPTIONS) >= MAX_SUBSCRIPTIONS:
        raise UserError(
            f"there are {MAX_SUBSCRIPTIONS:,} subscriptions, which is the limit; remove one",
            code="subscriptions_full",
            most=MAX_SUBSCRIPTIONS,
        )
    own, now = keys.of(name), time.time()
    page = FrontPage(subscription=name, updated=now, matched=0, stories=[])
    with client.pipeline(transaction=True) as step:
        step.hsetnx(own.state, "format", FORMAT)
        step.hsetnx(own.state, "created", repr(now))
        step.set(own.headlines, msgspec.json.encode(page), nx=True)
        return float(step.hget(own.state, "created").execute()[-1])


def find(client: Client, name: str) -> Subscription | None:
    keys.of(name)  # raises an error that explains an invalid name
    stored = client.hget(keys.SUBSCRIPTIONS, name)
    return _decode(stored) if stored else None


def require(client: Client, name: str) -> Subscription:
    if not (found := find(client, name)):
        raise UnknownSubscription(name)
    return found


def listed(client: Client) -> list[Subscription]:
    """All of them, by name."""
    return sorted(map(_decode, client.hvals(keys.SUBSCRIPTIONS)), key=lambda one: one.name)


def _start(since: str, now: float) -> float:
    if since in ("earliest", "latest"):
        return now if since == "latest" else 0.0
    try:
        return max(now - seconds(since), 0.0)
    except UserError:
        raise UserError(f"since is earliest, latest or a duration such as 6h, not {since!r}") from None
