"""Who may ask what. Every request passes here first, and every response gets the browser's policies."""

import hmac
import math
from functools import lru_cache
from ipaddress import ip_address

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamclust.store.connection import FAILURES
from streamclust.web.backend import Backend
from streamclust.web.guesses import Guesses, hops_of

BODY_LIMIT = 64 * 1024
UPLOAD_LIMIT = 256 << 20  # for /api/messages, which keeps its body on disk
UNGUESSABLE = 32  # characters of a token

_POLICIES = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_ASK_AGAIN = (b"cache-control", b"private, no-cache")  # unless the response says otherwise


class Guards:
    """ASGI middleware. `sign_in` is the HTML that a browser without the token gets in place of a page."""

    def __init__(self, app: ASGIApp, backend: Backend, sign_in: str) -> None:
        self._app, self._sign_in, self._guesses = app, sign_in, Guesses()
        self._token, self._sessions = backend.settings.token, backend.sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policies(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_POLICIES]
                if _ASK_AGAIN[0] not in dict(message["headers"]):
                    message["headers"].append(_ASK_AGAIN)
            await send(message)

        if (b"x-forwarded-proto", b"https") in scope.get("headers", ()):  # a forger would harm only itself
            scope["scheme"] = "https"
        refusal = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_policies)

    async def _refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path in ("/livez", "/healthz", "/readyz"):
            return None
        is_page = request.method == "GET" and path in ("/", "/api/docs")
        if not is_page and _is_cross_site(request):
            return problem(403, "requests from other sites are refused")
        if "transfer-encoding" in headers:
            return problem(411, "send the body with a Content-Length")
        limit = UPLOAD_LIMIT if path == "/api/messages" else BODY_LIMIT
        if int(headers.get("content-length", 0)) > limit:
            return problem(413, f"this request's body may have {limit:,} bytes at most")

        host = _host_name(headers.get("host", ""))
        if not self._token:
            # DNS rebinding: a site that points its own name at this machine is "same-origin" to the browser.
            if _is_address(host):
                return None
            return problem(403, "without a token, only localhost and IP addresses are served")
        if path.startswith("/assets/"):
            return None
        if (given := bearer_token(request)) is not None:
            return self._check_token(request, given, self._token)
        try:
            if self._sessions and await self._sessions.is_open(request):
                return None
        except FAILURES:  # a page holds no data, and will say what is wrong
            return None if is_page else problem(503, "Redis is not available", code="redis_away")
        if is_page:
            to_root = "../" * (path.count("/") - 1)
            return HTMLResponse(self._sign_in.replace('"assets/', f'"{to_root}assets/'), 401)
        return _unauthorized()

    def _check_token(self, request: Request, given: bytes, token: str) -> Response | None:
        """An address that must wait gets the same answer for any token. Otherwise it could go on guessing.

        A token that is too long to guess is always let in, so that a guesser cannot lock its users out.
        """
        peer = request.client.host if request.client else ""
        hops = hops_of(peer, request.headers.getlist("x-forwarded-for"))
        wait, is_right = math.ceil(self._guesses.wait(hops)), hmac.compare_digest(given, token.encode())
        if is_right and (not wait or len(token) >= UNGUESSABLE):
            return None
        if not wait:
            self._guesses.count(hops)
            return _unauthorized()
        text = f"too many wrong tokens have come from this address; try again in {wait} s"
        refusal = problem(429, text, code="wrong_tokens", seconds=wait)
        refusal.headers["retry-after"] = str(wait)
        return refusal


def problem(status: int, detail: str, code: str | None = None, **values: object) -> Response:
    """Every error of the API has this shape. `code` and `values` let the page word it in its own way."""
    return JSONResponse({"detail": detail} | ({"code": code, "values": values} if code else {}), status)


def bearer_token(request: Request) -> bytes | None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return given.encode("latin-1") if scheme.lower() == "bearer" else None


async def has_signed_out(request: Request, backend: Backend) -> bool:
    """Whether the session has ended since this request was let in. An event stream keeps asking."""
    if not backend.sessions or bearer_token(request) is not None:
        return False
    return not await backend.sessions.is_open(request)


def _unauthorized() -> Response:
    refusal = problem(401, "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'")
    refusal.headers["www-authenticate"] = "Bearer"
    return refusal


def _is_cross_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site to HTTPS and localhost only; elsewhere, Origin marks every write."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _host_name(header: str) -> str:
    return header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0].lower()


@lru_cache
def _is_address(host: str) -> bool:
    try:
        return host == "localhost" or bool(ip_address(host))
    except ValueError:
        return False
