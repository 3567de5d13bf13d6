"""Made-up streams, and a dictionary in place of Redis."""

import random
from functools import cache

from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.story import Selection
from streamclust.engine import Engine, StoryView
from streamclust.engine.facts.marks import ERASED, UNMARKED
from streamclust.engine.facts.stored import FactsReader
from streamclust.text.analyzer import Analyzer

START, HOUR, DAY = 1_700_000_000, 3600, 86400
analyzer = cache(Analyzer.load)


def word(number):
    """A word that no language has."""
    return "zq" + "o".join("bdfgklmnpr"[int(digit)] for digit in f"{number:05}") + "x"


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


def revised(messages, seed):
    """The same with replays, edits and deletions of earlier ones."""
    rng, mixed = random.Random(seed), []
    for n, message in enumerate(messages):
        mixed.append(message)
        old, chance = messages[rng.randrange(max(n - 200, 0), n + 1)], rng.random()
        if old.id is None or chance > 0.12:
            continue
        longer = f"{old.text} {word(rng.randrange(50))}"
        changes = [{}, {"text": longer}, {"text": longer, "edited": True}, {"text": "", "deleted": True}]
        mixed.append(replace(old, **rng.choice(changes)))
    return mixed


def timed(messages, start, step):
    for n, message in enumerate(messages):
        message.ts = start + n * step
    return messages


def numbered(messages, first=1):
    for n, message in enumerate(messages, first):
        message.id = n
    return messages


def engine_of(messages=(), **settings):
    engine = Engine(analyzer(), Settings(**settings))
    engine.add(messages)
    return engine


def volume(view, ids, since, until, steps):
    """A row for each of these stories, and a last one for all others."""
    return view.selected().volume(ids, since, until, steps).sum(axis=1)


def hidden_stories(view, n):
    return view.selected(Selection(hidden=True)).stories(n)


def story_ids(engine):
    return engine.view().story_ids.tolist()


class Store:
    """`mirror` follows the commits by their differences."""

    def __init__(self):
        self.fields, self.events, self.mirror = {}, [], FactsReader(analyzer())

    def save(self, engine):
        if retraction := engine.retraction:
            for at in retraction.among([(event.headline, marks) for event, marks in self.events]):
                self.events[at] = (replace(self.events[at][0], headline=ERASED), UNMARKED)
        fields, events = engine.changes()
        self.fields = {name: value for name, value in (self.fields | fields).items() if value is not None}
        self.events += events
        self.mirror.apply(fields)
        return self

    def open(self, with_analyzer=None, **settings):
        return Engine(with_analyzer or analyzer(), Settings(**settings), dict(self.fields))

    def view(self):
        return StoryView(self.mirror.facts)

    def size(self):
        return sum(map(len, self.fields.values()))

    def of_type(self, kind):
        return [event for event, _ in self.events if event.type == kind]

    def types(self, story):
        return [event.type for event, _ in self.events if event.story == story]
