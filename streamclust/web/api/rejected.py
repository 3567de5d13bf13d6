"""The records of the topic that gave no message."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from streamclust.store import dead_letters
from streamclust.store.dead_letters import MAX_LETTERS, RejectedPage
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(tags=["messages"])


@router.get("/rejected", **answers(RejectedPage))
def list_rejected(
    backend: Source,
    reason: Annotated[str | None, Query(max_length=64, description="Only those with this reason.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_LETTERS)] = 20,
) -> Response:
    """The latest records that could not be read, newest first, each with its reason and place."""
    return json(dead_letters.latest(backend.client, reason, limit))
