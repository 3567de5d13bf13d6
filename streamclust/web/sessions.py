"""The cookie that stands for the token in a browser. It is random, so it tells nothing of the token."""

import asyncio
import hmac
import secrets
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response

from streamclust.store import sessions
from streamclust.store.connection import Client
from streamclust.web.shared_answers import SharedAnswers

_PREFIX = "streamclust-"
_MOST_COOKIES = 20
_SHARE_SECONDS = 0.5  # Another server may take this long to learn of a sign-out.


class Sessions:
    def __init__(self, client: Callable[[], Client], token: str) -> None:
        self._client, self._token = client, token.encode()
        # Cookies ignore ports, so two servers on one host need different names.
        self._name = _PREFIX + self._digest("streamclust session")[:6]
        self._is_open = SharedAnswers(
            lambda found: sessions.is_any_open(client(), found.split()), _SHARE_SECONDS
        )

    async def start(self, request: Request, response: Response) -> None:
        await self._close(request)
        cookie = secrets.token_urlsafe()
        await asyncio.to_thread(lambda: sessions.start(self._client(), self._digest(cookie)))
        is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._name, cookie, sessions.SESSION_SECONDS, httponly=True, secure=is_tls)

    async def is_open(self, request: Request) -> bool:
        return bool(found := self._digests(request)) and await self._is_open.get(found)

    async def end(self, request: Request, response: Response) -> None:
        await self._close(request)
        response.delete_cookie(self._name)

    async def _close(self, request: Request) -> None:
        if found := self._digests(request):
            await asyncio.to_thread(lambda: sessions.end(self._client(), found.split()))
            self._is_open.forget(found)

    def _digests(self, request: Request) -> str:
        """The digests of the cookies of any streamclust server.

        Our own cookie's name is made from the token. Reading only that one could confirm a guessed token.
        """
        cookies = [cookie for name, cookie in request.cookies.items() if name.startswith(_PREFIX)]
        return " ".join(map(self._digest, cookies[-_MOST_COOKIES:]))

    def _digest(self, text: str) -> str:
        """Keyed with the token, so that a new token ends every session."""
        return hmac.digest(self._token, text.encode(), "sha256").hex()
