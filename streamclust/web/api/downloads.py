"""Stories and messages as files."""

from collections.abc import Iterator
from typing import Any, BinaryIO, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from streamclust.export import MEDIA_TYPES, Pace, write_messages, write_stories
from streamclust.names import file_name
from streamclust.story import FrontPage
from streamclust.web import exporting
from streamclust.web.api.common import Selected, Source, StoryId
from streamclust.web.backend import Backend
from streamclust.web.exporting import Write
from streamclust.web.snapshot import Snapshot

Format = Literal["csv", "xlsx", "json", "jsonl", "html"]

_A_FILE: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
}

router = APIRouter(prefix="/subscriptions/{name}", tags=["exports"])


@router.get("/export", **_A_FILE)
async def export(
    request: Request,
    backend: Source,
    name: str,
    selection: Selected,
    what: Literal["stories", "messages"] = "stories",
    format: Format = "csv",
) -> Response:
    """The stories that /stories gives, or every message of the time range that matches `q`."""

    def write(out: BinaryIO, snapshot: Snapshot, pace: Pace) -> FrontPage:
        if what == "messages":
            page, rows = snapshot.rows(selection)
            write_messages(out, format, page, rows, pace)
        else:
            page, copies = snapshot.quotes(selection)
            write_stories(out, format, page, copies)
        return page

    return await _file(request, backend, name, f"{name}-{what}", format, write)


@router.get("/stories/{id}/export", **_A_FILE)
async def export_story(
    request: Request, backend: Source, name: str, id: StoryId, format: Format = "csv"
) -> Response:
    """All the messages of one story."""

    def write(out: BinaryIO, snapshot: Snapshot, pace: Pace) -> FrontPage:
        page, rows = snapshot.story_rows(id)
        write_messages(out, format, page, rows, pace)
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
