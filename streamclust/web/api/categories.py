"""A subscription's categories, their counts, and the comparison of subscriptions."""

from collections.abc import Callable
from typing import Annotated, Any

from anyio import from_thread
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from streamclust.domain.category import Breakdown, Category, Comparison
from streamclust.formats.times import read_zone
from streamclust.store import categories
from streamclust.store.categories import Definitions
from streamclust.web.api.common import During, Source, json
from streamclust.web.api.schema import answers
from streamclust.web.api.subscriptions import Expected
from streamclust.web.shapes import Proposal
from streamclust.web.snapshot import Snapshot

router = APIRouter(tags=["categories"])

Zone = Annotated[
    str | None,
    Query(max_length=64, description="Where days begin: Europe/Moscow or +03:00. UTC if left out."),
]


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
async def propose_categories(backend: Source, name: str) -> Response:
    """Categories for what recurs in the kept messages. Nothing changes until you store them."""
    from streamclust.engine.categories.proposal import propose

    return json(Proposal(await backend.views.ask(name, _of_view, propose)))


@router.get("/subscriptions/{name}/breakdown", **answers(Breakdown))
def breakdown(backend: Source, name: str, period: During, timezone: Zone = None) -> Response:
    """A period's messages by category, tone and day, with the change against the period before."""
    return json(_compare(backend, [name], period, timezone).subscriptions[0].breakdown)


@router.get("/share", **answers(Comparison))
def share(
    backend: Source,
    name: Annotated[list[str], Query(description="A subscription. Give it once for each.")],
    period: During,
    timezone: Zone = None,
) -> Response:
    """Several subscriptions side by side: share of voice, tone and categories, by day."""
    return json(_compare(backend, name, period, timezone))


def _compare(backend: Source, names: list[str], period: During, timezone: str | None) -> Comparison:
    from streamclust.store.comparing import compare_subscriptions  # it loads the compiler

    def ask(name: str, *question: Any) -> Any:
        return from_thread.run(backend.views.ask, name, _of_view, *question)

    return compare_subscriptions(ask, names, *period, read_zone(timezone))


def _of_view(snapshot: Snapshot, question: Callable[..., Any], *arguments: Any) -> Any:
    return question(snapshot.view, *arguments)


def _tagged(definitions: Definitions) -> Response:
    answer = json(definitions)
    answer.headers["etag"] = f'"{definitions.version}"'
    return answer
