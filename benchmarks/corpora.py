"""What the engine's benchmarks share: a file of messages, and its scores under the engine."""

import re
from functools import cache
from unittest.mock import patch

import numpy as np

from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.engine.clustering.affinity import WEIGHTS
from streamclust.files.message_file import read_messages
from streamclust.lab.scores import b_cubed, largest_share, number
from streamclust.text.analyzer import Analyzer

bundled = cache(Analyzer.load)


def weights(changed):
    """Engines made inside this context use other affinity weights."""
    return patch.dict(WEIGHTS, changed)


class Remembering(Analyzer):
    """For a corpus that is clustered many times, in the same batches."""

    def __init__(self, models):
        super().__init__(models)
        self._analyse = cache(super().words)

    def words(self, texts):
        return self._analyse(tuple(texts))


class Corpus:
    def __init__(self, messages):
        self.messages = messages
        self.labels = number([message.label for message in messages])
        self.labelled = bool((self.labels >= 0).any())
        self.russian = np.array([bool(re.search("[а-я]{3}", message.text)) for message in messages])
        self._analyzer = Remembering(bundled().models)

    @classmethod
    def read(cls, file):
        return cls([message for batch in read_messages(file) for message in batch])

    def part(self, start, stop):
        return Corpus(self.messages[start:stop])

    def stories(self, analyzer=None, retention="9999w"):
        engine = Engine(analyzer or self._analyzer, Settings(retention=retention))
        engine.add(self.messages)
        return engine.view().story_ids

    def b_cubed(self, analyzer=None):
        return b_cubed(self.labels, self.stories(analyzer))[0]

    @property
    def bilingual(self):
        return 0.05 < self.russian.mean() < 0.95

    def cross_language(self, stories):
        """F1 of the English messages that each labelled Russian one shares a story with."""
        asked, english = self.russian & (self.labels >= 0), ~self.russian
        true, found = (column[asked, None] == column[english] for column in (self.labels, stories))
        hits = (true & found).sum(axis=1)
        precision, recall = (
            np.mean((hits / np.maximum(n, 1))[n > 0]) if n.any() else 0
            for n in (found.sum(axis=1), true.sum(axis=1))
        )
        return 2 * precision * recall / max(precision + recall, 1e-9)

    def merit(self):
        """B-cubed F1, or for two languages its mean with the cross-language F1."""
        stories = self.stories()
        score = b_cubed(self.labels, stories)[0]
        return (score + self.cross_language(stories)) / 2 if self.bilingual else score

    def largest_share(self):
        return largest_share(self.stories())


def textclust(texts):
    """The peer, at its authors' settings."""
    from river import cluster, feature_extraction

    words = feature_extraction.BagOfWords(lowercase=True)
    model = cluster.TextClust(real_time_fading=False, fading_factor=0.01, tgap=200, auto_r=True, sigma=0.5)
    for text in texts:
        model.learn_one(words.transform_one(text))
