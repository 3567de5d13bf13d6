"""The messages or stories nearest to a text, by cosine in LSI space."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse

from streamclust.domain.message import Message
from streamclust.engine import StoryView
from streamclust.errors import UserError
from streamclust.lab.bag import LSI_DIMENSIONS, Bag, lsi, tfidf
from streamclust.lab.geometry import Matrix, unit
from streamclust.text.tokens import Tokenizer

_UNRELATED = 1e-3  # a cosine this small is rounding error


class NearMessage(msgspec.Struct):
    """The earliest of the `copies` messages that have this text."""

    cosine: float
    id: str | int | None
    text: str
    copies: int


class NearStory(msgspec.Struct):
    cosine: float
    id: int
    headline: str
    size: int


def near_messages(text: str, messages: Sequence[Message], top: int, seed: int) -> list[NearMessage]:
    copies: dict[str, list[Message]] = {}
    for message in messages:
        copies.setdefault(message.text, []).append(message)
    groups = list(copies.values())
    vectors, wanted = _in_lsi_space(list(copies), text, seed)
    return [
        NearMessage(cosine, groups[row][0].id, groups[row][0].text, len(groups[row]))
        for row, cosine in _nearest(vectors, wanted, top)
    ]


def near_stories(text: str, view: StoryView, top: int, seed: int) -> list[NearStory]:
    """The stories nearest to a text. A story's vector is the sum of its messages' vectors."""
    vectors, wanted = _in_lsi_space([message.text for message in view.messages], text, seed)
    ids, story_of = np.unique(view.story_ids, return_inverse=True)
    members = sparse.csr_array((view.story_ids >= 0, (story_of, np.arange(len(story_of)))), dtype=np.float32)
    found = (
        (cosine, view.story(int(ids[row]))) for row, cosine in _nearest(unit(members @ vectors), wanted, top)
    )
    return [NearStory(cosine, story.id, story.headline, story.size) for cosine, story in found if story]


def _in_lsi_space(texts: list[str], wanted: str, seed: int) -> tuple[Matrix, Matrix]:
    """The space is made from `texts` alone, and `wanted` is then placed in it."""
    counts = Bag.of([*texts, wanted], Tokenizer()).with_characters()
    if not (counts[:-1] @ counts[-1:].T).nnz:
        raise UserError("no word of that text occurs in the messages")
    vectors = lsi(tfidf(counts, learn_from=slice(-1)), LSI_DIMENSIONS, seed, learn_from=slice(-1))
    return vectors[:-1], vectors[-1]


def _nearest(vectors: Matrix, wanted: Matrix, top: int) -> list[tuple[int, float]]:
    cosines = np.minimum(vectors @ wanted, 1)
    rows = np.argsort(-cosines, kind="stable")[:top]
    return [(int(row), float(cosines[row])) for row in rows if cosines[row] > _UNRELATED]
