"""The posts of the soak, and what each subscription must then say. It uses none of streamclust's code."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

DAY = 86_400
START = 19_676 * DAY
QUERIES = {"Everything": "*", "Acme & Sons": "acme", "Globex 24/7": "globex"}
BRANDS = ("acme", "globex", "initech", "hooli")
EVENTS = 40  # begin each day, and last for three


@dataclass
class Post:
    id: str
    ts: int
    text: str
    author: str
    way: str  # by which it is sent

    @property
    def names(self):
        """Of the subscriptions that it matches."""
        return [name for name, query in QUERIES.items() if query in ("*", self.text.split()[0])]

    def record(self, **more):
        return {"id": self.id, "ts": self.ts, "text": self.text, "author": self.author, **more}


def _word(chance):
    return "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4))


class Ledger:
    """`posts` are those that count now. `counts` has each subscription's other numbers."""

    def __init__(self):
        self.chance, self.posts, self.counts = random.Random(60), {}, defaultdict(Counter)
        self._made, self._events = 0, []
        self._common = [_word(self.chance) for _ in range(3000)]

    def new_day(self, day, ways):
        """A post for each of `ways`. Half are about events. Each has four new words, to fill the caches."""
        chance = self.chance
        begun = [[chance.choice(BRANDS), *(_word(chance) for _ in range(8))] for _ in range(EVENTS)]
        self._events = self._events[-2 * EVENTS :] + begun
        times = sorted(START + day * DAY + chance.randrange(1, DAY) for _ in ways)
        posts = [
            self._post(ts, way, day) for ts, way in zip(times, chance.sample(ways, len(ways)), strict=True)
        ]
        self.posts |= {post.id: post for post in posts}
        return posts

    def too_old(self, day):
        post = self._post(START + (day - 30) * DAY, "api", day)
        self._count(post.names, "too_old")
        return post.record()

    def repeat(self, post):
        self._count(post.names, "duplicates")
        return post.record()

    def edit(self, post):
        """One in four names another brand from now on, and so leaves a subscription or enters one."""
        before, (brand, rest) = set(post.names), post.text.split(" ", 1)
        post.text = f"{self.chance.choice(BRANDS) if self.chance.random() < 1 / 3 else brand} {rest} updated"
        has_moved = before != set(post.names)  # where it is new, only its own time can place it
        self._count(before & set(post.names), "edited")
        self._count(before - set(post.names), "removed")
        return {"id": post.id, "text": post.text, "edited": True} | ({"ts": post.ts} if has_moved else {})

    def remove(self, post):
        self._count(self.posts.pop(post.id).names, "removed")
        return {"id": post.id, "deleted": True}

    def of(self, name):
        return [post for post in self.posts.values() if name in post.names]

    def _post(self, ts, way, day):
        chance, self._made = self.chance, self._made + 1
        brand, *words = chance.choice(self._events)
        words = chance.sample(words, 8) if chance.random() < 0.5 else []
        words += chance.sample(self._common, 9 - len(words))
        words += [_word(chance) for _ in range(3)]
        # An author writes on one day only, so that all that an erasure names is still kept.
        author = f"writer{day}x{chance.randrange(200)}"
        return Post(f"p{self._made}", ts, f"{brand} {' '.join(words)} ref{self._made}", author, way)

    def _count(self, names, field):
        for name in names:
            self.counts[name][field] += 1
