"""Listing, adding and removing live sources."""

import asyncio
from urllib.parse import urlsplit

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from streamclust.errors import UserError
from streamclust.live.addresses import opml_addresses, web_address
from streamclust.live.public import public_addresses
from streamclust.store import sources
from streamclust.store.sources import SourceStatus
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers

router = APIRouter(prefix="/sources", tags=["sources"])


class NewSources(BaseModel, extra="forbid"):
    url: str | None = Field(
        None, description="A feed, a site, a channel, a timeline, a stream or an OPML list."
    )
    opml: str | None = Field(None, description="In place of a URL: the text of an OPML list of feeds.")


@router.get("", **answers(list[SourceStatus]))
def list_sources(backend: Source) -> Response:
    """Every live source, with its state, its last post and its last error."""
    return json(sources.statuses(backend.client))


@router.post("", **answers(list[SourceStatus], 201))
def add_sources(backend: Source, new: NewSources) -> Response:
    """Add a source, or the feeds of a list. They may reach only public addresses."""
    if new.url is not None and new.opml is None:
        if new.url.strip().startswith(("/", ".", "~", "file:")):
            raise UserError(
                "a folder or a file cannot be added through the API; use `streamclust source add`",
                code="source_private",
            )
        addresses = [web_address(new.url)]
        # For a prompt answer only: each connection is checked when it is made.
        asyncio.run(public_addresses(urlsplit(addresses[0].whole).hostname or ""))
    elif new.opml is not None and new.url is None:
        addresses = opml_addresses(new.opml.encode(errors="replace"))
    else:
        raise UserError("give either url or opml")
    return json(sources.statuses(backend.client, sources.add(backend.client, addresses, "api")), 201)


@router.delete("/{id}", status_code=204)
def remove_source(backend: Source, id: str) -> None:
    """Stop reading a source, and those that it listed. The posts that they gave stay."""
    sources.remove(backend.client, sources.find(backend.client, id))
