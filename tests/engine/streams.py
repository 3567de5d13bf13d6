"""Made-up streams, and a dictionary in place of Redis."""

import random
from functools import cache

from streamclust.config import Settings
from streamclust.engine import Engine
from streamclust.message import Message
from streamclust.text.analyzer import Analyzer

START, HOUR, DAY = 1_700_000_000, 3600, 86400
analyzer = cache(Analyzer.load)


def word(number):
    """A word that no language has."""
    return "zq" + "".join("bcdfghklmnpt"[int(digit)] for digit in f"{number:05}") + "x"


def about(words, count, seed=0, length=5, **fields):
    """Different texts drawn from the same words."""
    rng = random.Random(seed)
    return [Message(" ".join(word(w) for w in rng.sample(words, length)), **fields) for _ in range(count)]


def noise(count, seed=0, **fields):
    return about(range(50_000, 99_999), count, seed, **fields)


def stream(seed, count, step=600):
    """Overlapping topics that come and go, with reposts, repeated ids, empty texts and wild times."""
    rng, messages = random.Random(seed), []
    for n in range(count):
        topic = n // 40 + rng.randrange(4)
        words = [word(6 * topic + rng.randrange(11)) for _ in range(rng.randrange(7))]
        text = " ".join(words + [word(rng.randrange(1000, 3000)) for _ in range(rng.randrange(3))])
        if messages and rng.random() < 0.15:
            text = f"RT @someone: {rng.choice(messages[-50:]).text}"
        ts = rng.choices([START + n * step, None, 0, START * 3, START + n * step - DAY], [90, 3, 1, 1, 5])[0]
        id = rng.choices([n, None, rng.randrange(n + 1)], [90, 5, 5])[0]
        messages.append(Message(text, id=id, ts=ts, author=rng.choice([None, f"a{rng.randrange(50)}"])))
    return messages


def engine_of(messages=(), **settings):
    engine = Engine(analyzer(), Settings(**settings))
    engine.add(messages)
    return engine


def story_ids(engine):
    return engine.view().story_ids.tolist()


class Store:
    def __init__(self):
        self.messages, self.stories, self.events = {}, {}, []

    def save(self, engine):
        changes = engine.changes()
        for stored, fields in ((self.messages, changes.messages), (self.stories, changes.stories)):
            for name, value in fields.items():
                assert value is None or stored is self.stories or name not in stored, "a block was rewritten"
                if value is None:
                    stored.pop(name, None)
                else:
                    stored[name] = value
        self.events += changes.events
        return self

    def open(self, with_analyzer=None, **settings):
        return Engine.restore(with_analyzer or analyzer(), Settings(**settings), self.messages, self.stories)

    def size(self):
        return sum(map(len, [*self.messages.values(), *self.stories.values()]))

    def types(self, story):
        return [event.type for event in self.events if event.story == story]
