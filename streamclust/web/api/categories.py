"""A subscription's categories, their counts, and the comparison of subscriptions."""

import io
from datetime import tzinfo
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from streamclust.domain.category import Breakdown, Category, Comparison
from streamclust.domain.names import file_name
from streamclust.export import MEDIA_TYPES
from streamclust.export.comparison import write_comparison
from streamclust.formats.times import read_zone
from streamclust.store import categories
from streamclust.store.categories import Definitions
from streamclust.web.api.asking import as_file, asking_views
from streamclust.web.api.common import During, Source, json
from streamclust.web.api.schema import answers
from streamclust.web.api.subscriptions import Expected
from streamclust.web.shapes import Proposal

router = APIRouter(tags=["categories"])

Zone = Annotated[
    str | None,
    Query(max_length=64, description="Where days begin: Europe/Moscow or +03:00. UTC if left out."),
]
Format = Annotated[Literal["json", "xlsx"], Query(description="xlsx gives a workbook to save.")]


class CategoryDefinition(BaseModel, extra="forbid"):
    name: str
    examples: str = Field(description="A few example words, or a query.")


class CategoryList(BaseModel, extra="forbid"):
    categories: list[CategoryDefinition]


@router.get("/subscriptions/{name}/categories", **answers(Definitions))
def get_categories(backend: Source, name: str) -> Response:
    """The categories as they are defined, with the `version` that a change must name."""
    return _tagged(categories.read(backend.client, name))


@router.put("/subscriptions/{name}/categories", **answers(Definitions))
def set_categories(backend: Source, name: str, expected: Expected, change: CategoryList) -> Response:
    """Replace them all. Unless there are none yet, If-Match must have the version that you read, or *."""
    new = [Category(one.name, one.examples) for one in change.categories]
    return _tagged(categories.write(backend.client, name, new, expected))


@router.get("/subscriptions/{name}/categories/proposal", **answers(Proposal))
def propose_categories(backend: Source, name: str) -> Response:
    """Categories for what recurs in the kept messages. Nothing changes until you store them."""
    from streamclust.engine.categories.proposal import propose

    return json(Proposal(asking_views(backend)(name, propose)))


@router.get("/subscriptions/{name}/breakdown", **answers(Breakdown))
def breakdown(
    backend: Source, name: str, period: During, timezone: Zone = None, format: Format = "json"
) -> Response:
    """A period's messages by category, tone and day, with the change against the period before."""
    found = _compare(backend, [name], period, zone := read_zone(timezone))
    if format == "xlsx":
        return _workbook(found, zone, f"{name}-categories")
    return json(found.subscriptions[0].breakdown)


@router.get("/share", **answers(Comparison))
def share(
    backend: Source,
    name: Annotated[list[str], Query(description="A subscription. Give it once for each.")],
    period: During,
    timezone: Zone = None,
    format: Format = "json",
) -> Response:
    """Several subscriptions side by side: share of voice, tone and categories, by day."""
    found = _compare(backend, name, period, zone := read_zone(timezone))
    return _workbook(found, zone, f"{name[0]}-share") if format == "xlsx" else json(found)


def _compare(backend: Source, names: list[str], period: During, zone: tzinfo) -> Comparison:
    from streamclust.store.comparing import compare  # it loads the compiler

    return compare(asking_views(backend), names, *period, zone)


def _workbook(found: Comparison, zone: tzinfo, title: str) -> Response:
    write_comparison(out := io.BytesIO(), found, zone)
    return as_file(out.getvalue(), f"{file_name(title)}.xlsx", MEDIA_TYPES["xlsx"])


def _tagged(definitions: Definitions) -> Response:
    answer = json(definitions)
    answer.headers["etag"] = f'"{definitions.version}"'
    return answer
