"""The options that all workbench commands share, and the messages and models that they lead to."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamclust.cli import options, reading
from streamclust.cli.lab_options import Models, Seed
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.config import Settings
    from streamclust.domain.message import Message
    from streamclust.engine import StoryView
    from streamclust.files.message_file import MessageFile
    from streamclust.lab.corpus import Corpus
    from streamclust.text.analyzer import Analyzer


@dataclass
class Inputs:
    as_json: options.Json = False
    seed: Seed = 0
    model: Models = None
    config: options.Config = None
    field: reading.Field = None
    encoding: reading.Encoding = None
    date_order: reading.DateOrder = None

    @cached_property
    def settings(self) -> "Settings":
        from streamclust.config import load_settings

        return load_settings(self.config, models=self.model or None)

    @cached_property
    def analyzer(self) -> "Analyzer":
        from streamclust.text.analyzer import Analyzer

        return Analyzer.of(self.settings)

    def messages(self, file: Path) -> list["Message"]:
        """Those that count: no repeat, no deleted one, and of an edited one its last version."""
        from streamclust.history import History

        history = History(self.analyzer, self.settings)
        for batch in reading.read_file(self.open(file)):
            history.add(batch)
        if not (messages := [message for message, _, _ in history.assignments()]):
            raise UserError(f"{file} holds no messages")
        return messages

    def open(self, file: Path) -> "MessageFile":
        return reading.open_file(file, self.settings, self.field, self.encoding, self.date_order)

    def corpus(self, file: Path) -> "Corpus":
        from streamclust.lab.corpus import Corpus

        return Corpus(self.messages(file), self.analyzer, self.settings)

    def view(self, source: str, redis: str | None) -> "StoryView":
        """The stories of a file, or those that a subscription keeps."""
        if is_file(source):
            from streamclust.engine import view_of
            from streamclust.lab.methods import stream

            corpus = self.corpus(Path(source))
            return view_of(self.analyzer, corpus.messages, stream(corpus)[0])

        from streamclust.config import load_settings
        from streamclust.store.connection import connected
        from streamclust.store.mirror import Mirror

        try:
            with connected(load_settings(self.config, redis=redis)) as client:
                view = Mirror(client, source, self.analyzer, self.settings).view()
        except UserError as error:
            raise UserError(f"there is no file {source}, and as a subscription: {error}") from None
        if not len(view):
            raise UserError(f"the subscription {source} has no messages yet")
        return view


def is_file(source: str) -> bool:
    return source == "-" or (Path(source).exists() and not Path(source).is_dir())


def with_inputs(*, without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of `Inputs`, and hand them to it as its first argument."""
    shared = [one for name, one in inspect.signature(Inputs).parameters.items() if name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            command(Inputs(**{one.name: given.pop(one.name) for one in shared}), **given)

        parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate
