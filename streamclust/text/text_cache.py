"""A cache of results by text, so that the next subscription with the same texts need not repeat the work."""

from typing import Generic, TypeVar

T = TypeVar("T")


class TextCache(Generic[T]):
    """It holds a new and an old generation, each of `characters`.

    When the new one is full, the old is dropped.
    """

    def __init__(self, characters: int = 1_000_000) -> None:
        self._most = characters
        self._new, self._old, self._characters = dict[str, T](), dict[str, T](), 0

    def __bool__(self) -> bool:
        return bool(self._new or self._old)

    def get(self, text: str) -> T | None:
        """What is asked for moves to the new generation, so a headline in use is never dropped."""
        return self._new.get(text) or ((found := self._old.get(text)) and self.put(text, found))

    def put(self, text: str, value: T) -> T:
        self._characters += len(text) + 50  # even a short text's result takes some memory
        if self._characters > self._most:
            self._new, self._old, self._characters = {}, self._new, 0
        self._new[text] = value
        return value
