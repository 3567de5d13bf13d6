"""A copy of a subscription on a server whose worker runs only when a test says so."""

import itertools
from contextlib import contextmanager

import httpx

from streamclust.config import Settings
from streamclust.store import edits, keys, subscriptions
from streamclust.store.connection import connect
from tests.servers import until
from tests.service.bench import Bench
from tests.web.site import DIVIDEND, OUTAGE, ROBBERY

_numbers = itertools.count()


class Unattended:
    """`outage`, `dividend` and `robbery` are the ids of its stories, of 12, 8 and 6 messages."""

    def __init__(self, original, redis_url, url):
        self.original, self.url, self.name = original, url, f"Copy {next(_numbers)}"
        self._settings = Settings(redis=redis_url)
        self.client = connect(self._settings)
        self.http = httpx.Client(base_url=f"{url}/api/subscriptions/{self.name}/", timeout=120)
        self.outage, self.dividend, self.robbery = (
            original.story(text)["id"] for text in (OUTAGE, DIVIDEND, ROBBERY)
        )
        self.subscribe()

    def subscribe(self):
        self.created = subscriptions.add(self.client, self.name, self.original.tag).created
        source, own = keys.of(self.original.name), keys.of(self.name)
        for key in ("facts", "headlines"):
            dumped = self.original.site.redis.client.dump(getattr(source, key))
            self.client.restore(getattr(own, key), 0, dumped, replace=True)

    def unsubscribe(self):
        subscriptions.remove(self.client, self.name)

    def put(self, id, type, story, **fields):
        return self.http.put(f"edits/{id}", json={"type": type, "story": story, **fields})

    def waiting(self):
        return [one.edit for one in edits.unapplied(self.client, self.name) if one.state == "waiting"]

    def sizes(self):
        return sorted((story["size"] for story in self.http.get("stories").json()["stories"]), reverse=True)

    @contextmanager
    def working(self):
        with Bench(self.client, self._settings).working():
            yield
            until(lambda: not self.waiting())

    def work(self):
        with self.working():
            pass
