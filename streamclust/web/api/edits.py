"""An analyst's edits. They are checked and queued here, and the worker applies them."""

import asyncio
import time

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.errors import UserError
from streamclust.store import edits, reader
from streamclust.story import Edit, Merge, Mute, Pin
from streamclust.web.api.common import LARGEST_ID, Source, StoryId, json
from streamclust.web.api.schema import answers
from streamclust.web.backend import Backend
from streamclust.web.shapes import Receipt
from streamclust.web.snapshot import Snapshot

WAIT_SECONDS = 5.0
LONGEST_HEADLINE = 300

router = APIRouter(prefix="/subscriptions/{name}/stories/{id}", tags=["edits"])


class MuteRequest(BaseModel, extra="forbid"):
    muted: bool = True


class MergeRequest(BaseModel, extra="forbid"):
    into: int = Field(ge=0, le=LARGEST_ID, description="The other story.")


class PinRequest(BaseModel, extra="forbid"):
    headline: str | None = Field(max_length=LONGEST_HEADLINE, description="Null unpins.")


@router.post("/mute", **answers(Receipt, 202))
async def mute(backend: Source, name: str, id: StoryId, request: MuteRequest | None = None) -> Response:
    """Keep a story off the front page, or let it back."""
    return await _submit(backend, name, Mute(id, not request or request.muted))


@router.post("/merge", **answers(Receipt, 202))
async def merge(backend: Source, name: str, id: StoryId, request: MergeRequest) -> Response:
    """Join two stories for good. Both ids keep working."""
    one, other = [await backend.ask(name, Snapshot.story, each) for each in (id, request.into)]
    if one.id == other.id:
        raise UserError("those two are one story already")
    return await _submit(backend, name, Merge(id, request.into))


@router.post("/pin", **answers(Receipt, 202))
async def pin(backend: Source, name: str, id: StoryId, request: PinRequest) -> Response:
    """Fix a story's headline, or hand the choice back."""
    headline = request.headline and " ".join(request.headline.split())
    if headline == "":
        raise UserError("a headline cannot be empty")
    return await _submit(backend, name, Pin(id, headline))


async def _submit(backend: Backend, name: str, edit: Edit) -> Response:
    await backend.ask(name, Snapshot.story, edit.story)
    await asyncio.to_thread(edits.queue, backend.client, name, edit)
    status = await asyncio.to_thread(reader.status, backend.client, name)
    deadline = time.monotonic() + (0 if status.state == "no worker" else WAIT_SECONDS)
    while (
        waiting := await asyncio.to_thread(edits.pending, backend.client, name)
    ) and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    backend.note_change(name)
    return json(Receipt(applied=not waiting), 202)
