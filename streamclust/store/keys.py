"""Every Redis key. The braces are a Redis Cluster hash tag: they keep a subscription's keys on one node."""

import re
from functools import lru_cache
from typing import NamedTuple

from streamclust.domain.names import check_name

SUBSCRIPTIONS = "streamclust:subscriptions"  # hash: name -> Subscription
WORKING = "streamclust:working"  # set while a worker runs: the state to show for a new subscription
DEAD_LETTERS = "streamclust:dead-letters"  # capped stream of rejected records
DEAD_LETTER_PLACES = "streamclust:places:{streamclust:dead-letters}"  # sorted set, on that stream's node
ERASURES = "streamclust:erasures"  # stream of hashes
STREAM = "streamclust:stream"  # the topic of `up`, whose Redis is no Cluster: an entry for each chunk
STREAM_CHUNKS = "streamclust:stream:chunks"  # hash: the offset at which a chunk ends -> its records
STREAM_STATE = "streamclust:stream:state"  # hash: first, end, at, bytes, limit
STREAM_GRAVES = "streamclust:stream:graves"  # set of hashes of the posts that were erased from it
MODELS = "streamclust:models"  # hash: version, models; those that the workers use
SESSIONS = "streamclust:sessions"  # sorted set of hashes of browsers' cookies, by when they end
OUTBOXES = "streamclust:alerts:outboxes"  # set of the tags that `outbox` takes
BRIEF_SCHEDULES = "streamclust:briefs:schedules"  # hash: id -> Scheduled
BRIEF_SENDER = "streamclust:briefs:sender"  # the token of the worker that is sending briefs; it expires

# The colon in their tag keeps these apart from any subscription's.
SOURCES = "streamclust:{live:sources}:list"  # hash: name -> ListedSource
SOURCE_REPORTS = "streamclust:{live:sources}:reports"  # hash: id -> SourceReport
COLLECTOR = "streamclust:{live:sources}:collector"  # the token of the one that reads them; it expires

# These are percent-encoded, so no name can spell another's key or a pattern that matches it.
_SYNTAX = re.compile(r"[%{}:*?\[\]]")


class Keys(NamedTuple):
    """The keys of one subscription, in the order that the Lua scripts take them."""

    state: str  # hash: format, created, token, cursors, report, erased_until
    facts: str  # hash written by the engine
    changed: str  # sorted set of the fields of `facts` that changed lately, by commit
    headlines: str  # the front page, as JSON
    events: str  # capped stream
    edits: str  # list of analysts' edits that wait for the worker
    receipts: str  # capped list of what became of the latest ones
    messages: str  # the facts in format 1, until they are upgraded
    stories: str


class OutboxKeys(NamedTuple):
    cursors: str  # hash: subscription -> last event read
    due: str  # sorted set of alerts, by when to try next
    turn: str  # there while a letter is being sent, and for the pause after it
    report: str  # hash: its names, its kind and its last failure, while a worker sends to it


def outbox(tag: str) -> OutboxKeys:
    return OutboxKeys(*(f"streamclust:alerts:{{{tag}}}:{part}" for part in OutboxKeys._fields))


def source_memory(id: str) -> str:
    """A hash of where a source resumes, and what it has seen."""
    return f"streamclust:{{live:sources}}:memory:{id}"


@lru_cache(maxsize=20_000)
def of(name: str) -> Keys:
    check_name(name)
    tag = _SYNTAX.sub(lambda sign: f"%{ord(sign[0]):02X}", name)
    return Keys(*(f"streamclust:{{{tag}}}:{part}" for part in Keys._fields))
