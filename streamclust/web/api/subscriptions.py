"""Listing, adding, changing and removing subscriptions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Response
from pydantic import BaseModel, Field

from streamclust.store import reader, subscriptions
from streamclust.store.reader import Status
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(prefix="/subscriptions", tags=["subscriptions"])


class SubscriptionChange(BaseModel, extra="forbid"):
    query: str | None = Field(
        None, min_length=1, description="Made from the name if left out; * is everything."
    )
    since: str | None = Field(None, description="For a new one: earliest, latest or a duration such as 6h.")


async def _expected(
    if_match: Annotated[
        str | None, Header(min_length=1, description="Only if it still has this `version`; * is any.")
    ] = None,
    if_none_match: Annotated[Literal["*"] | None, Header(description="Only if the name is free.")] = None,
) -> str | None:
    # A proxy that compresses answers marks their tags as weak.
    return subscriptions.ABSENT if if_none_match else if_match and if_match.removeprefix("W/").strip('"')


Expected = Annotated[str | None, Depends(_expected)]


@router.get("", **answers(list[Status]))
async def list_subscriptions(backend: Source) -> Response:
    """Every subscription, with its counts and whether a worker follows it."""
    return json(await backend.statuses.get(""))


@router.get("/{name}", **answers(Status))
def get_subscription(backend: Source, name: str) -> Response:
    """One subscription."""
    answer = json(status := reader.status(backend.client, name))
    answer.headers["etag"] = f'"{status.version}"'
    return answer


@router.put("/{name}", **answers(Status))
def subscribe(
    backend: Source, name: str, expected: Expected, change: SubscriptionChange | None = None
) -> Response:
    """Add a subscription, or change its query, which keeps the stories that still match."""
    try:
        subscriptions.add(backend.client, name, **dict(change or {}), expected=expected)
    finally:
        backend.note_change(name)  # after a conflict too, so that the next answer shows what came first
    return get_subscription(backend, name)


@router.delete("/{name}", status_code=204)
def unsubscribe(backend: Source, name: str, expected: Expected) -> None:
    """Remove a subscription with all its stories and messages."""
    try:
        subscriptions.remove(backend.client, name, expected=expected)
    finally:
        backend.note_change(name)
