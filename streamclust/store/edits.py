"""Analysts' edits wait in a list. Each leaves it with a receipt, in a worker's commit or by being cancelled.

A commit is made only if its edits are still in the list, so an edit is never both cancelled and applied.
"""

import hashlib
import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace
from redis import RedisError

from streamclust.domain.edits import Edit
from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client, run_and_replicate
from streamclust.store.subscriptions import UnknownSubscription

MAX_WAITING = 1000
MAX_RECEIPTS = 2 * MAX_WAITING

# In each script, KEYS are state, edits and receipts. An entry begins with its id. One that an earlier release
# queued has none, so its SHA-1 serves as its id.
_FIND = """
local function find(key, id)
  local start = '{"edit_id":"' .. id .. '"'
  local entries = redis.call('LRANGE', key, 0, -1)
  for at = #entries, 1, -1 do
    local entry = entries[at]
    if entry:sub(1, #start) == start or (key == KEYS[2] and redis.sha1hex(entry) == id) then return entry end
  end
end
if redis.call('EXISTS', KEYS[1]) == 0 then return 'gone' end
local known = find(KEYS[2], ARGV[1]) or find(KEYS[3], ARGV[1])
"""

# ARGV: the id. Returns its entry, if it has one.
_LOOK_UP = f"""#!lua flags=no-writes
{_FIND}
return known
"""

# ARGV: the id, the entry, the limit, and the subscription's `created` or nothing. Returns the id's entry.
_QUEUE = f"""#!lua
{_FIND}
if ARGV[4] ~= '' and tonumber(ARGV[4]) ~= tonumber(redis.call('HGET', KEYS[1], 'created')) then
  return 'replaced'
end
if known then return known end
if redis.call('LLEN', KEYS[2]) >= tonumber(ARGV[3]) then return 'full' end
redis.call('RPUSH', KEYS[2], ARGV[2])
return ARGV[2]
"""

# ARGV: the id, a receipt for it, the limit. Returns the id's receipt. One that is there already is written
# again, so that a second try also waits for a replica.
_CANCEL = f"""#!lua flags=allow-oom
{_FIND}
local receipt = ARGV[2]
if known and redis.call('LREM', KEYS[2], 0, known) == 0 then
  redis.call('LREM', KEYS[3], 0, known)
  receipt = known
end
redis.call('RPUSH', KEYS[3], receipt)
redis.call('LTRIM', KEYS[3], -tonumber(ARGV[3]), -1)
return receipt
"""

_UNAPPLIED = """#!lua flags=no-writes
if redis.call('EXISTS', KEYS[1]) == 0 then return 'gone' end
local found = {}
for _, receipt in ipairs(redis.call('LRANGE', KEYS[3], 0, -1)) do
  if receipt:find('"state":"refused"', 1, true) then table.insert(found, receipt) end
end
for _, entry in ipairs(redis.call('LRANGE', KEYS[2], 0, -1)) do table.insert(found, entry) end
return found
"""


class Receipt(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What has become of an edit.

    Attributes:
        at: When it came to that state, in Unix seconds.
        digest: A hash of the edit, which tells a repeat from another edit under the same id.
        edit: Only while it waits, since it may quote a post that is erased later.
        detail: Why it was refused, with a `code` as errors have.
    """

    edit_id: str
    state: Literal["waiting", "applied", "refused", "cancelled"]
    type: str | None = None
    story: int | None = None
    at: float | None = None
    digest: str | None = None
    edit: Edit | None = None
    detail: str | None = None
    code: str | None = None

    def is_for_another(self, edit: Edit) -> bool:
        return self.digest not in (None, _digest(edit))


class Settled(NamedTuple):
    """An entry of the list, and the receipt that a commit puts in its place."""

    entry: bytes
    receipt: Receipt


class Replaced(UserError):
    def __init__(self, name: str) -> None:
        text = f"{name!r} has been removed and made again since, so its stories have other ids"
        super().__init__(text, code="edit_replaced")


def queue(
    client: Client, name: str, edit: Edit, id: str | None = None, created: float | None = None
) -> Receipt:
    """Queue an edit, and return its receipt. If the id is known already, nothing is queued again.

    Args:
        created: The `created` of the subscription that the analyst saw. If it has been made again since, the
            edit is refused.
    """
    id = id or uuid.uuid4().hex
    entry = msgspec.json.encode({"edit_id": id, "at": time.time()} | msgspec.to_builtins(edit))
    arguments = (id, entry, MAX_WAITING, "" if created is None else repr(created))
    reply, _ = run_and_replicate(client, _QUEUE, _keys(name), arguments)
    if reply == b"replaced":
        raise Replaced(name)
    if reply == b"full":
        text = f"{MAX_WAITING:,} edits are waiting already; start a worker with `streamclust run`"
        raise UserError(text, code="edit_too_many")
    return _receipt(_existing(reply, name))


def cancel(client: Client, name: str, id: str) -> Receipt:
    """Cancel an edit that still waits. An unknown id is cancelled too, in case its edit is on the way."""
    known = find(client, name, id) or Receipt(edit_id=id, state="waiting")
    receipt = msgspec.json.encode(replace(known, state="cancelled", at=time.time(), edit=None))
    reply, is_replicated = run_and_replicate(client, _CANCEL, _keys(name), (id, receipt, MAX_RECEIPTS))
    if not is_replicated:  # a failover would bring the edit back
        raise RedisError("no replica has confirmed the cancellation")
    return _receipt(_existing(reply, name))


def find(client: Client, name: str, id: str) -> Receipt | None:
    entry = _existing(client.eval(_LOOK_UP, 3, *_keys(name), id), name)
    return _receipt(entry) if entry else None


def unapplied(client: Client, name: str) -> list[Receipt]:
    """The edits that a worker has refused, and then those that wait, oldest first."""
    return list(map(_receipt, _existing(client.eval(_UNAPPLIED, 3, *_keys(name)), name)))


def waiting(client: Client, names: Sequence[str]) -> dict[str, list[bytes]]:
    """The waiting edits of each subscription that has any, oldest first."""
    lists = client.pipeline(transaction=False)
    own = [keys.of(name).edits for name in names]
    if not own or not client.exists(*own):
        return {}
    for key in own:
        lists.lrange(key, 0, -1)
    return {name: found for name, found in zip(names, lists.execute(), strict=True) if found}


def settle(entry: bytes, apply: Callable[[Edit], None]) -> Settled:
    """Apply a waiting edit, or note why that cannot be done."""
    waiting = _receipt(entry)
    receipt = replace(waiting, state="applied", at=time.time(), edit=None)
    try:
        if not waiting.edit:
            raise UserError("this release cannot read the edit; upgrade the workers")
        apply(waiting.edit)
    except UserError as error:
        receipt = replace(receipt, state="refused", detail=str(error), code=error.code)
    return Settled(entry, receipt)


def _keys(name: str) -> tuple[str, str, str]:
    own = keys.of(name)
    return own.state, own.edits, own.receipts


def _existing(reply: Any, name: str) -> Any:
    if reply == b"gone":
        raise UnknownSubscription(name)
    return reply


def _receipt(entry: bytes) -> Receipt:
    """Read an entry of the list of edits, or of the list of receipts."""
    receipt = Receipt(edit_id=hashlib.sha1(entry).hexdigest(), state="waiting")
    try:
        fields = msgspec.json.decode(entry, type=dict[str, Any])
        receipt = msgspec.convert(msgspec.to_builtins(receipt) | fields, Receipt)
        if receipt.state == "waiting":
            receipt.edit = edit = msgspec.convert(fields, Edit)
            receipt.digest = _digest(edit)
    except msgspec.DecodeError:
        pass  # it has no `edit`, so a worker refuses it and goes on to the next
    return receipt


def _digest(edit: Edit) -> str:
    return hashlib.blake2b(msgspec.json.encode(edit), digest_size=8).hexdigest()
