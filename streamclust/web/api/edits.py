"""An analyst's edits. They are checked and queued here, and the worker applies them."""

import asyncio
import time

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.errors import UserError
from streamclust.store import edits, reader
from streamclust.story import Edit, Merge, Mute, NotSpam, Pin, Story, Unmerge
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


class NotSpamRequest(BaseModel, extra="forbid"):
    not_spam: bool = True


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
    """Join two stories. Both ids keep working."""
    one, other = [await backend.views.ask(name, Snapshot.story, each) for each in (id, request.into)]
    if one.id == other.id:
        raise UserError("those two are one story already")
    _require_messages(other)
    return await _submit(backend, name, Merge(id, request.into))


@router.post("/unmerge", **answers(Receipt, 202))
async def unmerge(backend: Source, name: str, id: StoryId) -> Response:
    """Undo an analyst's merge: that of this story, or else the latest one into it."""
    detail = await backend.views.ask(name, Snapshot.detail, id)
    if not (id in detail.undoable or (id == detail.story.id and detail.undoable)):
        raise UserError(f"story {id} has no merge by an analyst to undo")
    return await _submit(backend, name, Unmerge(id))


@router.post("/not-spam", **answers(Receipt, 202))
async def not_spam(
    backend: Source, name: str, id: StoryId, request: NotSpamRequest | None = None
) -> Response:
    """Show a story although it looks like spam or chatter, or leave that to the engine again."""
    return await _submit(backend, name, NotSpam(id, not request or request.not_spam))


@router.post("/pin", **answers(Receipt, 202))
async def pin(backend: Source, name: str, id: StoryId, request: PinRequest) -> Response:
    """Fix a story's headline, or hand the choice back."""
    headline = request.headline and " ".join(request.headline.split())
    if headline == "":
        raise UserError("a headline cannot be empty")
    return await _submit(backend, name, Pin(id, headline))


def _require_messages(story: Story) -> None:
    if story.expired == story.size:
        raise UserError(f"story {story.id} has ended, and only its history is kept")


async def _submit(backend: Backend, name: str, edit: Edit) -> Response:
    _require_messages(await backend.views.ask(name, Snapshot.story, edit.story))
    await asyncio.to_thread(edits.queue, backend.client, name, edit)
    status = await asyncio.to_thread(reader.status, backend.client, name)
    deadline = time.monotonic() + (0 if status.state == "no worker" else WAIT_SECONDS)
    while (
        waiting := await asyncio.to_thread(edits.pending, backend.client, name)
    ) and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    backend.note_change(name)
    return json(Receipt(applied=not waiting), 202)
