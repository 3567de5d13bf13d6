"""Analysts' edits wait in a list. The worker applies them, and removes them in the same commit."""

from collections.abc import Sequence

import msgspec

from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.subscriptions import UnknownSubscription
from streamclust.story import Edit

MAX_WAITING = 1000

# KEYS: state, edits. ARGV: the edit, the limit. Returns 1, 0 if the list is full, -1 if there is no state.
_QUEUE = """#!lua
if redis.call('EXISTS', KEYS[1]) == 0 then return -1 end
if redis.call('LLEN', KEYS[2]) >= tonumber(ARGV[2]) then return 0 end
redis.call('RPUSH', KEYS[2], ARGV[1])
return 1
"""

_decode = msgspec.json.Decoder(Edit).decode


def queue(client: Client, name: str, edit: Edit) -> None:
    own = keys.of(name)
    outcome = client.eval(_QUEUE, 2, own.state, own.edits, msgspec.json.encode(edit), MAX_WAITING)
    if outcome < 0:
        raise UnknownSubscription(name)
    if outcome == 0:
        raise UserError(f"{MAX_WAITING:,} edits are waiting already; start a worker with `streamclust run`")


def pending(client: Client, name: str) -> int:
    """How many edits the worker has yet to commit."""
    return client.llen(keys.of(name).edits)


def waiting(client: Client, names: Sequence[str]) -> dict[str, list[Edit]]:
    """The edits of those subscriptions that have any, oldest first. One command finds that none has."""
    lists = client.pipeline(transaction=False)
    own = [keys.of(name).edits for name in names]
    if not own or not client.exists(*own):
        return {}
    for key in own:
        lists.lrange(key, 0, -1)
    return {name: [*map(_decode, found)] for name, found in zip(names, lists.execute(), strict=True) if found}
