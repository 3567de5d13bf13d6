"""A name in a path may hold a slash, written %2F. The server would decode it before a route is chosen."""

from urllib.parse import unquote

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send


class KeepSlashesEscaped:
    """ASGI middleware. Every route depends on `unescape_parameters`, which finishes the decoding."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if b"%" in (raw := scope.get("raw_path", b"")):
            parts = (unquote(part).replace("%", "%25").replace("/", "%2F") for part in raw.split(b"/"))
            scope["path"] = "/".join(parts)
        await self._app(scope, receive, send)


async def unescape_parameters(request: Request) -> None:
    request.scope["path_params"] = {name: unquote(part) for name, part in request.path_params.items()}
