"""The page and its files, served so that a browser asks for each file only once.

The page names its files under a hash of their contents. A browser may keep them for good, since an upgrade
gives them other addresses.
"""

from hashlib import blake2b
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

PAGE = Path(__file__).with_name("page")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FOR_GOOD = {"cache-control": "private, max-age=31536000, immutable"}


def page_routes() -> list[Route]:
    paths = sorted(path for path in (PAGE / "assets").rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(PAGE / "assets").as_posix(): path.read_bytes() for path in paths}
    folder = f"assets/{blake2b(repr(files).encode(), digest_size=6).hexdigest()}"
    html = (PAGE / "index.html").read_text("utf-8").replace('"assets/', f'"{folder}/')

    async def page(_: Request) -> Response:
        return HTMLResponse(html)

    async def file(request: Request) -> Response:
        if (name := request.path_params["name"]) not in files:
            raise HTTPException(404)
        return Response(files[name], headers=_FOR_GOOD, media_type=_TYPES[Path(name).suffix])

    return [Route("/", page), Route(f"/{folder}/{{name:path}}", file)]
