"""Taking posts in."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers
from streamclust.web.uploads import ReadOptions, Receipt

router = APIRouter(tags=["messages"])

_FILE = {"type": "string", "format": "binary"}
_BODY: dict[str, Any] = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
    },
}


@router.post("/messages", **answers(Receipt), openapi_extra={"requestBody": _BODY})
async def post_messages(
    backend: Source, request: Request, options: Annotated[ReadOptions, Query()]
) -> Response:
    """Send posts as JSON, or a whole file that `feed` could read. It answers once they are durable."""
    return json(await backend.uploads.take(request, options))
