"""Removing the headlines of erased posts from a subscription's stream of events."""

import msgspec

from streamclust.domain.story import Event
from streamclust.engine.facts.marks import ERASED, Marks, Retraction
from streamclust.store import keys
from streamclust.store.connection import Client

Entries = list[tuple[bytes, dict[bytes, bytes]]]


def retracted(client: Client, name: str, retraction: Retraction) -> tuple[Entries, set[str]]:
    """The stream's entries with those headlines blanked, and the headlines.

    Both are empty if none is found.
    """
    entries: Entries = client.xrange(keys.of(name).events)
    events = [msgspec.json.decode(fields[b"event"], type=Event) for _, fields in entries]
    marks = [msgspec.json.decode(fields.get(b"marks", b"[0,0,0]"), type=Marks) for _, fields in entries]
    found = retraction.among([(event.headline, one) for event, one in zip(events, marks, strict=True)])
    for at in found:
        entries[at][1][b"event"] = msgspec.json.encode(msgspec.structs.replace(events[at], headline=ERASED))
        entries[at][1].pop(b"marks", None)
    return entries if found else [], {events[at].headline for at in found}
