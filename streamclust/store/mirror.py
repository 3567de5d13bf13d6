"""A read-only copy of a subscription's facts, for questions that the front page cannot answer."""

from streamclust.config import Settings
from streamclust.engine import StoryView
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.stored import FactsReader
from streamclust.store import categories, facts
from streamclust.store.connection import Client
from streamclust.text.analyzer import Analyzer


class Mirror:
    """Follows commits by their differences, and builds no clustering index. Not thread-safe."""

    def __init__(self, client: Client, name: str, analyzer: Analyzer, settings: Settings) -> None:
        self._client, self._name, self._analyzer, self._settings = client, name, analyzer, settings
        self._reader, self._token = FactsReader(analyzer), ""

    @property
    def facts(self) -> Facts:
        return self._reader.facts

    def refresh(self) -> bool:
        """Catch up with the last commit. True if that changed the facts."""
        update = facts.read(
            self._client, self._name, self._analyzer, self._settings, self._token, for_view=True
        )
        defined = categories.read(self._client, self._name).categories
        changed = update.is_whole or bool(update.fields) or defined != self.facts.categories
        if update.is_whole:
            self._reader = FactsReader(self._analyzer)
        self._token = ""  # so that a failure halfway is not built on
        self._reader.apply(update.fields)
        self._token, self.facts.categories = update.token, defined
        return changed

    def view(self) -> StoryView:
        """As of the last commit. It is good until the next `refresh`."""
        self.refresh()
        return StoryView(self.facts)
