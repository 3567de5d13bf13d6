"""/metrics, /livez, /healthz and /readyz, which the process that owns the server answers."""

from fastapi import APIRouter, Request, Response

from streamclust.web.server import Probes
from streamclust.web.shared_answers import SharedAnswers

_SHARE_SECONDS = 0.05  # bounds what any number of scrapers can cost the worker


def probe_routes(probes: Probes) -> APIRouter:
    answers = SharedAnswers(probes, _SHARE_SECONDS)

    async def answer(request: Request) -> Response:
        probe = request.url.path.rpartition("/")[2]
        status, body = await answers.get(probe)
        media_type = "text/plain; version=0.0.4" if probe == "metrics" else "text/plain"
        return Response(body, status, media_type=media_type)

    router = APIRouter()
    for path in ("/metrics", "/livez", "/healthz", "/readyz"):
        router.add_route(path, answer)
    return router
