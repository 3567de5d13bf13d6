"""The destinations of the settings, among which alerts and briefs may choose."""

import msgspec
from fastapi import APIRouter, Response

from streamclust.delivery import destinations
from streamclust.delivery.addresses import Kind
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(tags=["destinations"])


class NamedDestination(msgspec.Struct):
    name: str
    kind: Kind


@router.get("/destinations", **answers(list[NamedDestination]))
def list_destinations(backend: Source) -> Response:
    """Their names and kinds. Their addresses are secrets."""
    return json([NamedDestination(one.name, one.kind) for one in destinations(backend.settings).values()])
