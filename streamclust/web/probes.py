"""/metrics, /livez, /healthz and /readyz, which the process that owns the server answers."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, Response

from streamclust.live import metrics
from streamclust.store import sources
from streamclust.store.connection import FAILURES
from streamclust.web.backend import Backend
from streamclust.web.server import Probes
from streamclust.web.shared_answers import SharedAnswers

_SHARE_SECONDS = 0.05  # bounds what any number of scrapers can cost the worker
_REDIS_SECONDS = 2  # the worker's metrics matter most when Redis hangs


def probe_routes(probes: Probes, backend: Backend) -> APIRouter:
    answers = SharedAnswers(probes, _SHARE_SECONDS)
    of_sources = SharedAnswers(lambda _: metrics.render(sources.statuses(backend.client)), _SHARE_SECONDS)

    async def answer(request: Request) -> Response:
        probe = request.url.path.rpartition("/")[2]
        status, body = await answers.get(probe)
        if probe == "metrics" and status == 200:
            with suppress(TimeoutError, *FAILURES):
                body += await asyncio.wait_for(of_sources.get(""), _REDIS_SECONDS)
        media_type = "text/plain; version=0.0.4" if probe == "metrics" else "text/plain"
        return Response(body, status, media_type=media_type)

    router = APIRouter()
    for path in ("/metrics", "/livez", "/healthz", "/readyz"):
        router.add_route(path, answer)
    return router
