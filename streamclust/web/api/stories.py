"""Reading a subscription's stories."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from streamclust.domain.message import SECONDS_END
from streamclust.domain.story import FrontPage, PostOrder, Totals
from streamclust.web.api.common import LARGEST_ID, Listed, Ordered, Selected, Source, StoryId, StoryIds, json
from streamclust.web.api.schema import answers
from streamclust.web.shapes import Detail, MessagePage, Overview, Span, Volume
from streamclust.web.snapshot import Bars, Paging, Snapshot

_ChartEnd = Annotated[
    float | None,
    Query(
        gt=-SECONDS_END, lt=SECONDS_END, description="Unix seconds, where the chart's end is not the range's."
    ),
]

_Steps = Annotated[int, Query(ge=1, le=1000)]
_Charted = Annotated[
    StoryIds, Query(max_length=50, description="A story to count apart. Give it once for each.")
]


async def _bars(steps: _Steps = 48, start: _ChartEnd = None, end: _ChartEnd = None) -> Bars:
    return Bars(steps, start, end)


async def _timeline(
    open_steps: _Steps = 48, open_start: _ChartEnd = None, open_end: _ChartEnd = None
) -> Bars:
    return Bars(open_steps, open_start, open_end)


_Bars = Annotated[Bars, Depends(_bars)]

router = APIRouter(prefix="/subscriptions/{name}", tags=["stories"])


@router.get("/headlines", **answers(FrontPage))
async def headlines(backend: Source, name: str) -> Response:
    """The front page, as the worker last wrote it."""
    return Response(await backend.front_page.get(name), media_type="application/json")


@router.get("/stories", **answers(FrontPage))
async def list_stories(backend: Source, name: str, selection: Selected, listing: Listed) -> Response:
    """The stories of the selected messages. Each one's counts are of those messages alone."""
    return json(await backend.views.ask(name, Snapshot.stories, selection, listing))


@router.get("/totals", **answers(Totals))
async def totals(backend: Source, name: str, selection: Selected, order: Ordered) -> Response:
    """The totals of /stories, without its stories."""
    return json(await backend.views.ask(name, Snapshot.totals, selection, order))


@router.get("/stories/{id}", **answers(Detail))
async def get_story(backend: Source, name: str, id: StoryId, selection: Selected) -> Response:
    """One story, hidden or not, with its top sources and authors, and its merges and splits."""
    return json(await backend.views.ask(name, Snapshot.detail, id, selection))


@router.get("/stories/{id}/messages", **answers(MessagePage))
async def list_messages(
    backend: Source,
    name: str,
    id: StoryId,
    selection: Selected,
    fold: Annotated[bool, Query(description="Give one entry for all the copies of a text.")] = True,
    order: PostOrder = "oldest",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    copies_of: Annotated[
        int | None, Query(ge=0, le=LARGEST_ID, description="An entry's `number`: list each copy of its text.")
    ] = None,
) -> Response:
    """A page of a story's selected messages."""
    paging = Paging(fold, order, offset, limit, copies_of)
    return json(await backend.views.ask(name, Snapshot.messages, id, selection, paging))


@router.get("/span", **answers(Span | None))
async def span(backend: Source, name: str) -> Response:
    """The stream's own time. Null until there is a message."""
    return json(await backend.views.ask(name, Snapshot.span))


@router.get("/volume", **answers(Volume))
async def volume(
    backend: Source, name: str, selection: Selected, bars: _Bars, story: _Charted = ()
) -> Response:
    """The selected messages over time, by story and by tone."""
    return json(await backend.views.ask(name, Snapshot.volume, selection, story, bars))


@router.get("/overview", **answers(Overview))
async def overview(
    backend: Source,
    name: str,
    selection: Selected,
    listing: Listed,
    bars: _Bars,
    timeline: Annotated[Bars, Depends(_timeline)],
    story: _Charted = (),
    open: Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="The story for `panel`.")] = None,
) -> Response:
    """What /stories, /volume and /stories/{id} give, in one answer, so that no commit comes between them."""
    return json(
        await backend.views.ask(name, Snapshot.overview, selection, listing, story, bars, open, timeline)
    )
