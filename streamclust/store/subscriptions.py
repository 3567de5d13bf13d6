"""The list of subscriptions, which commands and the page change and workers follow."""

import time

import msgspec

from streamclust.config import seconds
from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.story import FrontPage

FORMAT = 2  # of the keys and of the state hash; the engine's facts carry their own number
MAX_SUBSCRIPTIONS = 10_000


class UnknownSubscription(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no subscription {name!r}; `streamclust status` lists them")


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


_decode = msgspec.json.Decoder(Subscription).decode


def check_format(stored: bytes) -> int:
    if not 1 <= (format := int(stored)) <= FORMAT:
        raise UserError(
            f"it is stored in format {format}, and this version reads up to {FORMAT}; "
            "run the version that wrote it, or unsubscribe and subscribe again"
        )
    return format


def add(client: Client, name: str, query: str | None = None, since: str | None = None) -> Subscription:
    """Subscribe, or change the query of a subscription that exists, which its worker then makes true.

    A new one's query defaults to its name, and `since` (earliest, latest or a duration) to earliest.
    """
    from streamclust.text.query import parse  # slow to import, and readers of the list do without it

    own, now = keys.of(name), time.time()
    start = _start(since or "earliest", now)
    old = find(client, name)
    if query is None:
        query = old.query if old else name
    parse(query)
    if not old and client.hlen(keys.SUBSCRIPTIONS) >= MAX_SUBSCRIPTIONS:
        raise UserError(f"there are {MAX_SUBSCRIPTIONS:,} subscriptions, which is the limit; remove one")

    # Its own keys come first and go first, so a worker never takes up a name that is half there.
    with client.pipeline(transaction=True) as step:
        step.hsetnx(own.state, "format", FORMAT)
        step.hsetnx(own.state, "created", repr(now))
        if old and old.query != query:  # facts in format 1 do not say which query they match
            step.hsetnx(own.state, "first_query", old.query)
        page = FrontPage(subscription=name, updated=now, matched=0, stories=[])
        step.set(own.headlines, msgspec.json.encode(page), nx=True)
        created = float(step.hget(own.state, "created").execute()[-1])
    subscription = Subscription(name, query, old.since if old else start, created)
    client.hset(keys.SUBSCRIPTIONS, name, msgspec.json.encode(subscription))
    return subscription


def remove(client: Client, name: str) -> None:
    """Delete everything. The owner token goes too, so a commit that is on its way is refused."""
    deleted = client.unlink(*keys.of(name))
    if not client.hdel(keys.SUBSCRIPTIONS, name) and not deleted:
        raise UnknownSubscription(name)


def find(client: Client, name: str) -> Subscription | None:
    keys.of(name)  # says what is wrong with a name that none can have
    stored = client.hget(keys.SUBSCRIPTIONS, name)
    return _decode(stored) if stored else None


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
