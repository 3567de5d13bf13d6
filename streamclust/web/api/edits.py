"""An analyst's edits. They are checked and queued here, and the worker applies them."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Body, Path, Query, Response
from pydantic import BaseModel, Field

from streamclust.domain.edits import Edit, Merge, Mute, NotSpam, Pin, Unmerge
from streamclust.domain.story import Story
from streamclust.errors import UserError
from streamclust.store import edits, reader
from streamclust.store.connection import FAILURES
from streamclust.store.edits import Receipt
from streamclust.web.api.common import LARGEST_ID, Source, StoryId, json
from streamclust.web.api.schema import answers, takes
from streamclust.web.backend import Backend
from streamclust.web.guards import problem
from streamclust.web.shapes import Accepted
from streamclust.web.snapshot import Snapshot

WAIT_SECONDS = 5.0
LONGEST_HEADLINE = 300

router = APIRouter(prefix="/subscriptions/{name}", tags=["edits"])

EditId = Annotated[
    str,
    Path(pattern=r"^[A-Za-z0-9_-]{1,64}$", description="Chosen by whoever makes the edit, such as a UUID."),
]


@router.put("/edits/{id}", **answers(Receipt), **takes(Edit))
async def make_edit(
    backend: Source,
    name: str,
    id: EditId,
    body: Annotated[dict[str, Any], Body()],
    created: Annotated[
        float | None,
        Query(allow_inf_nan=False, description="The subscription's, so that a later namesake is left alone."),
    ] = None,
) -> Response:
    """Make an edit of any type. Sending it again under the same id makes it only once."""
    edit = _tidied(_read(body))
    if not (receipt := await asyncio.to_thread(edits.find, backend.client, name, id)):
        return json(await _submit(backend, name, edit, id, created))
    if receipt.is_for_another(edit):
        raise UserError(f"another edit has the id {id}; give each edit an id of its own")
    return json(_noted(backend, name, receipt))


@router.get("/edits/{id}", **answers(Receipt))
async def get_edit(backend: Source, name: str, id: EditId) -> Response:
    """What has become of an edit."""
    receipt = await asyncio.to_thread(edits.find, backend.client, name, id)
    return json(_noted(backend, name, receipt)) if receipt else problem(404, f"{name!r} has no edit {id}")


@router.delete("/edits/{id}", **answers(Receipt))
async def cancel_edit(backend: Source, name: str, id: EditId) -> Response:
    """Cancel an edit that waits or has yet to arrive. Its `state` says whether that was in time."""
    return json(_noted(backend, name, await asyncio.to_thread(edits.cancel, backend.client, name, id)))


@router.get("/edits", **answers(list[Receipt]))
async def list_edits(backend: Source, name: str) -> Response:
    """The edits that a worker has refused, and then those that wait, oldest first."""
    return json(await asyncio.to_thread(edits.unapplied, backend.client, name))


class MuteRequest(BaseModel, extra="forbid"):
    muted: bool = True


class NotSpamRequest(BaseModel, extra="forbid"):
    not_spam: bool = True


class MergeRequest(BaseModel, extra="forbid"):
    into: int = Field(ge=0, le=LARGEST_ID, description="The other story.")


class PinRequest(BaseModel, extra="forbid"):
    headline: str | None = Field(max_length=LONGEST_HEADLINE, description="Null unpins.")


@router.post("/stories/{id}/mute", **answers(Accepted, 202))
async def mute(backend: Source, name: str, id: StoryId, request: MuteRequest | None = None) -> Response:
    """Keep a story off the front page, or let it back."""
    return await _accept(backend, name, Mute(id, not request or request.muted))


@router.post("/stories/{id}/merge", **answers(Accepted, 202))
async def merge(backend: Source, name: str, id: StoryId, request: MergeRequest) -> Response:
    """Join two stories. Both ids keep working."""
    return await _accept(backend, name, Merge(id, request.into))


@router.post("/stories/{id}/unmerge", **answers(Accepted, 202))
async def unmerge(backend: Source, name: str, id: StoryId) -> Response:
    """Undo an analyst's merge: that of this story, or else the latest one into it."""
    return await _accept(backend, name, Unmerge(id))


@router.post("/stories/{id}/not-spam", **answers(Accepted, 202))
async def not_spam(
    backend: Source, name: str, id: StoryId, request: NotSpamRequest | None = None
) -> Response:
    """Show a story although it looks like spam or chatter, or leave that to the engine again."""
    return await _accept(backend, name, NotSpam(id, not request or request.not_spam))


@router.post("/stories/{id}/pin", **answers(Accepted, 202))
async def pin(backend: Source, name: str, id: StoryId, request: PinRequest) -> Response:
    """Fix a story's headline, or hand the choice back."""
    return await _accept(backend, name, _tidied(Pin(id, request.headline)))


async def _accept(backend: Backend, name: str, edit: Edit) -> Response:
    """For the routes that choose the edit's id themselves."""
    receipt = await _submit(backend, name, edit)
    if receipt.state in ("refused", "cancelled"):
        raise UserError(receipt.detail or "somebody has cancelled the edit", receipt.code)
    response = json(Accepted(applied=receipt.state == "applied"), 202)
    response.headers["location"] = f"../../edits/{receipt.edit_id}"
    return response


def _read(body: dict[str, Any]) -> Edit:
    try:
        edit: Edit = msgspec.convert(body, Edit)
        msgspec.json.encode(edit)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UserError(f"this is not an edit: {error}") from None
    if unknown := body.keys() - {"type", *edit.__struct_fields__}:
        raise UserError(f"an edit of this type has no field {min(unknown)!r}")
    return edit


def _tidied(edit: Edit) -> Edit:
    if not isinstance(edit, Pin) or edit.headline is None:
        return edit
    if not 0 < len(headline := " ".join(edit.headline.split())) <= LONGEST_HEADLINE:
        text = f"a headline cannot be empty, or longer than {LONGEST_HEADLINE} characters"
        raise UserError(text, code="edit_headline")
    return Pin(edit.story, headline)


async def _submit(
    backend: Backend, name: str, edit: Edit, id: str | None = None, created: float | None = None
) -> Receipt:
    """Queue it, and give a worker a little time. Once it is queued, an outage is no failure: it waits."""
    status = await asyncio.to_thread(reader.status, backend.client, name)
    if created not in (None, status.created):
        raise edits.Replaced(name)
    await _check(backend, name, edit)
    receipt = await asyncio.to_thread(edits.queue, backend.client, name, edit, id, status.created)
    deadline = time.monotonic() + (0 if status.state == "no worker" else WAIT_SECONDS)
    with suppress(*FAILURES):
        while receipt.state == "waiting" and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
            found = await asyncio.to_thread(edits.find, backend.client, name, receipt.edit_id)
            receipt = found or receipt
    return _noted(backend, name, receipt)


def _noted(backend: Backend, name: str, receipt: Receipt) -> Receipt:
    if receipt.state == "applied":
        backend.note_change(name)
    return receipt


async def _check(backend: Backend, name: str, edit: Edit) -> None:
    """Refuse at once what a worker would refuse as things stand."""
    story = await _kept_story(backend, name, edit.story)
    if isinstance(edit, Merge) and (await _kept_story(backend, name, edit.into)).id == story.id:
        raise UserError("those two are one story already", code="edit_one_story")
    if isinstance(edit, Unmerge):
        undoable = (await backend.views.ask(name, Snapshot.detail, edit.story)).undoable
        if not (edit.story in undoable or (edit.story == story.id and undoable)):
            raise UserError(f"story {edit.story} has no merge by an analyst to undo", code="edit_no_merge")


async def _kept_story(backend: Backend, name: str, id: int) -> Story:
    if not 0 <= id <= LARGEST_ID:
        raise UserError(f"{id} is not a story's id")
    story = await backend.views.ask(name, Snapshot.story, id)
    if story.expired == story.size:
        raise UserError(f"story {story.id} has ended, and only its history is kept", code="edit_ended")
    return story
