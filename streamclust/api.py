"""Clustering a list of texts from Python."""

from collections.abc import Iterable
from typing import NamedTuple

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.history import History
from streamclust.message import Message, version
from streamclust.story import Story
from streamclust.text.analyzer import Analyzer


class Clustering(NamedTuple):
    """`labels` and `macros` have an id for each text, in order: -1 for one that was edited or deleted.

    `stories` are the best ones, best first.
    """

    stories: list[Story]
    labels: list[int]
    macros: list[int]


def cluster(
    texts: Iterable[str | Message],
    *,
    top: int = 20,
    granularity: float = Settings().granularity,
    models: Iterable[str] = Settings().models,
) -> Clustering:
    """Group texts into stories, as `streamclust cluster` does. To add them as they come, use `History`.

    Args:
        texts: Oldest first. A `Message` can carry a time and an author, which make for better stories.
        top: How many stories to describe.
        granularity: Towards 0 only near-duplicates come together, towards 1 whole topics.
        models: Class models, by bundled name or file.

    >>> found = cluster(["Ferry runs aground near Tallinn", "Tea prices soar", "Tallinn ferry is aground"])
    >>> found.labels
    [1, 2, 1]
    >>> found.stories[0].headline
    'Ferry runs aground near Tallinn'
    """
    if isinstance(texts, str):
        raise UserError("cluster takes a list of texts, not one text")
    if not 0 <= granularity <= 1:
        raise UserError(f"granularity must be from 0 to 1, not {granularity}")
    messages = [_message(text, position) for position, text in enumerate(texts)]
    # Room for all the ids, so that no repeat is taken for new.
    settings = Settings(granularity=granularity, capacity=max(Settings().capacity, len(messages) // 8))
    history = History(Analyzer.load(tuple(models)), settings)
    history.add(messages)
    places = list(history.assignments())
    named = {version(message): place for message, *place in places if message.id is not None}
    unnamed = iter(place for message, *place in places if message.id in (None, ""))
    labels, macros = [], []
    for message in messages:
        # A repeat was not taken, and gets the story of its first message.
        is_unnamed = message.id in (None, "") and not message.deleted
        story, macro = next(unnamed) if is_unnamed else named.get(version(message), (-1, -1))
        labels.append(story)
        macros.append(macro)
    return Clustering(history.top(top), labels, macros)


def _message(text: str | Message, position: int) -> Message:
    if isinstance(text, str):
        return Message(text)
    if isinstance(text, Message):
        return text
    raise UserError(f"text {position} is {text!r:.40}; each must be a str or a Message")
