"""Who may ask what. Every request passes here first, and every response gets the browser's policies."""

import hmac
from functools import lru_cache
from ipaddress import ip_address

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BODY_LIMIT = 64 * 1024
UPLOAD_LIMIT = 256 << 20  # for /api/messages, which keeps its body on disk
SESSION_SECONDS = 30 * 86400

_POLICIES = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


class Guards:
    """ASGI middleware. `sign_in` is what a browser without the token gets in place of a page."""

    def __init__(self, app: ASGIApp, token: str | None, sign_in: Response) -> None:
        self._app, self._token, self._sign_in = app, token, sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policies(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_POLICIES]
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_policies)

    def _refusal(self, request: Request) -> Response | None:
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
        if path.startswith("/assets/") or _has_token(request, self._token):
            return None
        if is_page:
            return self._sign_in
        refusal = problem(401, "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'")
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal


def problem(status: int, detail: str, code: str | None = None, **values: object) -> Response:
    """Every error of the API has this shape. `code` and `values` let the page word it in its own way."""
    return JSONResponse({"detail": detail} | ({"code": code, "values": values} if code else {}), status)


def start_session(request: Request, response: Response, token: str) -> None:
    """Let this browser in from now on. The cookie proves the token without holding it."""
    name, proof = _cookie(token)
    response.set_cookie(name, proof, SESSION_SECONDS, httponly=True, secure=request.url.scheme == "https")


def _cookie(token: str) -> tuple[str, str]:
    # Cookies ignore ports, so two servers on one host need different names.
    digest = hmac.digest(token.encode(), b"streamclust session", "sha256").hex()
    return f"streamclust-{digest[:6]}", digest[6:]


def _has_token(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return hmac.compare_digest(given.encode("latin-1"), token.encode())
    name, proof = _cookie(token)
    return hmac.compare_digest(request.cookies.get(name, "").encode(), proof.encode())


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
