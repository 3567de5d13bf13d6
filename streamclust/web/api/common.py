"""Parameters that several routes take, and the way they answer."""

from typing import Annotated, Any

import msgspec
from fastapi import Depends, Path, Query, Request, Response
from pydantic import Field

from streamclust.domain.message import Tone
from streamclust.domain.story import Order, Selection
from streamclust.web.backend import Backend
from streamclust.web.snapshot import Listing, Period, Wanted

MOST_STORIES = 1000
LARGEST_ID = 2**63 - 1
LARGEST_OFFSET = 2**31

_TIME = "Unix seconds, an ISO date, or a duration such as 12h before the newest message."
_HIDDEN = (
    "True takes only muted stories, spam and chatter, and false leaves them out. "
    "Without it all are taken, but a list of stories has the hidden ones only in a search."
)
_ORDER = (
    "The best have the most voices, or in a search the most matches. `negative` goes by negative messages."
)


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


async def _period(
    since: Annotated[str | None, Query(max_length=64, description=_TIME)] = None,
    until: Annotated[str | None, Query(max_length=64, description=_TIME)] = None,
) -> Period:
    return Period(since, until)


Source = Annotated[Backend, Depends(_backend)]
During = Annotated[Period, Depends(_period)]
StoryId = Annotated[int, Path(ge=0, le=LARGEST_ID, description="A merged story's id leads to its survivor.")]
StoryIds = tuple[Annotated[int, Field(ge=0, le=LARGEST_ID)], ...]


async def _wanted(
    period: During,
    q: Annotated[str, Query(description="Only the messages that match this query.")] = "",
    tone: Annotated[Tone | None, Query(description="Only the messages with this tone.")] = None,
    hidden: Annotated[bool | None, Query(description=_HIDDEN)] = None,
    category: Annotated[
        str | None, Query(description="Only the messages of this category, or other.")
    ] = None,
) -> Wanted:
    return Wanted(period, Selection(query=q.strip(), tone=tone, hidden=hidden, category=category or None))


async def _order(
    order: Annotated[Order, Query(description=_ORDER)] = "best",
    recent: Annotated[bool, Query(description="Take what is happening now for the best.")] = False,
) -> Order:
    return "recent" if recent and order == "best" else order


Selected = Annotated[Wanted, Depends(_wanted)]
Ordered = Annotated[Order, Depends(_order)]


async def _listing(
    order: Ordered,
    offset: Annotated[int, Query(ge=0, le=LARGEST_OFFSET, description="Stories to pass over.")] = 0,
    top: Annotated[int, Query(ge=1, le=MOST_STORIES, description="Stories, at most.")] = 50,
) -> Listing:
    return Listing(order, offset, top)


Listed = Annotated[Listing, Depends(_listing)]


def json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
