"""A real Redis, worker and HTTP server, and a small invented stream for them."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import quote

import httpx
import msgspec

from streamclust.config import Settings
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import subscriptions
from streamclust.web.server import serving
from tests.memory_topic import MemoryTopic
from tests.servers import RedisServer, free_port, until

TOKEN = "correct horse батарейка and a staple"  # so long that no test's wrong guesses lock it out
HOUR = 3600
NOON = datetime(2015, 7, 31, 12, tzinfo=UTC).timestamp()  # in the past, as a replayed stream is

OUTAGE = "Card payments fail across Lisbon after a processing outage at Otterbank"
DIVIDEND = "Shareholders approve a record dividend of 14 euros at the annual meeting"
ROBBERY = "Полиция задержала грабителей инкассаторской машины в Самаре"
MUSEUM = "The maritime museum opens an exhibition of Venetian glass on Saturday"


class Site:
    def __init__(self, redis, topic, url):
        self.redis, self.topic, self.url = redis, topic, url
        self._numbers = itertools.count()

    def watch(self, name=None):
        """A new subscription, which gets only what is posted through it."""
        number = next(self._numbers)
        return Watch(self, name or f"Brand {number}", f"#watch{number}")


class Watch:
    def __init__(self, site, name, tag):
        self.site, self.name, self.tag, self.sent = site, name, tag, 0
        subscriptions.add(site.redis.client, name, tag)
        self.http = httpx.Client(
            base_url=f"{site.url}/api/subscriptions/{quote(name, safe='')}/", timeout=120
        )

    def post(self, text, times, ts=NOON, **fields):
        """Copies of a text a minute apart, each by another author, the last at `ts`."""
        for left in reversed(range(times)):
            self.sent += 1
            message = {"text": f"{text} {self.tag}", "ts": ts - 60 * left, "author": f"reader{self.sent}"}
            self.site.topic.append(msgspec.json.encode(message | fields))
        return self

    def settle(self):
        until(lambda: all(self.get(path)["matched"] == self.sent for path in ("headlines", "stories")), 300)
        return self

    def fill(self):
        """Three stories: one two days old, one from last night and one from just now."""
        self.post(ROBBERY, 6, NOON - 48 * HOUR).post(DIVIDEND, 8, NOON - 10 * HOUR)
        self.post(OUTAGE, 9, NOON - 600, source="twitter").post(
            f"{OUTAGE}, and cash machines in Porto are down too", 3, source="vk"
        )
        return self.settle()

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()

    def story_headed(self, headline):
        (found,) = (one for one in self.get("stories")["stories"] if one["headline"] == headline)
        return found

    def story(self, text):
        (found,) = (one for one in self.get("stories")["stories"] if text in one["first_message"]["text"])
        return found


def _own_ports():
    """A preview asks Kafka, and must not find yours."""
    return {"listen": "127.0.0.1:0", "kafka": f"127.0.0.1:{free_port()}"}


@contextmanager
def running_site(directory):
    with RedisServer(directory) as redis, ThreadPoolExecutor(1) as pool:
        settings, topic = Settings(redis=redis.url, **_own_ports()), MemoryTopic()
        worker = Worker(topic, ClusteringJob(redis.client, settings))
        work = pool.submit(worker.run)
        try:
            with serving(settings, worker.probe) as url:
                yield Site(redis, topic, url)
        finally:
            worker.stop()
        work.result()


def alone(redis_url, **settings):
    """A server with no worker beside it."""
    settings = Settings(redis=redis_url, **_own_ports() | settings)
    return serving(settings, lambda probe: (200, probe.encode()))
