"""The brief, and its schedules."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from streamclust.brief import schedules
from streamclust.brief.asking import USUAL, Asked
from streamclust.brief.content import Brief, Format
from streamclust.brief.formats import BRIEF_TYPES, file_name, write_brief
from streamclust.brief.outline import outline
from streamclust.brief.schedules import ScheduleStatus
from streamclust.brief.words import Words
from streamclust.domain.schedule import Language, Schedule, Weekday
from streamclust.formats.times import read_zone
from streamclust.store import briefs
from streamclust.web.api.asking import as_file, asking_views
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(prefix="/brief", tags=["brief"])

Zone = Annotated[str, Field(min_length=1, max_length=64, description="Such as Europe/Moscow.")]
_NAMES = "The subject first, then its competitors."


class BriefQuery(BaseModel):
    name: list[str] = Field(description=f"{_NAMES} Give it once for each.")
    since: str = Field(USUAL, max_length=64, description="A duration before `until`, a time, or `last`.")
    until: str | None = Field(None, max_length=64, description="A time, or `now`. Else the newest message.")
    language: Language = "en"
    timezone: Zone = "UTC"
    format: Literal[Format, "outline"] = Field(
        "json", description="json has the counts, and outline the words."
    )


class NewSchedule(BaseModel, extra="forbid"):
    names: list[str] = Field(description=_NAMES)
    at: str = Field(description="The local time of day, such as 08:00.")
    weekday: Weekday | None = Field(None, description="Every day if left out.")
    timezone: Zone
    language: Language = "en"
    destinations: list[str] = Field(description="Names from the settings, as /api/destinations lists them.")


@router.get("", **answers(Brief))
def read_brief(backend: Source, query: Annotated[BriefQuery, Query()]) -> Response:
    """A brief. With `since=last` this only looks, so the next one begins at the same place."""
    return _brief(backend, query, keeps_bookmark=False)


@router.post("", **answers(Brief))
def take_brief(backend: Source, query: Annotated[BriefQuery, Query()]) -> Response:
    """The same, but the next brief with `since=last` begins where this one ends."""
    return _brief(backend, query, keeps_bookmark=True)


@router.get("/schedules", **answers(list[ScheduleStatus]))
def list_schedules(backend: Source) -> Response:
    """Every schedule, with how its last deliveries went."""
    return json(schedules.listed(backend.client))


@router.post("/schedules", **answers(ScheduleStatus))
def add_schedule(backend: Source, new: NewSchedule) -> Response:
    """Send a brief every day or week. An equal schedule gets these destinations in place of its own."""
    schedule = Schedule(
        names=tuple(new.names),
        at=schedules.read_clock(new.at),
        weekday=new.weekday,
        timezone=new.timezone,
        language=new.language,
    )
    return json(schedules.add(backend.client, backend.settings, schedule, new.destinations))


@router.delete("/schedules/{id}", status_code=204)
def remove_schedule(backend: Source, id: str) -> None:
    """Stop sending it."""
    briefs.remove(backend.client, id)


def _brief(backend: Source, query: BriefQuery, keeps_bookmark: bool) -> Response:
    from streamclust.brief.subscribed import keep_bookmark, make_brief  # it loads the compiler

    client, zone, subject = backend.client, read_zone(query.timezone), query.name[0]
    asked = Asked(query.since, query.until, zone, briefs.bookmark(client, subject))
    (brief, end), say = (
        make_brief(client, asking_views(backend), query.name, asked),
        Words(query.language, zone),
    )
    if query.format == "outline":
        response = json(outline(brief, say))
    else:
        write_brief(out := io.BytesIO(), query.format, brief, say)
        response = as_file(out.getvalue(), file_name(brief, say, query.format), BRIEF_TYPES[query.format])
    if keeps_bookmark:
        keep_bookmark(client, subject, asked, end)
    return response
