"""Taking posts in, and trying a query on the latest."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from streamclust.domain.names import check_name
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers
from streamclust.web.preview import Preview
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
    receipt = await backend.uploads.take(request, options)
    backend.previews.forget()
    return json(receipt)


@router.get("/preview", **answers(Preview))
async def preview_query(
    backend: Source,
    query: Annotated[str | None, Query(description="* is everything.")] = None,
    name: Annotated[str, Query(description="In place of a query: the name to make one from.")] = "",
) -> Response:
    """What a subscription would match among the latest messages of the topic."""
    from streamclust.text.name_query import query_for  # slow to import
    from streamclust.text.query import parse_subscribed

    if query is None:
        check_name(name)
        query = query_for(name)
    parse_subscribed(query)  # a mistake is told even while the topic is away
    return json(await backend.previews.of(query))
