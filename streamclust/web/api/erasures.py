"""Erasing posts from every subscription."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.domain.story import Erased, ErasurePreview
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(tags=["erasures"])


class ErasureRequest(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    id: str | None = Field(None, description="The post's id, as exports show it.")
    source: str | None = Field(None, description="Only the post with that id from this source.")
    author: str | None = Field(None, description="In place of an id: all the posts of this author so far.")


@router.post("/erasures", **answers(Erased))
def erase(backend: Source, request: ErasureRequest) -> Response:
    """Remove posts for good, with all that was quoted from them. It answers once they are gone."""
    from streamclust.store import erasing  # it loads the compiler

    erased = erasing.erase(backend.client, backend.settings, **dict(request))
    for name in erased.removed:
        backend.note_change(name)
    return json(erased)


@router.post("/erasures/preview", **answers(ErasurePreview))
def preview_erasure(backend: Source, request: ErasureRequest) -> Response:
    """Say what the same request would erase, and erase nothing."""
    from streamclust.store import erasing, erasure_preview

    mark = erasing.mark_for(request.id, request.source, request.author)
    return json(erasure_preview.preview(backend.client, backend.settings, mark))
