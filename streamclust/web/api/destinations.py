"""The destinations of the settings, among which alerts and briefs may choose."""

from fastapi import APIRouter, Response

from streamclust.delivery import listed
from streamclust.store.alerts import DestinationReport
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(tags=["destinations"])


@router.get("/destinations", **answers(list[DestinationReport]))
def list_destinations(backend: Source) -> Response:
    """Their names and kinds, and why the last alert failed, if it did. Their addresses are secrets."""
    return json(list(listed(backend.client, backend.settings).values()))
