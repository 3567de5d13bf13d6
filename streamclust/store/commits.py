"""The worker's side of the store: taking a subscription over, and committing to it atomically."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import msgspec
from redis import RedisCluster

from streamclust.domain.story import FrontPage
from streamclust.engine.facts.story_log import MarkedEvent
from streamclust.store import erasures, keys
from streamclust.store.connection import Client, raise_errors
from streamclust.store.edits import MAX_RECEIPTS, Settled
from streamclust.store.facts import ENGINES_OWN, NOTED_COMMITS
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import FORMAT, Subscription, check_format

MAX_EVENTS = 1000
_MOST_AT_ONCE = 16 << 20  # bytes of commits that Redis is asked to hold before it runs them
_LARGE = 200_000  # bytes of a field that is handed to the client as a memoryview, which it does not copy
_FIELDS_AT_ONCE = 1000  # Lua cannot unpack 8,000 values
_BINARY = (bytes, memoryview)

_CHECKPOINT = ("created", "format", "cursors", "report", "erased_until")  # fields of the state

# KEYS: state, changed. ARGV: the subscription's `created`, the newest known format, a token, and the fields
# to return. It leaves an unknown format unclaimed, so as not to disturb a newer worker that can read it.
_CLAIM = """#!lua
local created, format = unpack(redis.call('HMGET', KEYS[1], 'created', 'format'))
if created == ARGV[1] and tonumber(format) <= tonumber(ARGV[2]) then
  redis.call('HSET', KEYS[1], 'token', ARGV[3])
  redis.call('DEL', KEYS[2])
end
return redis.call('HMGET', KEYS[1], unpack(ARGV, 4))
"""

# KEYS: all of `keys.Keys`. ARGV: the token expected, the next token, how many edits were applied and their
# entries joined, then for each command its name, the number of its key, how many arguments it has, and those.
#
# Each commit replaces the token, so one comparison shows both that the sender still owns the subscription
# and that Redis has all its earlier commits, offsets included. The first line makes Redis refuse the whole
# script, before any write, when memory is full.
_COMMIT = """#!lua
local token = redis.call('HGET', KEYS[1], 'token')
if not token then return 'gone' end
if token == ARGV[2] then return 'done' end
if token ~= ARGV[1] then return 'fenced' end
local edits = tonumber(ARGV[3])
if edits > 0 and table.concat(redis.call('LRANGE', KEYS[EDITS], 0, edits - 1)) ~= ARGV[4] then
  return 'cancelled'
end
local at = 5
while at <= #ARGV do
  local last = at + 2 + tonumber(ARGV[at + 2])
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
  at = last + 1
end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
return 'done'
""".replace("EDITS", str(keys.Keys._fields.index("edits") + 1))

Outcome = Literal["done", "fenced", "gone", "cancelled"]


class Cursor(msgspec.Struct, omit_defaults=True):
    """How far a subscription has read in one topic. `offsets` has the next offset of each partition.

    Attributes:
        began: The offsets that it started from, which tell whether the topic still has all that it read.
        reread: After a change of query, the offsets up to which the records are being read a second time.
        resend: When the worker last found routed records missing, and so asked the routers to go back.
    """

    topic_id: str
    offsets: dict[int, int]
    resend: float = 0.0
    began: dict[int, int] = {}
    reread: dict[int, int] = {}


class Checkpoint(NamedTuple):
    """Where the last commit left a subscription. `cursors` is by topic name."""

    cursors: dict[str, Cursor]
    report: WorkerReport
    erased_until: str  # the last erasure applied


class Commit(NamedTuple):
    """All that one commit writes. `rewritten` takes the place of the whole stream of events."""

    cursors: Mapping[str, Cursor]
    report: WorkerReport
    erased_until: str = erasures.NONE
    fields: Mapping[str, bytes | None] = {}
    events: Sequence[MarkedEvent] = ()
    rewritten: Sequence[tuple[bytes, dict[bytes, bytes]]] = ()
    page: FrontPage | None = None
    edits: Sequence[Settled] = ()


class Claim:
    """The right to commit to one subscription, until somebody else claims it."""

    def __init__(self, subscription: Subscription, retention: float) -> None:
        self._subscription, self._retention = subscription, retention
        self._keys = keys.of(subscription.name)
        self._owner, self._commits = uuid.uuid4().hex, 0

    def take(self, client: Client) -> Checkpoint | None:
        """Shut out the former owner, and say where it stopped. None if the subscription is gone."""
        own, arguments = self._keys, (repr(self._subscription.created), FORMAT, self._token(), *_CHECKPOINT)
        return _checkpoint(self._subscription, *client.eval(_CLAIM, 2, own.state, own.changed, *arguments))

    def seal(self, commit: Commit) -> list[Any]:
        """The request that makes the next commit. Sending it twice does no more than sending it once."""
        return self._request(self._commands(commit), commit.edits)

    def seal_upgrade(self, fields: Mapping[str, bytes | None]) -> list[Any]:
        """The request that replaces the facts in format 1 with these."""
        own = self._keys
        ending = [("UNLINK", own.messages), ("UNLINK", own.stories), ("HSET", own.state, "format", FORMAT)]
        return self._request(chain(self._write(fields), ending))

    def _request(self, commands: Iterator[tuple[Any, ...]], edits: Sequence[Settled] = ()) -> list[Any]:
        expected = self._token()
        self._commits += 1
        request: list[Any] = ["EVAL", _COMMIT, len(self._keys), *self._keys, expected, self._token()]
        request += (len(edits), b"".join([edit.entry for edit in edits]))
        for command, key, *arguments in commands:
            request += (command, self._keys.index(key) + 1, len(arguments), *arguments)
        return request

    def _token(self) -> str:
        return f"{self._owner}:{self._commits}"

    def _commands(self, commit: Commit) -> Iterator[tuple[Any, ...]]:
        own, encode, now = self._keys, msgspec.json.encode, time.time()
        yield from self._write(commit.fields)
        if commit.page:
            yield "SET", own.headlines, encode(commit.page)
        if commit.rewritten:  # an entry cannot be changed, and XDEL would leave its bytes in memory
            yield "DEL", own.events
        for id, entry in commit.rewritten:
            yield "XADD", own.events, id, *chain.from_iterable(entry.items())
        for event, marks in commit.events[-MAX_EVENTS:]:
            fields = ("event", encode(event), "at", now, "catching_up", int(commit.report.catching_up))
            yield "XADD", own.events, "MAXLEN", MAX_EVENTS, "*", *fields, "marks", encode(marks)
        yield "XTRIM", own.events, "MINID", max(int((now - self._retention) * 1000), 0)
        if commit.edits:
            yield "LTRIM", own.edits, len(commit.edits), -1
            yield "RPUSH", own.receipts, *(encode(edit.receipt) for edit in commit.edits)
            yield "LTRIM", own.receipts, -MAX_RECEIPTS, -1
        state = ("cursors", encode(commit.cursors), "report", encode(commit.report))
        yield "HSET", own.state, *state, "erased_until", commit.erased_until

    def _write(self, fields: Mapping[str, bytes | None]) -> Iterator[tuple[Any, ...]]:
        own = self._keys
        deleted = [(field,) for field, value in fields.items() if value is None]
        written = [
            (field, value if len(value) < _LARGE else memoryview(value))
            for field, value in fields.items()
            if value is not None
        ]
        noted = [(self._commits, field) for field in fields if not field.startswith(ENGINES_OWN)]
        for command, key, items in (
            ("HDEL", own.facts, deleted),
            ("HSET", own.facts, written),
            ("ZADD", own.changed, noted),
        ):
            for start in range(0, len(items), _FIELDS_AT_ONCE):
                yield command, key, *chain.from_iterable(items[start : start + _FIELDS_AT_ONCE])
        if noted:
            yield "ZREMRANGEBYSCORE", own.changed, 0, self._commits - NOTED_COMMITS


def send(client: Client, requests: Sequence[list[Any]]) -> list[Outcome]:
    """Make the commits of many subscriptions in one round trip. After an error, send them all again."""
    # Redis syncs its file to disk after each read from the socket, but only once for a transaction. MULTI and
    # EXEC are sent by hand, because the errors of the client's own transactions would quote users' messages.
    size = sum([len(part) for request in requests for part in request if type(part) in _BINARY])
    at_once = len(requests) > 1 and size < _MOST_AT_ONCE and not isinstance(client, RedisCluster)
    scripts = client.pipeline(transaction=False)
    for request in [["MULTI"], *requests, ["EXEC"]] if at_once else requests:
        scripts.execute_command(*request)
    replies = raise_errors(scripts.execute(raise_on_error=False))
    return [reply.decode() for reply in (raise_errors(replies[-1]) if at_once else replies)]


def checkpoints(client: Client, subscriptions: Sequence[Subscription]) -> list[Checkpoint | None]:
    """Each subscription's checkpoint, or None for one that is gone. It claims nothing."""
    states = client.pipeline(transaction=False)
    for subscription in subscriptions:
        states.hmget(keys.of(subscription.name).state, _CHECKPOINT)
    return [_checkpoint(one, *state) for one, state in zip(subscriptions, states.execute(), strict=True)]


def _checkpoint(subscription: Subscription, *state: Any) -> Checkpoint | None:
    created, format, cursors, report, erased_until = state
    if created is None or float(created) != subscription.created:
        return None
    check_format(format)
    return Checkpoint(
        msgspec.json.decode(cursors or b"{}", type=dict[str, Cursor]),
        msgspec.json.decode(report, type=WorkerReport) if report else WorkerReport(catching_up=True),
        erased_until.decode() if erased_until else erasures.NONE,
    )
