"""Parameters that several routes take, and the way they answer."""

from typing import Annotated, Any

import msgspec
from fastapi import Depends, Path, Query, Request, Response

from streamclust.web.backend import Backend
from streamclust.web.snapshot import Period, Selection

MOST_STORIES = 1000
LARGEST_ID = 2**63 - 1

_TIME = "Unix seconds, an ISO date, or a duration such as 12h before the newest message."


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


async def _selection(
    period: During,
    q: Annotated[
        str, Query(description="Only stories with messages that match this query, most hits first.")
    ] = "",
    recent: Annotated[bool, Query(description="Rank by what is happening now.")] = False,
    hidden: Annotated[bool, Query(description="List muted stories, spam and chatter instead.")] = False,
    top: Annotated[int, Query(ge=1, le=MOST_STORIES, description="Stories, at most.")] = 50,
) -> Selection:
    return Selection(period, q.strip(), recent, hidden, top)


Selected = Annotated[Selection, Depends(_selection)]


def json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
