"""The texts of one story, as a summary reads them."""

from streamclust.engine.facts.window import Window
from streamclust.engine.view.summaries import candidates


class StoryTexts(dict[int, str]):
    """Texts by their row in the window. Each is unpacked only once."""

    def __init__(self, window: Window) -> None:
        self._messages, self.shared = window.messages, candidates.shared_by(window.analyzer)

    def __missing__(self, row: int) -> str:
        text = self[row] = self._messages[row].text
        return text

    def opening(self, row: int) -> dict[str, float]:
        return self.shared.opening(self[row])

    def language(self, row: int) -> str | None:
        return self.shared.language(self[row])
