"""Server-sent events: what happens to stories, and the front page whenever it changes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse

from streamclust.store import reader
from streamclust.store.connection import FAILURES
from streamclust.store.subscriptions import UnknownSubscription
from streamclust.web.api.common import Source
from streamclust.web.api.schema import answers
from streamclust.web.backend import Backend

LOOK_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 15.0

_EVENT_ID = r"^[0-9]{1,18}(-[0-9]{1,18})?$"

router = APIRouter(prefix="/subscriptions/{name}", tags=["events"])


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get(
    "/events", response_class=EventStream, **answers(reader.StoredEvent, media_type=EventStream.media_type)
)
async def follow_events(
    backend: Source,
    name: str,
    after: Annotated[
        str | None,
        Query(
            pattern=_EVENT_ID, description="An event's id; 0 gives all that are kept. From now if left out."
        ),
    ] = None,
    pages: Annotated[
        bool, Query(description="Also send each new front page, as an event named `page`.")
    ] = False,
    last_event_id: Annotated[
        str | None,
        Header(pattern=_EVENT_ID, description="Browsers send it after a drop. It wins over `after`."),
    ] = None,
) -> EventStream:
    """A stream that tells when a story is published, renamed, merged, split, spiked or expired."""
    await backend.front_page.get(name)  # an unknown name fails here, while a status can still be sent
    start = last_event_id or after or await asyncio.to_thread(reader.last_event_id, backend.client, name)
    return EventStream(_stream(backend, name, start, pages), headers={"x-accel-buffering": "no"})


async def _stream(backend: Backend, name: str, after: str, pages: bool) -> AsyncIterator[bytes]:
    # An id at once, so that a reader who drops before the first event resumes from here.
    yield f"retry: 1000\nid: {after}\n\n".encode()
    sent_page, kept_alive, newest_read = b"", time.monotonic(), ""
    with suppress(UnknownSubscription, *FAILURES):  # the reader learns why when it comes back
        while True:
            if (newest := await backend.last_event_id.get(name)) != newest_read:
                while entries := await asyncio.to_thread(reader.events, backend.client, name, after):
                    yield b"".join(
                        b"id: %s\ndata: %s\n\n" % (one.id.encode(), msgspec.json.encode(one))
                        for one in entries
                    )
                    after = entries[-1].id
                newest_read = newest
            page = await backend.front_page.get(name)
            if pages and page != sent_page:
                yield b"event: page\ndata: %s\n\n" % page
                sent_page = page
            if time.monotonic() - kept_alive > KEEP_ALIVE_SECONDS:
                yield b":\n\n"
                kept_alive = time.monotonic()
            await asyncio.sleep(
                LOOK_SECONDS - time.monotonic() % LOOK_SECONDS
            )  # in step, so that all share reads
