"""A call to the engine costs as much as twenty messages do, so a history gathers those that come singly."""

from collections.abc import Sequence

import msgspec
from msgspec import msgpack

from streamclust.domain.message import TONES, Message
from streamclust.engine.engine import Engine
from streamclust.errors import UserError

_FEW = 100  # messages in a call
_ENOUGH = 2000  # to hand over

_checked = msgpack.Decoder(list[Message]).decode


class Gathering:
    """For an engine to which nothing is too old. Its result does not depend on the batches."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._held, self._ids = engine, list[Message](), set[str]()

    @property
    def engine(self) -> Engine:
        """Once it has taken all that was held."""
        held, self._held, self._ids = self._held, [], set()
        if held:
            self._engine.add(held)
        return self._engine

    def add(self, messages: Sequence[Message]) -> int:
        """As `Engine.add`. Only those that are sure to count as new are held."""
        if odd := {message.tone for message in messages} - {None, *TONES}:
            raise UserError(
                f"a message's tone is {odd.pop()!r}; use 'positive', 'neutral', 'negative' or None"
            )
        if not (len(messages) <= _FEW and len(self._held) < _ENOUGH and _are_ordinary(messages)):
            return self.engine.add(messages)
        ids = [str(message.id) for message in messages if message.id is not None]
        if len(set(ids) - self._ids) < len(ids) or self._engine.may_know(messages):
            return self.engine.add(messages)
        self._held += messages
        self._ids.update(ids)
        return len(messages)


def _are_ordinary(messages: Sequence[Message]) -> bool:
    """A field of the wrong type must raise its error in the call that brought it."""
    try:
        _checked(msgpack.encode(messages))
        return all(type(one) is Message and not (one.edited or one.deleted) for one in messages)
    except (TypeError, ValueError, OverflowError, msgspec.ValidationError):
        return False
