"""Adding and listing schedules, for the command and the API alike."""

import re
import time
from collections.abc import Sequence
from datetime import time as Clock

import msgspec

from streamclust import delivery
from streamclust.brief.asking import distinct
from streamclust.config import HOUR, Settings
from streamclust.domain.schedule import Bookmark, Delivery, Schedule, Scheduled
from streamclust.errors import UserError
from streamclust.formats.times import read_zone
from streamclust.store import briefs, reader
from streamclust.store.connection import Client

_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])(?::00)?")
_LONGEST_DELAY = HOUR / 2  # for a worker to wait for its subscriptions and to count a brief
_UNTRIED = "no worker has tried to send it; check that one runs, with this destination in its settings"


class ScheduleStatus(Schedule, frozen=True, kw_only=True):
    """A schedule with when it is `next` due, and how each of its destinations has fared."""

    id: str
    next: float
    deliveries: dict[str, Delivery]


def read_clock(text: str) -> Clock:
    if not (found := _CLOCK.fullmatch(text.strip())):
        raise UserError(f"{text[:20]!r} is not a time of day; write one like 08:00 or 17:30")
    return Clock(int(found[1]), int(found[2]))


def add(
    client: Client, settings: Settings, schedule: Schedule, destinations: Sequence[str]
) -> ScheduleStatus:
    """Its first brief goes out at its next time, and covers a whole day or week."""
    schedule = msgspec.structs.replace(schedule, names=distinct(schedule.names))
    if not delivery.picked(delivery.listed(client, settings), destinations):
        raise UserError("name at least one destination of the settings", code="schedule_nowhere")
    for name in schedule.names:
        reader.status(client, name)
    start = Bookmark(schedule.latest(time.time(), read_zone(schedule.timezone)))
    return _status(briefs.add(client, schedule, destinations, start))


def listed(client: Client) -> list[ScheduleStatus]:
    return list(map(_status, briefs.listed(client)))


def _status(one: Scheduled) -> ScheduleStatus:
    """A destination that no worker tries would otherwise fail in silence, so it gets an error here."""
    schedule, now = one.schedule, time.time()
    zone = read_zone(schedule.timezone)
    overdue = schedule.latest(now - _LONGEST_DELAY, zone)
    deliveries = {
        name: msgspec.structs.replace(state, error=_UNTRIED, retry=now)
        if state.bookmark.until < overdue and not state.error
        else state
        for name, state in one.deliveries.items()
    }
    fields = msgspec.structs.asdict(schedule)
    return ScheduleStatus(**fields, id=schedule.id, next=schedule.following(now, zone), deliveries=deliveries)
