"""The sentences that could be a headline. What they are does not depend on the story or the subscription."""

import math
from collections.abc import Collection, Iterable
from itertools import islice, pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from streamclust.text.analyzer import Analyzer
from streamclust.text.sentences import LONGEST_SENTENCE, sentences
from streamclust.text.text_cache import TextCache

SENTENCES = 3  # from the start of each text


class Candidate(NamedTuple):
    """`form` is how much it looks like a headline, from 0 to 1. Its terms come with their spellings."""

    form: float
    keys: list[int]
    spellings: list[str]


class Candidates:
    def __init__(self) -> None:
        self._openings, self._candidates = TextCache[list[str]](), TextCache[Candidate]()

    def opening(self, text: str) -> list[str]:
        return self._openings.get(text) or self._openings.put(text, opening(text))

    def prepare(self, texts: Iterable[str], analyzer: Analyzer) -> None:
        """Work out at once those of texts that are likely to stand in many stories."""
        self.of({sentence for text in texts for sentence in self.opening(text)}, analyzer)

    def of(self, found: Collection[str], analyzer: Analyzer) -> list[Candidate]:
        """For each of these sentences."""
        known = {sentence: self._candidates.get(sentence) for sentence in found}
        if new := [sentence for sentence, candidate in known.items() if not candidate]:
            offsets, words, _, sources, tokens = analyzer(new)
            spans = zip(tokens.starts[sources].tolist(), tokens.stops[sources].tolist(), strict=True)
            keys, spellings = words["key"].tolist(), [tokens.text[start:stop] for start, stop in spans]
            for sentence, (start, stop) in zip(new, pairwise(offsets.tolist()), strict=True):
                candidate = Candidate(_form(sentence), keys[start:stop], spellings[start:stop])
                known[sentence] = self._candidates.put(sentence, candidate)
        return list(filter(None, known.values()))


_SHARED = WeakKeyDictionary[Analyzer, Candidates]()


def shared_by(analyzer: Analyzer) -> Candidates:
    """Like the analyzer, they are one thread's."""
    return _SHARED.get(analyzer) or _SHARED.setdefault(analyzer, Candidates())


def opening(text: str) -> list[str]:
    return list(islice(sentences(text), SENTENCES))


def as_posted(text: str) -> str:
    """The headline of a text that has no sentence."""
    return " ".join(text[:LONGEST_SENTENCE].split())


def headlines_from(text: str) -> list[str]:
    """All that a post can give."""
    return [*opening(text), as_posted(text)]


def _form(sentence: str) -> float:
    words = sentence.count(" ") + 1 if sentence[:1] < "\u3400" else len(sentence) // 2
    faults = (
        (sentence.endswith("…"), 0.75),
        (sentence[0].islower(), 0.8),
        (sentence.isupper(), 0.85),
        (words < 4, 0.6),
        (words > 20, 0.9),
        ("@" in sentence, 0.85),
        (sentence[-1] in "?!", 0.92),
        (any(map(sentence.__contains__, ("|", " - ", "...", "{", "["))), 0.92),
        (sentence.count('"') % 2 or sentence.count("(") != sentence.count(")"), 0.85),
    )
    return math.prod([factor for found, factor in faults if found])
