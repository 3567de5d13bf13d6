"""What has lately been worked out from texts, for the next subscription that has the same ones."""

from typing import Generic, TypeVar

T = TypeVar("T")


class TextCache(Generic[T]):
    """It has two generations of texts, each of this many characters."""

    def __init__(self, characters: int = 1_000_000) -> None:
        self._most = characters
        self._new, self._old, self._characters = dict[str, T](), dict[str, T](), 0

    def __bool__(self) -> bool:
        return bool(self._new or self._old)

    def get(self, text: str) -> T | None:
        """What is asked for moves to the new generation, so a headline in use is never dropped."""
        return self._new.get(text) or ((found := self._old.get(text)) and self.put(text, found))

    def put(self, text: str, value: T) -> T:
        self._characters += len(text) + 50  # what is kept for a short one is not short
        if self._characters > self._most:
            self._new, self._old, self._characters = {}, self._new, 0
        self._new[text] = value
        return value
