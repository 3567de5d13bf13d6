"""Messages held in memory, with what every method needs to know about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab import scores
from streamclust.lab.bag import LSI_DIMENSIONS, Bag, lsi, tfidf
from streamclust.lab.geometry import Matrix
from streamclust.lab.plan import Space
from streamclust.text.analyzer import Analyzer


@dataclass
class Corpus:
    messages: Sequence[Message]
    analyzer: Analyzer
    settings: Settings

    def __post_init__(self) -> None:
        if not self.messages:
            raise UserError("there are no messages to work on")

    @cached_property
    def labels(self) -> scores.Labels:
        return scores.number([message.label for message in self.messages])

    @cached_property
    def bag(self) -> Bag:
        return Bag.of([message.text for message in self.messages], self.analyzer.tokenizer)

    def vectors(self, space: Space, seed: int, k: int | None = None) -> Matrix:
        """A unit vector for each message; zero for a message without words."""
        weighted = tfidf(
            self.bag.by_class(self.analyzer.vocabulary) if space == "classes" else self.bag.with_characters()
        )
        # A few broad clusters show in the strongest directions; the weaker ones only blur them.
        dimensions = min(max(3 * k, 10), LSI_DIMENSIONS) if k else LSI_DIMENSIONS
        return lsi(weighted, dimensions, seed) if space == "lsi" else weighted
