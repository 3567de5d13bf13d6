"""The worker's side of the store: taking a subscription over, and committing to it atomically."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import msgspec

from streamclust.errors import UserError
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.reader import Report
from streamclust.store.subscriptions import FORMAT, Subscription
from streamclust.story import Event, FrontPage

MAX_EVENTS = 1000
_FIELDS_AT_ONCE = 1000  # Lua cannot unpack 8,000 values

# KEYS: state. ARGV: the subscription's `created`, a token. Returns 1, or 0 if that subscription is gone.
_CLAIM = """#!lua
if redis.call('HGET', KEYS[1], 'created') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
return 1
"""

# KEYS: all of `keys.Keys`. ARGV: the token expected, the next token, then for each command its name, the
# number of its key, how many arguments it has, and those.
#
# Each commit replaces the token, so one comparison shows both that the sender still owns the subscription
# and that Redis has all its earlier commits, offsets included. The first line makes Redis refuse the whole
# script, before any write, when memory is full.
_COMMIT = """#!lua
local token = redis.call('HGET', KEYS[1], 'token')
if not token then return 'gone' end
if token == ARGV[2] then return 'done' end
if token ~= ARGV[1] then return 'fenced' end
local at = 3
while at <= #ARGV do
  local last = at + 2 + tonumber(ARGV[at + 2])
  redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
  at = last + 1
end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
return 'done'
"""

Outcome = Literal["done", "fenced", "gone"]


class Cursor(msgspec.Struct, omit_defaults=True):
    """How far a subscription has come in one topic: the next offset of each partition.

    Attributes:
        resend: When the worker last found routed records missing, and so asked the routers to go back.
    """

    topic_id: str
    offsets: dict[int, int]
    resend: float = 0.0


class Checkpoint(NamedTuple):
    """Where the last commit left a subscription. `cursors` is by topic name."""

    cursors: dict[str, Cursor]
    catching_up: bool


class Commit(NamedTuple):
    """All that one commit writes."""

    cursors: Mapping[str, Cursor]
    report: Report
    messages: Mapping[str, bytes | None] = {}
    stories: Mapping[str, bytes | None] = {}
    events: Sequence[Event] = ()
    page: FrontPage | None = None
    edits_applied: int = 0


class Claim:
    """The right to commit to one subscription, until somebody else claims it."""

    def __init__(self, subscription: Subscription, retention: float) -> None:
        self._subscription, self._retention = subscription, retention
        self._keys = keys.of(subscription.name)
        self._owner, self._commits = uuid.uuid4().hex, 0

    def take(self, client: Client) -> tuple[Checkpoint, dict[str, bytes], dict[str, bytes]] | None:
        """Shut out the former owner, then read the place and the engine's two hashes as of one commit."""
        own = self._keys
        if not client.eval(_CLAIM, 1, own.state, repr(self._subscription.created), self._token()):
            return None
        with client.pipeline(transaction=True) as step:
            step.hmget(own.state, _PLACE_FIELDS).hgetall(own.messages).hgetall(own.stories)
            state, *hashes = step.execute()
        messages, stories = ({field.decode(): value for field, value in one.items()} for one in hashes)
        place = _place(self._subscription, *state)
        return place and (place, messages, stories)

    def seal(self, commit: Commit) -> list[Any]:
        """The request that makes the next commit. Sending it twice does no more than sending it once."""
        expected = self._token()
        self._commits += 1
        request: list[Any] = ["EVAL", _COMMIT, len(self._keys), *self._keys, expected, self._token()]
        for command, key, *arguments in self._commands(commit):
            request += (command, self._keys.index(key) + 1, len(arguments), *arguments)
        return request

    def _token(self) -> str:
        return f"{self._owner}:{self._commits}"

    def _commands(self, commit: Commit) -> Iterator[tuple[Any, ...]]:
        own, encode, now = self._keys, msgspec.json.encode, time.time()
        for key, changes in ((own.messages, commit.messages), (own.stories, commit.stories)):
            written = [(field, value) for field, value in changes.items() if value is not None]
            deleted = [field for field, value in changes.items() if value is None]
            for start in range(0, len(deleted), _FIELDS_AT_ONCE):
                yield "HDEL", key, *deleted[start : start + _FIELDS_AT_ONCE]
            for start in range(0, len(written), _FIELDS_AT_ONCE):
                yield "HSET", key, *chain.from_iterable(written[start : start + _FIELDS_AT_ONCE])
        if commit.page:
            yield "SET", own.headlines, encode(commit.page)
            yield "HSET", own.state, "revision", self._token()
        for event in commit.events[-MAX_EVENTS:]:
            fields = ("event", encode(event), "at", now, "catching_up", int(commit.report.catching_up))
            yield "XADD", own.events, "MAXLEN", MAX_EVENTS, "*", *fields
        yield "XTRIM", own.events, "MINID", max(int((now - self._retention) * 1000), 0)
        if commit.edits_applied:
            yield "LTRIM", own.edits, commit.edits_applied, -1
        yield "HSET", own.state, "cursors", encode(commit.cursors), "report", encode(commit.report)


def send(client: Client, requests: Sequence[list[Any]]) -> list[Outcome]:
    """Make the commits of many subscriptions in one round trip. After an error, send them all again."""
    scripts = client.pipeline(transaction=False)
    for request in requests:
        scripts.execute_command(*request)
    replies = scripts.execute(raise_on_error=False)  # the client's own error would quote users' messages
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
    return [reply.decode() for reply in replies]


def places(client: Client, subscriptions: Sequence[Subscription]) -> list[Checkpoint | None]:
    """Where each stands, without claiming it; None for one that is gone."""
    states = client.pipeline(transaction=False)
    for subscription in subscriptions:
        states.hmget(keys.of(subscription.name).state, _PLACE_FIELDS)
    return [_place(one, *state) for one, state in zip(subscriptions, states.execute(), strict=True)]


_PLACE_FIELDS = ("created", "format", "cursors", "report")


def _place(
    subscription: Subscription, created: bytes | None, format: bytes, cursors: bytes | None, report: bytes
) -> Checkpoint | None:
    if created is None or float(created) != subscription.created:
        return None
    if int(format) != FORMAT:
        raise UserError(
            f"it is stored in format {int(format)}, and this version reads {FORMAT}; "
            "run the version that wrote it, or unsubscribe and subscribe again"
        )
    if cursors is None:
        return Checkpoint({}, catching_up=True)
    catching_up = msgspec.json.decode(report, type=Report).catching_up
    return Checkpoint(msgspec.json.decode(cursors, type=dict[str, Cursor]), catching_up)
