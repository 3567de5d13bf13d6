"""The page and the API, put together."""

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from streamclust.config import Settings
from streamclust.web.guards import Guards
from streamclust.web.probes import probe_routes
from streamclust.web.server import Probes


def create_app(settings: Settings, probes: Probes | None = None) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None)
    if probes:
        app.include_router(probe_routes(probes))
    app.add_middleware(Guards, token=settings.token, sign_in=HTMLResponse("", 401))
    return app
