"""Answers that many readers share."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedAnswers(Generic[T]):
    """Runs a blocking `load(key)` once for everybody who asks meanwhile or in the `seconds` after."""

    def __init__(self, load: Callable[[str], T], seconds: float) -> None:
        self._load, self._seconds = load, seconds
        self._answers: dict[str, asyncio.Task[T]] = {}

    async def get(self, key: str) -> T:
        if (answer := self._answers.get(key)) is None:
            answer = self._answers[key] = asyncio.create_task(asyncio.to_thread(self._load, key))
            later = asyncio.get_running_loop().call_later
            answer.add_done_callback(lambda _: later(self._seconds, self.forget, key))
        return await asyncio.shield(answer)  # one reader's leaving must not cancel it for all

    def forget(self, key: str) -> None:
        self._answers.pop(key, None)
