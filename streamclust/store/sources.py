"""The live sources: their list, their reports, where each resumes, and which collector reads them."""

import secrets
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal

import msgspec

from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client

MAX_SOURCES = 5000

Origin = Literal["command", "settings", "api"]

# KEYS: lease. ARGV: token, milliseconds. Returns 1 if it has had the lease all along, 2 if it has it anew.
_HOLD = """#!lua
if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 2 end
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""

_RELEASE = """#!lua
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""

# KEYS: list, reports. ARGV: name, entry, id, report.
_ADD = """#!lua
if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 then redis.call('HSET', KEYS[2], ARGV[3], ARGV[4]) end
return redis.call('HGET', KEYS[1], ARGV[1])
"""

# KEYS: list. ARGV: name, entry. One that has just been removed stays so.
_CHANGE = """#!lua
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end
"""

# KEYS: list, reports, memory. ARGV: name, id.
_DELETE = """#!lua
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[2], ARGV[2])
redis.call('UNLINK', KEYS[3])
"""

# KEYS: lease, reports, memory. ARGV: token, id, report, then fields and values; an empty value deletes.
_SAVE = """#!lua
if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('HEXISTS', KEYS[2], ARGV[2]) == 0 then return 0 end
redis.call('HSET', KEYS[2], ARGV[2], ARGV[3])
for at = 4, #ARGV, 2 do
  if ARGV[at + 1] == '' then redis.call('HDEL', KEYS[3], ARGV[at])
  else redis.call('HSET', KEYS[3], ARGV[at], ARGV[at + 1]) end
end
return 1
"""


class UnknownSource(UserError):
    def __init__(self) -> None:
        super().__init__("there is no such source; `streamclust source list` shows their addresses and ids")


class NotOurs(Exception):
    """The source has been removed, or another collector has taken over."""


class Address(msgspec.Struct, frozen=True):
    """The address of a source, in three forms.

    Attributes:
        whole: With its secrets. Only the source's own server gets it.
        shown: Without them.
        name: What all spellings of one source share. It may hold secrets too.
    """

    whole: str
    shown: str
    name: str


class ListedSource(msgspec.Struct, frozen=True):
    """A source in the list.

    `id` is random, so it reveals no secret of the address. `listed_in` is the id of the OPML list that added
    it, if one did.
    """

    id: str
    address: Address
    origin: Origin
    listed_in: str | None = None


class SourceReport(msgspec.Struct):
    """How reading a source is going. Times are Unix seconds.

    Attributes:
        kind: Null until it has been read.
        posts: Posts, edits and deletions written to the topic.
        skipped: Those that could not be read, or had no text.
        last_post: When the last one was written.
        last_success: When the source last answered.
        errors: Failures, and warnings such as of a gap.
        last_error_code: With `last_error_values`, it lets the page say the last error in its own words.
        failures: How many tries in a row have failed, up to now.
        due: It is not asked again before then.
    """

    kind: str | None = None
    posts: int = 0
    skipped: int = 0
    last_post: float | None = None
    last_success: float | None = None
    errors: int = 0
    last_error: str | None = None
    last_error_at: float | None = None
    last_error_code: str | None = None
    last_error_values: dict[str, Any] = {}
    failures: int = 0
    due: float = 0.0


class SourceStatus(SourceReport, kw_only=True):
    """A source and how it fares. Secrets in `address` are shown as ***."""

    id: str
    address: str
    origin: Origin
    listed_in: str | None
    state: Literal["ok", "failing", "waiting", "no collector"]


_entry = msgspec.json.Decoder(ListedSource).decode
_report = msgspec.json.Decoder(SourceReport).decode
_encode = msgspec.json.encode


def add(
    client: Client, addresses: list[Address], origin: Origin, listed_in: str | None = None
) -> list[ListedSource]:
    """Add all the addresses, or none if they are too many.

    A source that is listed already keeps its id and its place. It may get a new token, or a more trusted
    origin.
    """
    known = {entry.address.name for entry in listed(client)}
    if len(known | {address.name for address in addresses}) > MAX_SOURCES:
        raise UserError(
            f"that would make over {MAX_SOURCES:,} sources, which is the limit; remove some",
            code="sources_full",
            most=MAX_SOURCES,
        )
    entries, own = [], (keys.SOURCES, keys.SOURCE_REPORTS)
    for address in {address.name: address for address in addresses}.values():
        new = ListedSource(secrets.token_hex(5), address, origin, listed_in)
        entry = _entry(
            client.eval(_ADD, 2, *own, address.name, _encode(new), new.id, _encode(SourceReport()))
        )
        if entry.id != new.id and _replaces(new, entry):
            entry = msgspec.structs.replace(new, id=entry.id)
            client.eval(_CHANGE, 1, keys.SOURCES, address.name, _encode(entry))
        entries.append(entry)
    return entries


def _replaces(new: ListedSource, old: ListedSource) -> bool:
    if new.listed_in or (_is_setting(old) and new.origin != "settings"):
        return False
    return new.origin != "api" or new.address != old.address


def _is_setting(entry: ListedSource) -> bool:
    return entry.origin == "settings" and not entry.listed_in


def follow_setting(client: Client, addresses: list[Address]) -> list[ListedSource]:
    """Make the list agree with the `sources` setting, and return those that have left it."""
    names = {address.name for address in addresses}
    left = [entry for entry in listed(client) if _is_setting(entry) and entry.address.name not in names]
    gone = _delete(client, left)
    add(client, addresses, "settings")
    return gone


def remove(client: Client, entry: ListedSource) -> list[ListedSource]:
    """Remove a source, and those that it listed. The posts that they gave stay."""
    if _is_setting(entry):
        raise UserError("that source is in the `sources` setting; take it out there, and restart")
    return _delete(client, [entry])


def _delete(client: Client, entries: list[ListedSource]) -> list[ListedSource]:
    ids = {entry.id for entry in entries}
    gone = entries + [entry for entry in listed(client) if entry.listed_in in ids]
    for entry in gone:
        own = (keys.SOURCES, keys.SOURCE_REPORTS, keys.source_memory(entry.id))
        client.eval(_DELETE, 3, *own, entry.address.name, entry.id)
    return gone


def listed(client: Client) -> list[ListedSource]:
    return list(map(_entry, client.hvals(keys.SOURCES)))


def find(client: Client, id: str) -> ListedSource:
    for entry in listed(client):
        if entry.id == id:
            return entry
    raise UnknownSource


def statuses(client: Client, entries: Iterable[ListedSource] | None = None) -> list[SourceStatus]:
    """Of these sources or of all, by address."""
    reports, is_read = client.hgetall(keys.SOURCE_REPORTS), client.exists(keys.COLLECTOR)
    found = [
        _status(entry, _report(report), is_read)
        for entry in (listed(client) if entries is None else entries)
        if (report := reports.get(entry.id.encode()))
    ]
    return sorted(found, key=lambda status: (status.address, status.id))


def _status(entry: ListedSource, report: SourceReport, is_read: bool) -> SourceStatus:
    status = SourceStatus(
        **msgspec.structs.asdict(report),
        id=entry.id,
        address=entry.address.shown,
        origin=entry.origin,
        listed_in=entry.listed_in,
        state="no collector",
    )
    if is_read:
        status.state = "failing" if report.failures else "ok" if report.last_success else "waiting"
    return status


class Lease:
    """Only the collector that holds it reads the sources and saves their places."""

    def __init__(self, client: Client, seconds: float) -> None:
        self._client, self._milliseconds = client, round(seconds * 1000)
        self._token = secrets.token_hex(8).encode()

    def hold(self) -> Literal["refused", "kept", "taken"]:
        held: int = self._client.eval(_HOLD, 1, keys.COLLECTOR, self._token, self._milliseconds)
        return ("refused", "kept", "taken")[held]

    def release(self) -> None:
        self._client.eval(_RELEASE, 1, keys.COLLECTOR, self._token)

    def load(self, id: str) -> tuple[SourceReport, dict[bytes, bytes]]:
        """A source's report and its memory."""
        if not (report := self._client.hget(keys.SOURCE_REPORTS, id)):
            raise NotOurs
        return _report(report), self._client.hgetall(keys.source_memory(id))

    def check(self, id: str) -> None:
        if self._client.get(keys.COLLECTOR) != self._token or not self._client.hexists(
            keys.SOURCE_REPORTS, id
        ):
            raise NotOurs

    def save(self, id: str, report: SourceReport, changes: Mapping[bytes, bytes]) -> None:
        own = (keys.COLLECTOR, keys.SOURCE_REPORTS, keys.source_memory(id))
        if not self._client.eval(_SAVE, 3, *own, self._token, id, _encode(report), *chain(*changes.items())):
            raise NotOurs
