"""The page and the API, put together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from redis.exceptions import ReadOnlyError

from streamclust.config import Settings
from streamclust.domain.topic import TopicUnavailable
from streamclust.errors import UserError
from streamclust.store.briefs import UnknownSchedule
from streamclust.store.connection import FAILURES, hang_up
from streamclust.store.sources import UnknownSource
from streamclust.store.subscriptions import Conflict, UnknownSubscription
from streamclust.web.api import (
    alerts,
    briefs,
    categories,
    destinations,
    downloads,
    edits,
    erasures,
    events,
    messages,
    rejected,
    schema,
    session,
    sources,
    stories,
    subscriptions,
)
from streamclust.web.api.common import json
from streamclust.web.backend import Backend
from streamclust.web.guards import Guards, problem
from streamclust.web.page_files import PAGE, page_routes
from streamclust.web.paths import KeepSlashesEscaped, unescape_parameters
from streamclust.web.probes import probe_routes
from streamclust.web.server import Probes
from streamclust.web.snapshot import UnknownStory

_ROUTES = (
    *(stories, subscriptions, sources, messages, rejected, edits, erasures, events, downloads),
    *(briefs, destinations, alerts, session, categories),
)


def create_app(settings: Settings, probes: Probes | None = None) -> FastAPI:
    app = FastAPI(
        title="streamclust",
        version=version("streamclust"),
        openapi_url=None,  # FastAPI's own pages load their scripts from outside
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(unescape_parameters)],
    )
    app.state.backend = Backend(settings)
    for routes in _ROUTES:
        app.include_router(routes.router, prefix="/api")
    if probes:
        app.include_router(probe_routes(probes, app.state.backend))

    app.router.routes += page_routes()
    app.add_route("/api/docs", lambda _: FileResponse(PAGE / "docs.html"))
    app.add_route("/api/openapi.json", lambda _: json(schema.document(app)))
    app.mount("/assets", StaticFiles(directory=PAGE / "assets"))

    for kind in (UserError, RequestValidationError, *FAILURES):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guards, backend=app.state.backend, sign_in=(PAGE / "sign-in.html").read_text("utf-8"))
    app.add_middleware(KeepSlashesEscaped)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, TopicUnavailable):
        refusal = problem(503, str(error), code=error.code or "topic_away")
        refusal.headers["retry-after"] = "5"
        return refusal
    if isinstance(error, Conflict):
        return problem(412, str(error), error.code, **error.values)
    if isinstance(error, UserError):
        is_unknown = isinstance(error, UnknownSubscription | UnknownStory | UnknownSource | UnknownSchedule)
        return problem(404 if is_unknown else 422, str(error), error.code, **error.values)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if isinstance(first.get("input"), bytes):
            return problem(422, "send the body as JSON, with 'Content-Type: application/json'")
        place = [part for part in first["loc"] if isinstance(part, str)][-1]
        return problem(422, f"{place}: {first['msg']}")
    if isinstance(error, ReadOnlyError):  # there was a failover behind this address
        hang_up(request.app.state.backend.client)
    return problem(503, f"Redis is not available ({str(error).rstrip('.')})", code="redis_away")
