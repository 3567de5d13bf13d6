"""HTTP requests and WebSockets for sources, with limits on size and time.

A source that was added through the API is not trusted, and can reach only public addresses.
"""

import asyncio
import time
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from streamclust.errors import UserError
from streamclust.formats.feeds import MAX_FEED
from streamclust.formats.records import MAX_RECORD
from streamclust.formats.times import seconds_to_wait
from streamclust.live.public import public_addresses

MAX_BODY = MAX_FEED  # bytes, packed or unpacked
MAX_REDIRECTS = 5

# All in seconds.
CONNECT_WITHIN = 10
ANSWER_WITHIN = 60  # from the request to the last byte, with redirects
SPACING = 0.1  # between the starts of two requests to one host
# A stream's frames are gathered for this long, since each write to the topic waits for a disk.
GATHER_FOR = 0.25

_GATHER_BYTES = 2 << 20
_AGENT = f"streamclust/{version('streamclust')}"
_tls = cache(httpx.create_ssl_context)
_Connected = TypeVar("_Connected")


class Refused(UserError):
    """An answer with an error's status. `wait` is the seconds for which the server asks to be left alone."""

    def __init__(self, host: str, status: int, headers: httpx.Headers, body: bytes) -> None:
        super().__init__(
            f"{host} answered {status} {httpx.codes.get_reason_phrase(status)}".strip(),
            code="source_refused",
            status=status,
        )
        self.status, self.body, self.wait = status, body, _wait(status, headers)


class Reply(NamedTuple):
    url: httpx.URL  # after redirects
    status: int
    headers: httpx.Headers
    body: bytes


class HostSpacing:
    """Spaces out the requests of all sources to each host. None waits for another's answer."""

    def __init__(self) -> None:
        self._next: dict[str, float] = {}

    async def wait(self, host: str) -> None:
        now = time.monotonic()
        self._next[host] = (turn := max(self._next.get(host, now), now)) + SPACING
        await asyncio.sleep(turn - now)


class Network:
    """Every failure is a `UserError` that names the host, and no other part of the address."""

    def __init__(self, spacing: HostSpacing, *, is_trusted: bool) -> None:
        self._spacing, self._is_trusted = spacing, is_trusted

    async def get(self, address: httpx.URL | str, headers: Mapping[str, str] | None = None) -> Reply:
        with _explained("the server"):
            url = httpx.URL(address)
            await self._spacing.wait(url.host)
        # A client for each request, so that no source gets another's cookies or waits for its connections.
        client = httpx.AsyncClient(
            headers={"User-Agent": _AGENT, "Accept-Encoding": "gzip"},
            timeout=httpx.Timeout(None, connect=CONNECT_WITHIN),
            verify=_tls(),
            transport=None if self._is_trusted else _PublicOnly(),
        )
        with _explained(url.host):
            async with asyncio.timeout(ANSWER_WITHIN), client:
                request = client.build_request("GET", url, headers=_in_bytes(headers or {}))
                for _ in range(MAX_REDIRECTS + 1):  # httpx's own loop reads each body, however long
                    async with aclosing(await client.send(request, stream=True)) as response:
                        if not response.next_request:
                            return await _read(response)
                        request = response.next_request
        raise UserError(f"{url.host} redirects more than {MAX_REDIRECTS} times")

    @asynccontextmanager
    async def stream(
        self, url: httpx.URL, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[AsyncIterator[list[bytes]]]:
        """A WebSocket's frames, some at a time. They never end but by an error."""
        await self._spacing.wait(url.host)
        options: dict[str, Any] = {
            "additional_headers": headers,
            "user_agent_header": _AGENT,
            "open_timeout": CONNECT_WITHIN,
            "close_timeout": 1,
            "max_size": MAX_RECORD,
            "ssl": _tls() if url.scheme == "wss" else None,
        }
        opening = partial(connect, str(url), **options)
        with _explained(url.host):
            # Given a host, the library follows no redirect that leaves it.
            socket = await (
                opening() if self._is_trusted else _to_public(url, lambda ip: opening(host=ip, proxy=None))
            )
        async with socket, aclosing(_gathered(socket, url.host)) as frames:
            yield frames


class _PublicOnly(httpx.AsyncHTTPTransport):
    """Connects only to public addresses, for redirects too.

    It uses no proxy, which would hide the address.
    """

    def __init__(self) -> None:
        # Connections are not reused. One that is kept for an IP address could serve a host that its
        # certificate does not cover.
        super().__init__(verify=_tls(), limits=httpx.Limits(max_keepalive_connections=0))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        send, url = super().handle_async_request, request.url
        extensions = {**request.extensions, "sni_hostname": url.raw_host.decode()}

        def send_to(ip: str) -> Awaitable[httpx.Response]:
            return send(
                httpx.Request("GET", url.copy_with(host=ip), headers=request.headers, extensions=extensions)
            )

        return await _to_public(url, send_to)


async def _to_public(url: httpx.URL, connect_to: Callable[[str], Awaitable[_Connected]]) -> _Connected:
    *others, last = await public_addresses(url.raw_host.decode())
    for ip in others:
        with suppress(OSError, httpx.ConnectError, httpx.ConnectTimeout):
            return await connect_to(ip)
    return await connect_to(last)


async def _read(response: httpx.Response) -> Reply:
    host, body = response.url.host, bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MAX_BODY:
            break
    data = bytes(body)
    if len(data) <= MAX_BODY and data.startswith(b"\x1f\x8b"):  # httpx would unpack it without a limit
        data = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data, MAX_BODY + 1)
    if not response.is_success and response.status_code != httpx.codes.NOT_MODIFIED:
        raise Refused(host, response.status_code, response.headers, data)
    if len(data) > MAX_BODY:
        raise UserError(f"{host} sent over {MAX_BODY >> 20} MB, which is the limit")
    response.headers.encoding = "latin-1"  # as `_in_bytes` expects
    return Reply(response.url, response.status_code, response.headers, data)


async def _gathered(socket: ClientConnection, host: str) -> AsyncGenerator[list[bytes], None]:
    while True:
        with _explained(host):
            frames = [await socket.recv(decode=False)]
        size = 0
        with suppress(TimeoutError, ConnectionClosed):  # the next round meets the close again
            async with asyncio.timeout(GATHER_FOR):
                while (size := size + len(frames[-1])) < _GATHER_BYTES:
                    frames.append(await socket.recv(decode=False))
        yield frames


@contextmanager
def _explained(host: str) -> Iterator[None]:
    try:
        yield
    except InvalidStatus as error:
        answer = error.response
        headers = httpx.Headers(list(answer.headers.raw_items()), encoding="utf-8")
        raise Refused(host, answer.status_code, headers, bytes(answer.body or b"")) from None
    except ConnectionClosed as error:
        raise UserError(f"the stream from {host} broke off ({error})", code="source_silent") from None
    except (TimeoutError, httpx.TimeoutException):
        raise UserError(f"{host} did not answer in time", code="source_silent") from None
    except (OSError, httpx.ConnectError) as error:
        raise UserError(f"cannot reach {host} ({error})", code="source_silent") from None
    except (httpx.HTTPError, httpx.InvalidURL, WebSocketException, ValueError, zlib.error) as error:
        # Their own words may quote an address, with its secrets.
        raise UserError(f"cannot follow the answer of {host} ({type(error).__name__})") from None


def _in_bytes(headers: Mapping[str, str]) -> dict[bytes, bytes]:
    """Encode headers as Latin-1, because an ETag must go back byte for byte and some are not ASCII."""
    return {name.encode(): value.encode("latin-1") for name, value in headers.items()}


def _wait(status: int, headers: httpx.Headers) -> float:
    """From Retry-After, or from the header that Mastodon sends in its place."""
    reset = headers.get("x-ratelimit-reset", "") if status == httpx.codes.TOO_MANY_REQUESTS else ""
    return seconds_to_wait(headers.get("retry-after", "").strip() or reset)
