"""Stories and messages as files."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Literal
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from streamclust.export import MEDIA_TYPES, write_messages, write_stories
from streamclust.web.api.common import Selected, Source, StoryId
from streamclust.web.snapshot import Snapshot

Format = Literal["csv", "xlsx", "json", "jsonl", "html"]

_A_FILE: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
}
_writer = ThreadPoolExecutor(1, "exports")  # files take turns, and leave the other threads to quick requests

router = APIRouter(prefix="/subscriptions/{name}", tags=["exports"])


@router.get("/export", **_A_FILE)
async def export(
    backend: Source,
    name: str,
    selection: Selected,
    what: Literal["stories", "messages"] = "stories",
    format: Format = "csv",
) -> StreamingResponse:
    """The stories that /stories gives, or every message of the time range that matches `q`."""
    file_name = f"{name}-{what}"
    if what == "messages":
        return await _file(
            file_name, format, write_messages, *await backend.ask(name, Snapshot.rows, selection)
        )
    if format == "html":
        page, quotes = await backend.ask(name, Snapshot.quotes, selection)
        return await _file(file_name, format, write_stories, page, quotes.get)
    return await _file(file_name, format, write_stories, await backend.ask(name, Snapshot.stories, selection))


@router.get("/stories/{id}/export", **_A_FILE)
async def export_story(backend: Source, name: str, id: StoryId, format: Format = "csv") -> StreamingResponse:
    """All the messages of one story."""
    page, rows = await backend.ask(name, Snapshot.story_rows, id)
    return await _file(f"{name}-story-{id}", format, write_messages, page, rows)


async def _file(name: str, format: Format, write: Callable[..., None], *content: Any) -> StreamingResponse:
    file = TemporaryFile()  # noqa: SIM115 - `_chunks` closes it
    await asyncio.wrap_future(_writer.submit(write, file, format, *content))
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name)}.{format}",
        "content-length": str(file.seek(0, 2)),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[format])


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
