"""Signing a browser in and out. The guards have checked the token or the cookie by now."""

from fastapi import APIRouter, Request, Response

from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers
from streamclust.web.guards import bearer_token
from streamclust.web.shapes import Session

router = APIRouter(prefix="/session", tags=["access"])


@router.post("", status_code=204)
async def sign_in(backend: Source, request: Request, response: Response) -> None:
    """Trade the token for a cookie, which is how the page signs in."""
    if backend.sessions and bearer_token(request) is not None:  # a cookie cannot buy a newer cookie
        await backend.sessions.start(request, response)


@router.get("", **answers(Session))
async def get_session(backend: Source, request: Request) -> Response:
    """Whether this browser has a session to end."""
    return json(Session(signed_in=bool(backend.sessions and await backend.sessions.is_open(request))))


@router.delete("", status_code=204)
async def sign_out(backend: Source, request: Request, response: Response) -> None:
    """End the session on every server, so that a copy of its cookie is worth nothing."""
    if backend.sessions:
        await backend.sessions.end(request, response)
