"""Messages in, stories out. Nothing here does I/O or reads a clock."""

from streamclust.engine.engine import Engine, Stats
from streamclust.engine.facts.stored import Changes
from streamclust.engine.view.story_view import StoryView

__all__ = ["Changes", "Engine", "Stats", "StoryView"]
