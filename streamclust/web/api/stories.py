"""Reading a subscription's stories."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from streamclust.story import FrontPage
from streamclust.web.api.common import LARGEST_ID, During, Selected, Source, StoryId, json
from streamclust.web.api.schema import answers
from streamclust.web.shapes import Detail, MessagePage, Span, Volume
from streamclust.web.snapshot import Order, Snapshot

router = APIRouter(prefix="/subscriptions/{name}", tags=["stories"])


@router.get("/headlines", **answers(FrontPage))
async def headlines(backend: Source, name: str) -> Response:
    """The front page, as the worker last wrote it."""
    return Response(await backend.front_page.get(name), media_type="application/json")


@router.get("/stories", **answers(FrontPage))
async def list_stories(backend: Source, name: str, selection: Selected) -> Response:
    """The best stories of a time range, or of a search. Sizes count the messages in that range."""
    return json(await backend.views.ask(name, Snapshot.stories, selection))


@router.get("/stories/{id}", **answers(Detail))
async def get_story(backend: Source, name: str, id: StoryId) -> Response:
    """One story, with its top sources and authors, and its merges and splits."""
    return json(await backend.views.ask(name, Snapshot.detail, id))


@router.get("/stories/{id}/messages", **answers(MessagePage))
async def list_messages(
    backend: Source,
    name: str,
    id: StoryId,
    fold: Annotated[bool, Query(description="Give one entry for all the copies of a text.")] = True,
    order: Order = "oldest",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Response:
    """A page of a story's messages."""
    return json(await backend.views.ask(name, Snapshot.messages, id, fold, order, offset, limit))


@router.get("/span", **answers(Span | None))
async def span(backend: Source, name: str) -> Response:
    """The stream's own time. Null until there is a message."""
    return json(await backend.views.ask(name, Snapshot.span))


@router.get("/volume", **answers(Volume))
async def volume(
    backend: Source,
    name: str,
    period: During,
    story: Annotated[
        tuple[Annotated[int, Field(ge=0, le=LARGEST_ID)], ...],
        Query(max_length=50, description="A story to count apart. Give it once for each."),
    ] = (),
    steps: Annotated[int, Query(ge=1, le=1000)] = 48,
) -> Response:
    """Messages over time, by story."""
    return json(await backend.views.ask(name, Snapshot.volume, story, period, steps))
