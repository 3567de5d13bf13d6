"""What commands, the page and alerts read: front pages, events and the state of each subscription."""

import time
from typing import Any, Literal

import msgspec

from streamclust.domain.story import Event
from streamclust.store import keys, subscriptions
from streamclust.store.connection import Client
from streamclust.store.subscriptions import UnknownSubscription

HEARTBEAT = 5.0  # seconds between the commits of a subscription that has nothing new
SILENCE = 4 * HEARTBEAT  # after which a worker counts as gone
TAKEN_UP_WITHIN = 60.0  # seconds; a new subscription that a running worker leaves for longer has none


class WorkerReport(msgspec.Struct, kw_only=True):
    """What the worker says of a subscription in each commit.

    Attributes:
        duplicates: Messages skipped as repeats; `too_old`, `erased` and `rejected` are the other reasons.
        removed: Messages that `matched` once counted and no longer does: erased, deleted or not matching.
        edited: Edits that replaced a message.
        lag: Records that Kafka has and the subscription has not seen, matching or not.
        worker: Its host and process id.
        topic: The topic that it reads. `stalled` is true while that cannot be read.
        models: The version of the class models and the tone model that it uses.
        committed: When, in Unix seconds.
    """

    matched: int = 0
    duplicates: int = 0
    too_old: int = 0
    erased: int = 0
    rejected: int = 0
    removed: int = 0
    edited: int = 0
    live_messages: int = 0
    live_stories: int = 0
    merges: int = 0
    splits: int = 0
    largest_share: float = 0.0
    lag: int | None = None
    catching_up: bool = False
    worker: str | None = None
    topic: str | None = None
    stalled: bool = False
    models: str = ""
    committed: float | None = None

    @property
    def is_attended(self) -> bool:
        return bool(self.worker) and time.time() - (self.committed or 0) < SILENCE


class Status(WorkerReport, kw_only=True):
    """A subscription with its worker's last report. `version` is its ETag, without the quotation marks."""

    name: str
    query: str
    version: str
    created: float
    state: Literal["live", "catching up", "no broker", "no worker"]


class StoredEvent(msgspec.Struct):
    """An event as the stream keeps it.

    Attributes:
        id: The stream's id, to resume from.
        at: The wall-clock time of its commit.
        catching_up: Whether it came from a backfill or a replay, and so is no news.
    """

    id: str
    event: Event
    at: float
    catching_up: bool


def front_page(client: Client, name: str) -> bytes:
    """The `FrontPage`, as JSON."""
    if (page := client.get(keys.of(name).headlines)) is None:
        raise UnknownSubscription(name)
    return page


def events(client: Client, name: str, after: str = "0-0", count: int = 1000) -> list[StoredEvent]:
    """The events after a stream id, oldest first."""
    return events_of(client, {name: after}, count)[name]


def events_of(client: Client, after: dict[str, str], count: int = 1000) -> dict[str, list[StoredEvent]]:
    """The same for many subscriptions, in one round trip."""
    ranges = client.pipeline(transaction=False)
    for name, last in after.items():
        ranges.xrange(keys.of(name).events, f"({last}", "+", count)
    return {
        name: [_entry(*one) for one in found] for name, found in zip(after, ranges.execute(), strict=True)
    }


def last_event_id(client: Client, name: str) -> str:
    newest = client.xrevrange(keys.of(name).events, count=1)
    return newest[0][0].decode() if newest else "0-0"


def statuses(client: Client) -> list[Status]:
    """Every subscription, by name."""
    listed = subscriptions.listed(client)
    reports = client.pipeline(transaction=False)
    for subscription in listed:
        reports.hget(keys.of(subscription.name).state, "report")
    *stored, working = reports.get(keys.WORKING).execute()
    return [_status(*pair, working) for pair in zip(listed, stored, strict=True)]


def status(client: Client, name: str) -> Status:
    if not (subscription := subscriptions.find(client, name)):
        raise UnknownSubscription(name)
    return _status(subscription, client.hget(keys.of(name).state, "report"), client.get(keys.WORKING))


def note_worker(client: Client, *, is_stalled: bool, is_leaving: bool) -> None:
    """A worker calls this every `HEARTBEAT`, so a new subscription is not shown as having no worker."""
    if is_leaving:
        client.delete(keys.WORKING)
    else:
        client.set(keys.WORKING, "no broker" if is_stalled else "catching up", ex=int(SILENCE))


def _status(subscription: subscriptions.Subscription, stored: bytes | None, working: bytes | None) -> Status:
    report = msgspec.json.decode(stored or b"{}", type=WorkerReport)
    state: Any = "no worker"
    if report.is_attended:
        state = "no broker" if report.stalled else "catching up" if report.catching_up else "live"
    elif working and not stored and time.time() - subscription.created < TAKEN_UP_WITHIN:
        state = working.decode()
    return Status(
        name=subscription.name,
        query=subscription.query,
        version=subscription.version,
        created=subscription.created,
        state=state,
        **msgspec.structs.asdict(report),
    )


def _entry(entry_id: bytes, fields: dict[bytes, bytes]) -> StoredEvent:
    event = msgspec.json.decode(fields[b"event"], type=Event)
    return StoredEvent(entry_id.decode(), event, float(fields[b"at"]), fields[b"catching_up"] == b"1")
