"""Erasing posts from every subscription."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.story import Erased
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(tags=["erasures"])


class ErasureRequest(BaseModel, extra="forbid"):
    id: str | int | None = Field(None, description="The post's id, as exports show it.")
    source: str | None = Field(None, description="Only the post with that id from this source.")
    author: str | None = Field(None, description="In place of an id: all the posts of this author so far.")


@router.post("/erasures", **answers(Erased))
def erase(backend: Source, request: ErasureRequest) -> Response:
    """Remove posts for good, with all that was quoted from them. It answers once they are gone."""
    from streamclust.store import erasing  # it loads the compiler

    id = None if request.id is None else str(request.id)
    erased = erasing.erase(
        backend.client, backend.settings, id=id, source=request.source, author=request.author
    )
    for name in erased.removed:
        backend.note_change(name)
    return json(erased)
