"""The worker in a thread, on a real Redis and a topic in memory."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
import pytest

from streamclust.domain.message import Message
from streamclust.domain.topic import Share
from streamclust.feeding import open_writer
from streamclust.service import worker as loop
from streamclust.service.clustering import ClusteringJob
from streamclust.store import reader, subscriptions
from streamclust.store.mirror import Mirror
from streamclust.store.stream import chunks
from streamclust.store.stream.topic import StreamTopic
from tests.memory_topic import MemoryTopic
from tests.servers import until
from tests.service.harness import analyzer, samples, value

on_both_topics = pytest.mark.parametrize("bench", ["memory", "stream"], indirect=True)


class Bench:
    def __init__(self, client, settings):
        self.client, self.settings, self.topic = client, settings, MemoryTopic()

    def subscribe(self, name="all", query="*", since=None):
        subscriptions.add(self.client, name, query, since)

    def send(self, records):
        for record in records:
            self.topic.append(value(record))

    @contextmanager
    def working(self, topic=None, job=ClusteringJob, **changes):
        settings = msgspec.structs.replace(self.settings, **changes)
        worker = loop.Worker(topic or self.topic, job(self.client, settings))
        with ThreadPoolExecutor() as pool:
            self.running = running = pool.submit(worker.run)
            try:
                yield worker
            finally:
                worker.stop()
                running.result()

    def counts(self, count, name="all"):
        until(lambda: self.running.done() or self.page(name)["matched"] >= count, 200)
        assert self.page(name)["matched"] == reader.status(self.client, name).matched == count

    def page(self, name="all"):
        return json.loads(reader.front_page(self.client, name))

    def status(self, name="all"):
        return reader.status(self.client, name)

    def settled(self, name="all", **counts):
        """Wait until all is read and the counts are these."""

        def found():
            status = self.status(name)
            return {field: getattr(status, field) for field in counts} if status.lag == 0 else None

        until(lambda: self.running.done() or found() == counts, 100, found)
        until(lambda: self.running.done() or self.page(name)["matched"] == self.status(name).matched)
        assert found() == counts

    def view(self, name="all"):
        return Mirror(self.client, name, analyzer(), self.settings).view()

    def stored_bytes(self):
        return sum(self.client.memory_usage(key, samples=0) for key in self.client.scan_iter())


class StreamBench(Bench):
    """The same on the stream of `up`."""

    def __init__(self, client, settings, folder, limit=1 << 30):
        super().__init__(client, settings.for_up(folder, settings.redis))
        chunks.create(client, limit)
        self.topic, self.writer = StreamTopic(client, self.settings), open_writer(self.settings)

    def send(self, records):
        return self.writer.write([Message(**record) for record in records])


class Partitions(MemoryTopic):
    """Several topics in memory as the partitions of one."""

    def __init__(self):
        self.name, self.parts = "parts", []

    def add(self, records):
        self.parts.append(MemoryTopic())
        for record in records:
            self.parts[-1].append(value(record))

    def share(self):
        return Share("", len(self.parts), frozenset(range(len(self.parts))))

    def ends(self):
        return {number: part.ends()[0] for number, part in enumerate(self.parts)}

    def offsets_at(self, partitions, since):
        return {number: self.parts[number].offsets_at([0], since)[0] for number in partitions}

    def read(self, lane, offsets, wait):
        return [
            batch._replace(partition=number)
            for number, start in offsets.items()
            for batch in self.parts[number].read(lane, {0: start}, wait / len(offsets))
        ]


def metrics(worker):
    return samples(worker.probe("metrics")[1].decode())
