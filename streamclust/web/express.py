"""The front page is most of all requests, and FastAPI's routing would be most of its cost."""

import re
from contextlib import suppress

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from streamclust.errors import UserError
from streamclust.store.connection import FAILURES
from streamclust.web.backend import Backend

_FRONT_PAGE = re.compile("/api/subscriptions/([^/]+)/headlines")


class Express:
    """ASGI middleware that answers ahead of the `headlines` route, and leaves it the errors to explain."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope.get("method") == "GET" and (asked := _FRONT_PAGE.fullmatch(scope["path"])):
            with suppress(UserError, *FAILURES):
                answer = Response(await self._backend.front_page.get(asked[1]), media_type="application/json")
        await answer(scope, receive, send)
