"""Messages in, stories out. Nothing here does I/O or reads a clock."""

from streamclust.engine.digest import Digest
from streamclust.engine.engine import Engine, Stats
from streamclust.engine.state import Changes

__all__ = ["Changes", "Digest", "Engine", "Stats"]
