"""What the engine's benchmarks share: a file of messages, and its scores under the engine."""

from functools import cache
from unittest.mock import patch

from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.engine.clustering.affinity import WEIGHTS
from streamclust.files.message_file import read_messages
from streamclust.lab.scores import agreement, largest_share, number
from streamclust.text.analyzer import Analyzer

bundled = cache(Analyzer.load)


def weights(changed):
    """Engines made inside this context use other affinity weights."""
    return patch.dict(WEIGHTS, changed)


class Corpus:
    def __init__(self, messages):
        self.messages = messages
        self.labels = number([message.label for message in messages])
        self.labelled = bool((self.labels >= 0).any())

    @classmethod
    def read(cls, file):
        return cls([message for batch in read_messages(file) for message in batch])

    def head(self, count):
        return Corpus(self.messages[:count])

    def stories(self, analyzer=None, retention="9999w"):
        engine = Engine(analyzer or bundled(), Settings(retention=retention))
        engine.add(self.messages)
        return engine.view().story_ids

    def b_cubed(self, analyzer=None):
        return agreement(self.labels, self.stories(analyzer)).b3

    def largest_share(self):
        return largest_share(self.stories())


def textclust(texts):
    """The peer, at its authors' settings."""
    from river import cluster, feature_extraction

    words = feature_extraction.BagOfWords(lowercase=True)
    model = cluster.TextClust(real_time_fading=False, fading_factor=0.01, tgap=200, auto_r=True, sigma=0.5)
    for text in texts:
        model.learn_one(words.transform_one(text))
