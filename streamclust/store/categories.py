"""A subscription's categories, as analysts have defined them. They go when it does."""

from collections.abc import Iterable
from hashlib import blake2b

import msgspec

from streamclust.domain.category import Categories, Category
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.subscriptions import PRESENT, Conflict, UnknownSubscription

# KEYS: state. ARGV: the list as it was read, and the new one. Returns 0 if another came first.
_REPLACE = """#!lua
local format, stored = unpack(redis.call('HMGET', KEYS[1], 'format', 'categories'))
stored = stored or '[]'
if not format or (stored ~= ARGV[1] and stored ~= ARGV[2]) then return 0 end
redis.call('HSET', KEYS[1], 'categories', ARGV[2])
return 1
"""


class Definitions(msgspec.Struct):
    """`version` changes whenever the categories do."""

    categories: Categories
    version: str


def read(client: Client, name: str) -> Definitions:
    return _definitions(_stored(client, name))


def write(client: Client, name: str, categories: Iterable[Category], expected: str | None) -> Definitions:
    """Replace them all, if their version is as `expected`. `PRESENT` takes any, and None only an empty list.

    Raises:
        Conflict: Somebody else has been there first.
    """
    from streamclust.text.category_rules import checked  # slow to import, and readers do without it

    new = msgspec.json.encode(checked(categories))
    while True:
        stored = _stored(client, name)
        if expected is None and stored not in (b"[]", new):
            text = f"{name!r} has categories already; name the version that yours replace in If-Match"
            raise Conflict(text, code="categories_changed")
        if expected not in (None, PRESENT, _definitions(stored).version) and stored != new:
            text = f"somebody has changed the categories of {name!r} meanwhile; look at them, and try again"
            raise Conflict(text, code="categories_changed")
        if client.eval(_REPLACE, 1, keys.of(name).state, stored, new):
            return _definitions(new)


def _stored(client: Client, name: str) -> bytes:
    format, stored = client.hmget(keys.of(name).state, "format", "categories")
    if not format:
        raise UnknownSubscription(name)
    return stored or b"[]"


def _definitions(stored: bytes) -> Definitions:
    return Definitions(
        msgspec.json.decode(stored, type=Categories), blake2b(stored, digest_size=8).hexdigest()
    )
