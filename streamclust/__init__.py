"""Live headlines from a stream of posts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamclust.api import cluster
    from streamclust.config import Settings
    from streamclust.domain.message import Message
    from streamclust.history import History

__all__ = ["History", "Message", "Settings", "cluster"]
_HOMES = {"History": "history", "Message": "domain.message", "Settings": "config", "cluster": "api"}


def __getattr__(name: str) -> Any:
    """Import on first use: the engine takes a second to load, and most commands never need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'streamclust' has no attribute {name!r}")
    return getattr(import_module(f"streamclust.{_HOMES[name]}"), name)
