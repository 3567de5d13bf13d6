"""The broad themes behind the stories: topics, with their words, shares and headlines."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.engine import StoryView
from streamclust.errors import UserError
from streamclust.lab import topics
from streamclust.lab.bag import Bag
from streamclust.lab.plan import ThemeMethod
from streamclust.text.analyzer import Analyzer
from streamclust.text.vocabulary import Vocabulary

_MOST_WORDS = 10_000
_COMMON_RARITY = 7.2  # words more common than this in the language, such as "just" and "очень", mark no theme
_EVERYWHERE = 0.5  # nor do words in more than this share of the messages, such as the subscription's own
_EXAMPLES = 3


class Theme(msgspec.Struct):
    """`share` is its mean part in the messages that have any theme."""

    id: int
    share: float
    coherence: float
    words: list[str]
    headlines: list[str]


class Themes:
    """The themes of a view's messages, largest first.

    Attributes:
        mixtures: A row for each message and a column for each theme.
        curve: The mean coherence at each number of topics that was tried. The best is kept.
    """

    def __init__(
        self,
        view: StoryView,
        analyzer: Analyzer,
        method: ThemeMethod,
        sizes: Sequence[int],
        seed: int,
        advance: Callable[[], object],
    ) -> None:
        bag = Bag.of([message.text for message in view.messages], analyzer.tokenizer)
        columns = _telling_words(bag, analyzer.vocabulary)
        counts = bag.counts[:, columns]
        tried = []
        for size in sizes:
            found = topics.fit(counts, method, size, seed)
            tried.append((found, [topics.coherence(counts, words) for words in found.top_words]))
            advance()
        self.curve = [(len(coherences), float(np.mean(coherences))) for _, coherences in tried]
        best, coherences = max(tried, key=lambda one: np.mean(one[1]))

        shares = best.mixtures.sum(axis=0) / best.mixtures.sum()
        order, top_words = np.argsort(-shares, kind="stable"), best.top_words
        self.mixtures = best.mixtures[:, order]
        self.themes = [
            Theme(
                id=place,
                share=float(shares[topic]),
                coherence=coherences[topic],
                words=[bag.words[column] for column in columns[top_words[topic]]],
                headlines=_headlines(view, best.mixtures[:, topic]),
            )
            for place, topic in enumerate(order)
        ]


def _telling_words(bag: Bag, vocabulary: Vocabulary) -> NDArray[np.int64]:
    """The columns of the words that can tell themes apart. The class models serve as stop lists."""
    spread = np.bincount(bag.counts.indices)
    telling = (spread > 1) & (spread <= _EVERYWHERE * bag.counts.shape[0])
    telling &= [len(word) > 1 and not word[0].isdigit() and word != "rt" for word in bag.words]
    telling &= vocabulary.look_up(bag.keys, bag.words)[1] >= _COMMON_RARITY
    if telling.sum() < 2:
        raise UserError("too few words recur in these messages to find themes; give it more")
    return np.flatnonzero(telling)[np.argsort(-spread[telling], kind="stable")[:_MOST_WORDS]]


def _headlines(view: StoryView, parts: topics.Weights) -> list[str]:
    """The headlines of the stories that hold most of the theme, and little else."""
    ids, story_of = np.unique(view.story_ids, return_inverse=True)
    held = np.bincount(story_of, parts)
    merit = np.sqrt(held) * (held / np.bincount(story_of)) ** 3
    ranked = np.argsort(-merit, kind="stable")[: 3 * _EXAMPLES]
    stories = (view.story(int(ids[place])) for place in ranked if merit[place] > 0)
    return list(dict.fromkeys(story.headline for story in stories if story))[:_EXAMPLES]
