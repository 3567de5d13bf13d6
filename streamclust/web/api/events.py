"""Server-sent events: what happens to stories, and the front page whenever it changes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from streamclust.store import reader
from streamclust.store.connection import FAILURES
from streamclust.store.subscriptions import UnknownSubscription
from streamclust.web.api.common import Source
from streamclust.web.api.schema import answers
from streamclust.web.guards import has_signed_out

LOOK_SECONDS = 0.25

_EVENT_ID = r"^[0-9]{1,18}(-[0-9]{1,18})?$"

router = APIRouter(prefix="/subscriptions/{name}", tags=["events"])


async def _start(
    backend: Source,
    name: str,
    after: Annotated[
        str | None,
        Query(
            pattern=_EVENT_ID, description="An event's id; 0 gives all that are kept. From now if left out."
        ),
    ] = None,
    last_event_id: Annotated[
        str | None,
        Header(pattern=_EVENT_ID, description="Browsers send it after a drop. It wins over `after`."),
    ] = None,
) -> str:
    await backend.front_page.get(name)  # an unknown name fails here, while a status can still be sent
    return last_event_id or after or await asyncio.to_thread(reader.last_event_id, backend.client, name)


@router.get(
    "/events",
    response_class=EventSourceResponse,
    **answers(reader.StoredEvent, media_type="text/event-stream"),
)
async def follow_events(
    request: Request,
    backend: Source,
    name: str,
    after: Annotated[str, Depends(_start)],
    pages: Annotated[
        bool, Query(description="Also send each new front page, as an event named `page`.")
    ] = False,
) -> AsyncIterator[ServerSentEvent]:
    """A stream that tells when a story is published, renamed, merged, split, spiked or expired."""
    # An id at once, so that a reader who drops before the first event resumes from here.
    yield ServerSentEvent(id=after, retry=1000)
    sent_page, newest_read = b"", ""
    with suppress(UnknownSubscription, *FAILURES):  # the reader learns why when it comes back
        while not await has_signed_out(request, backend):
            if (newest := await backend.last_event_id.get(name)) != newest_read:
                while entries := await asyncio.to_thread(reader.events, backend.client, name, after):
                    for entry in entries:
                        yield ServerSentEvent(id=entry.id, raw_data=msgspec.json.encode(entry).decode())
                    after = entries[-1].id
                newest_read = newest
            page = await backend.front_page.get(name)
            if pages and page != sent_page:
                yield ServerSentEvent(event="page", raw_data=page.decode())
                sent_page = page
            await asyncio.sleep(LOOK_SECONDS - time.monotonic() % LOOK_SECONDS)  # in step, to share reads
