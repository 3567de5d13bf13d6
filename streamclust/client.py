"""A small client of the HTTP API.

with Client("http://127.0.0.1:8080") as client:
    for story in client.headlines("Sberbank").stories:
        print(story.size, story.headline)
    for entry in client.follow("Sberbank"):
        print(entry.event.type, entry.event.headline)
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Self
from urllib.parse import quote

import httpx
import msgspec

from streamclust.domain.message import Tone
from streamclust.domain.story import Event, FrontPage, Order
from streamclust.errors import UserError

TIMEOUT_SECONDS = 45.0  # three of the stream's keep-alives
RETRY_SECONDS = 1.0


class Entry(msgspec.Struct):
    """An event, the id to resume after it, and whether it came from a backfill and so is no news."""

    id: str
    event: Event
    catching_up: bool


class Unavailable(UserError):
    """The server, or its Redis, does not answer. Trying again later may work."""


class Client:
    """Reads from `streamclust up`, `run`, `serve` or `demo`. A refusal raises `UserError` with its reason."""

    def __init__(self, url: str = "http://127.0.0.1:8080", *, token: str | None = None) -> None:
        self._url = url.rstrip("/") if "://" in url else f"http://{url}"
        headers = {b"authorization": f"Bearer {token}".encode()} if token else {}
        self._http = httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def headlines(self, name: str) -> FrontPage:
        """The live front page."""
        return self._page(f"/{quote(name, safe='')}/headlines")

    def stories(
        self,
        name: str,
        *,
        since: str | float | None = None,
        until: str | float | None = None,
        query: str | None = None,
        tone: Tone | None = None,
        category: str | None = None,
        hidden: bool | None = None,
        order: Order | None = None,
        offset: int | None = None,
        top: int = 50,
    ) -> FrontPage:
        """The stories of some posts, with their totals. `since="12h"` counts from the newest message."""
        path = f"/{quote(name, safe='')}/stories"
        return self._page(
            path,
            since=since,
            until=until,
            q=query,
            tone=tone,
            category=category,
            hidden=hidden,
            order=order,
            offset=offset,
            top=top,
        )

    def follow(self, name: str, *, after: str | None = None) -> Iterator[Entry]:
        """Events for ever, each once and in order. It reconnects by itself once it has connected.

        Args:
            after: The id of the last entry that you handled, or "0" for all that are kept. From now if None.
        """
        path = f"/{quote(name, safe='')}/events"
        response = self._open(path, after=after)
        while True:
            try:
                with suppress(httpx.TransportError):
                    for fields in _events(response):
                        after = fields.get(b"id", b"").decode() or after
                        if b"data" in fields:
                            yield msgspec.json.decode(fields[b"data"], type=Entry)
            finally:
                response.close()
            response = self._reopen(path, after)

    def _reopen(self, path: str, after: str | None) -> httpx.Response:
        while True:
            time.sleep(RETRY_SECONDS)
            with suppress(Unavailable):
                return self._open(path, after=after)

    def _page(self, path: str, **parameters: str | float | None) -> FrontPage:
        return msgspec.json.decode(self._open(path, **parameters).content, type=FrontPage)

    def _open(self, path: str, **parameters: str | float | None) -> httpx.Response:
        given = {name: value for name, value in parameters.items() if value is not None}
        try:
            request = self._http.build_request("GET", f"{self._url}/api/subscriptions{path}", params=given)
            response = self._http.send(request, stream=True)
            if not response.headers.get("content-type", "").startswith("text/event-stream"):
                response.read()
        except httpx.TransportError as error:
            raise Unavailable(f"cannot reach {self._url}: {error}") from None
        if response.is_success:
            return response
        reason = f"{self._url} answered {response.status_code}"
        with suppress(ValueError, KeyError):  # a proxy's error is not ours
            reason = response.json()["detail"]
        is_passing = response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS
        raise (Unavailable if is_passing else UserError)(reason)


def _events(response: httpx.Response) -> Iterator[dict[bytes, bytes]]:
    """Each whole event's fields. `iter_lines` would also break at U+2028, which a headline may hold."""
    rest = b""
    for chunk in response.iter_bytes():
        *events, rest = (rest + chunk).split(b"\n\n")
        for event in events:
            yield dict(line.partition(b": ")[::2] for line in event.split(b"\n"))
