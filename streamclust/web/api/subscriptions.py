"""Listing, adding, changing and removing subscriptions."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.store import reader, subscriptions
from streamclust.store.reader import Status
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(prefix="/subscriptions", tags=["subscriptions"])


class SubscriptionChange(BaseModel, extra="forbid"):
    query: str | None = Field(None, min_length=1, description="The name if left out; * is everything.")
    since: str | None = Field(None, description="For a new one: earliest, latest or a duration such as 6h.")


@router.get("", **answers(list[Status]))
async def list_subscriptions(backend: Source) -> Response:
    """Every subscription, with its counts and whether a worker follows it."""
    return json(await backend.statuses.get(""))


@router.get("/{name}", **answers(Status))
def get_subscription(backend: Source, name: str) -> Response:
    """One subscription."""
    return json(reader.status(backend.client, name))


@router.put("/{name}", **answers(Status))
def subscribe(backend: Source, name: str, change: SubscriptionChange | None = None) -> Response:
    """Add a subscription, or change its query, which keeps the stories that still match."""
    subscriptions.add(backend.client, name, **dict(change or {}))
    backend.note_change(name)
    return json(reader.status(backend.client, name))


@router.delete("/{name}", status_code=204)
def unsubscribe(backend: Source, name: str) -> None:
    """Remove a subscription with all its stories and messages."""
    subscriptions.remove(backend.client, name)
    backend.note_change(name)
