"""A check of a class model: how well do its classes, in place of words, tell labelled texts apart?"""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from scipy import sparse

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab import scores
from streamclust.lab.bag import Bag, tfidf
from streamclust.lab.geometry import cosine_blocks
from streamclust.text.tokens import Tokenizer
from streamclust.text.vocabulary import Vocabulary

NEIGHBOURS = 10


class Accuracy(msgspec.Struct):
    """The share of test texts that got their label, with nearness judged in this way."""

    nearness: str
    classes: float
    words: float


class Classification:
    """Each test text takes the label that its nearest training texts vote for, weighted by nearness."""

    def __init__(self, train: Sequence[Message], test: Sequence[Message]) -> None:
        train, test = _labelled(train, "training"), _labelled(test, "test")
        labels = scores.number([message.label for message in (*train, *test)])
        self._known, self._wanted = labels[: len(train)], labels[len(train) :]
        if not np.isin(self._wanted, self._known).any():
            raise UserError("the training and the test file have no label in common")
        self.bag = Bag.of([message.text for message in (*train, *test)], Tokenizer())

    def check(self, vocabulary: Vocabulary, advance: Callable[[], object]) -> list[Accuracy]:
        classes, found = self.bag.by_class(vocabulary), []
        for nearness, accuracy in (("shared_count", self.by_shared_count), ("tfidf_cosine", self.by_cosine)):
            found.append(Accuracy(nearness, accuracy(classes), accuracy(self.bag.counts)))
            advance()
        return found

    def by_shared_count(self, counts: sparse.csr_array) -> float:
        return self._accuracy(counts.sign())

    def by_cosine(self, counts: sparse.csr_array) -> float:
        return self._accuracy(tfidf(counts, learn_from=slice(len(self._known))))

    def _accuracy(self, vectors: sparse.csr_array) -> float:
        size = len(self._known)
        neighbours, right = min(NEIGHBOURS, size), 0
        for rows, nearness in cosine_blocks(vectors[size:], vectors[:size]):
            nearest = np.argpartition(-nearness, neighbours - 1, axis=1)[:, :neighbours]
            votes = np.zeros((len(nearest), self._known.max() + 1))
            texts = np.arange(len(nearest))[:, None]
            np.add.at(votes, (texts, self._known[nearest]), nearness[texts, nearest])
            right += int((votes.argmax(axis=1) == self._wanted[rows]).sum())
        return right / len(self._wanted)


def _labelled(messages: Sequence[Message], role: str) -> list[Message]:
    if found := [message for message in messages if message.label not in (None, "")]:
        return found
    raise UserError(
        f"the {role} file has no labels; add a `label` column, or name one with --field label=NAME"
    )
