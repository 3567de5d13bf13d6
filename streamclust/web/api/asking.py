"""What the routes of the brief and of categories share: they ask several views, and may give a file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from anyio import from_thread
from fastapi import Response

from streamclust.web.backend import Backend
from streamclust.web.snapshot import Snapshot

if TYPE_CHECKING:
    from streamclust.store.asking import Ask


def asking_views(backend: Backend) -> "Ask":
    """For a route that is not async, and so runs in a thread of its own."""
    return lambda name, *question: from_thread.run(backend.views.ask, name, _of_view, *question)


def as_file(content: bytes, name: str, media_type: str) -> Response:
    saving = f"attachment; filename*=UTF-8''{quote(name)}"
    return Response(content, headers={"content-disposition": saving}, media_type=media_type)


def _of_view(snapshot: Snapshot, question: Callable[..., Any], *arguments: Any) -> Any:
    return question(snapshot.view, *arguments)
