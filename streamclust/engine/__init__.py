"""Messages, removals and edits in, stories out. Nothing here does I/O or reads a clock."""

from streamclust.engine.engine import Changes, Engine, Stats
from streamclust.engine.labelled import view_of
from streamclust.engine.view.selected_stories import SelectedStories
from streamclust.engine.view.story_view import StoryView

__all__ = ["Changes", "Engine", "SelectedStories", "Stats", "StoryView", "view_of"]
