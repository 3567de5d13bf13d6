"""Reading a subscription's facts as of one commit, in pieces, so that the worker never waits long."""

from collections.abc import Sequence
from itertools import chain, groupby, repeat
from typing import NamedTuple

import numpy as np

from streamclust.config import Settings, seconds
from streamclust.engine.facts.stored import Fields
from streamclust.engine.upgrade import from_format_1
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.store.subscriptions import UnknownSubscription, check_format
from streamclust.text.analyzer import Analyzer

# Redis lists the changed fields of this many commits. A reader that is further behind reads everything.
NOTED_COMMITS = 500
ENGINES_OWN = ("known:", "waiting", "alert")  # fields that no view needs
_PIECE = 2 << 20  # bytes
# A busy worker may commit while a reader fetches its pieces. After this many tries, the reader takes all the
# rest in one script.
_ROUNDS = 3

# KEYS: state, facts, changed. ARGV: the token of the reader's commit, NOTED_COMMITS, the most bytes to send.
# Returns the state's token and format, 1 if it names all fields and not just changed ones, the names,
# their sizes and, unless those are too large, their values.
_CHANGES = """#!lua flags=no-writes
local token, format = unpack(redis.call('HMGET', KEYS[1], 'token', 'format'))
if not format then return false end
token = token or ':0'
local owner, commits = token:match('(.*):(%d+)')
local known_owner, known = ARGV[1]:match('(.*):(%d+)')
local whole = owner ~= known_owner or commits - known < 0 or commits - known > tonumber(ARGV[2])
local names = whole and redis.call('HKEYS', KEYS[2])
  or redis.call('ZRANGEBYSCORE', KEYS[3], '(' .. known, '+inf')
local sizes, total, values = {}, 0, {}
for at, name in ipairs(names) do
  sizes[at] = redis.call('HSTRLEN', KEYS[2], name)
  total = total + sizes[at]
end
if total <= tonumber(ARGV[3]) then
  for at, name in ipairs(names) do values[at] = redis.call('HGET', KEYS[2], name) end
end
return {token, format, whole and 1 or 0, names, sizes, values}
"""

# KEYS: messages, stories. Unlike MULTI, a script that only reads is let through when memory is full.
_FORMAT_1 = """#!lua flags=no-writes
return {redis.call('HGETALL', KEYS[1]), redis.call('HGETALL', KEYS[2])}
"""


class Update(NamedTuple):
    """The fields that have changed, or all of them if `is_whole`.

    `is_upgraded` means that they were converted from an older format, which Redis still holds.
    """

    token: str
    fields: Fields
    is_whole: bool
    is_upgraded: bool = False


def read(
    client: Client,
    name: str,
    analyzer: Analyzer,
    settings: Settings,
    after: str = "",
    *,
    for_view: bool = False,
) -> Update:
    """What has changed `after` the commit with that token."""
    own, fields, is_whole = keys.of(name), Fields(), False
    limits = chain([_PIECE] * _ROUNDS, repeat(2**50))
    while True:
        most = next(limits)
        if not (
            reply := client.eval(_CHANGES, 3, own.state, own.facts, own.changed, after, NOTED_COMMITS, most)
        ):
            raise UnknownSubscription(name)
        token, format, whole, names, sizes, values = reply
        if check_format(format) == 1 and token.decode() != after:
            if (old := _read_format_1(client, own)) or client.hget(own.state, "format") == format:
                messages, stories = old or ({}, {})
                upgraded = from_format_1(analyzer, messages, stories, seconds(settings.history))
                return Update(token.decode(), upgraded, is_whole=True, is_upgraded=True)
            continue  # a worker has just upgraded it
        after, names = token.decode(), [field.decode() for field in names]
        if whole:
            fields, is_whole = {}, True
        if len(values) == len(names):
            fields.update(zip(names, values, strict=True))
            return Update(after, fields, is_whole)
        wanted = [
            pair
            for pair in zip(names, sizes, strict=True)
            if not (for_view and pair[0].startswith(ENGINES_OWN))
        ]
        fields |= _fetch(client, own.facts, wanted)


def _fetch(client: Client, key: str, sized: Sequence[tuple[str, int]]) -> Fields:
    fields, pieces = Fields(), iter((np.cumsum([size for _, size in sized]) // _PIECE).tolist())
    for _, piece in groupby(sized, lambda _: next(pieces)):
        names = [name for name, _ in piece]
        fields.update(zip(names, client.hmget(key, names), strict=True))
    return fields


def _read_format_1(client: Client, own: keys.Keys) -> list[dict[str, bytes]] | None:
    hashes = client.eval(_FORMAT_1, 2, own.messages, own.stories)
    pairs = [dict(zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True)) for flat in hashes]
    return pairs if any(pairs) else None
