"""Stories and messages as files."""

from collections.abc import Iterator
from typing import Annotated, Any, BinaryIO, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from streamclust.domain.names import file_name
from streamclust.domain.schedule import Language
from streamclust.domain.story import FrontPage
from streamclust.export import MEDIA_TYPES, Pace, ReportWords, write_messages, write_stories
from streamclust.formats.times import read_zone
from streamclust.web import exporting
from streamclust.web.api.common import (
    LARGEST_OFFSET,
    MOST_STORIES,
    Listed,
    Selected,
    Source,
    StoryId,
    StoryIds,
)
from streamclust.web.backend import Backend
from streamclust.web.exporting import Write
from streamclust.web.snapshot import Snapshot

Format = Literal["csv", "xlsx", "json", "jsonl", "html"]

_A_FILE: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
}


async def _words(
    language: Annotated[Language, Query(description="Of the HTML report.")] = "en",
    timezone: Annotated[str | None, Query(max_length=64, description="Of the HTML report's times.")] = None,
) -> ReportWords:
    return ReportWords(language, read_zone(timezone))


Worded = Annotated[ReportWords, Depends(_words)]

router = APIRouter(prefix="/subscriptions/{name}", tags=["exports"])


@router.get("/export", **_A_FILE)
async def export(
    request: Request,
    backend: Source,
    name: str,
    selection: Selected,
    listing: Listed,
    words: Worded,
    what: Literal["stories", "messages"] = "stories",
    format: Format = "csv",
    story: Annotated[
        StoryIds, Query(max_length=MOST_STORIES, description="Just these stories, in this order.")
    ] = (),
    whole: Annotated[bool, Query(description="The whole list of stories, whatever `top` is.")] = False,
) -> Response:
    """The stories that /stories gives, or every selected message."""
    top = LARGEST_OFFSET if whole else listing.top

    def write(out: BinaryIO, snapshot: Snapshot, pace: Pace) -> FrontPage:
        if what == "messages":
            page, rows = snapshot.rows(selection)
            write_messages(out, format, page, rows, pace, words)
        else:
            page, copies = snapshot.quotes(selection, listing._replace(ids=story, top=top), pace)
            write_stories(out, format, page, copies, words)
        return page

    return await _file(request, backend, name, f"{name}-{what}", format, write)


@router.get("/stories/{id}/export", **_A_FILE)
async def export_story(
    request: Request,
    backend: Source,
    name: str,
    id: StoryId,
    selection: Selected,
    words: Worded,
    format: Format = "csv",
) -> Response:
    """The selected messages of one story."""

    def write(out: BinaryIO, snapshot: Snapshot, pace: Pace) -> FrontPage:
        page, rows = snapshot.story_rows(id, selection)
        write_messages(out, format, page, rows, pace, words)
        return page

    return await _file(request, backend, name, f"{name}-story-{id}", format, write)


async def _file(
    request: Request, backend: Backend, name: str, title: str, format: Format, write: Write
) -> Response:
    if not (written := await exporting.export(backend.views, name, write, request.is_disconnected)):
        return Response(status_code=499)  # nobody is there to read it
    file, page = written
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(file_name(title))}.{format}",
        "content-length": str(file.seek(0, 2)),
    }
    if page.incomplete:
        headers["streamclust-incomplete"] = str(page.incomplete)
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[format])


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
