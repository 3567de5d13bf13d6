"""What `up` runs, but for its collector: a Redis with the stream, a worker and the HTTP server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from streamclust.config import Settings
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import subscriptions
from streamclust.store.stream import chunks
from streamclust.store.stream.topic import StreamTopic
from streamclust.web.server import serving
from tests.servers import RedisServer, until


def path(name, rest=""):
    return f"subscriptions/{quote(name, safe='')}{rest}"


class Install:
    def __init__(self, client, settings, url):
        self.client, self.settings, self.url = client, settings, url
        self.http = httpx.Client(base_url=f"{url}/api/", timeout=120)

    def get(self, address, **parameters):
        return self.http.get(address, params=parameters).raise_for_status().json()

    def post(self, posts):
        self.http.post("messages", json=posts).raise_for_status()

    def subscribe(self, name, query=None, matched=0):
        self.http.put(path(name), json={"query": query}).raise_for_status()
        until(lambda: (one := self.get(path(name)))["state"] == "live" and one["matched"] == matched, 300)

    def unsubscribe_all(self):
        for one in subscriptions.listed(self.client):
            self.http.delete(path(one.name))


@contextmanager
def running_install(directory):
    with RedisServer(directory) as redis, ThreadPoolExecutor(1) as pool:
        settings = Settings(listen="127.0.0.1:0").for_up(directory, redis.url)
        chunks.create(redis.client, 1 << 30)
        worker = Worker(StreamTopic(redis.client, settings), ClusteringJob(redis.client, settings))
        work = pool.submit(worker.run)
        try:
            with serving(settings, worker.probe) as url:
                yield Install(redis.client, settings, url)
        finally:
            worker.stop()
        work.result()
