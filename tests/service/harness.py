"""A made-up stream, and the service run on it in real processes."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache

import msgspec
import redis
from prometheus_client.parser import text_string_to_metric_families

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.feeding import open_writer
from streamclust.kafka.producer import Producer
from streamclust.store import reader, subscriptions
from streamclust.store.connection import connect
from streamclust.store.mirror import Mirror
from streamclust.store.stream import chunks
from streamclust.system.data_folder import DataFolder
from streamclust.text.analyzer import Analyzer
from tests.servers import free_port, until

BRANDS = ("acme", "globex", "initech", "umbrella", "hooli", "vandelay")
START = 1_700_000_000

analyzer = cache(Analyzer.load)


def posts(count, first=0):
    """Post n is always the same. The brands take turns, and each story lasts for a few hundred posts."""
    made = []
    for number in range(first, first + count):
        chance = random.Random(number)
        story = number // 100 + chance.randrange(4)
        words = [*chance.sample(_words(story), 6), *_words(-chance.randrange(1, 2000))[:2]]
        text = " ".join([BRANDS[number % len(BRANDS)], *words])
        made.append(
            {"id": number, "ts": START + number, "text": text, "author": f"user{chance.randrange(5000)}"}
        )
    return made


@cache
def _words(story):
    chance = random.Random(f"story {story}")
    return [
        "".join(chance.choice("bdfgklmnprtvz") + chance.choice("aiou") for _ in range(4)) for _ in range(8)
    ]


def value(post):
    return json.dumps(post).encode() if isinstance(post, dict) else post


def stories_by_message(client, name, settings):
    view = Mirror(client, name, analyzer(), settings).view()
    return {int(one.id): int(story) for one, story in zip(view.messages, view.story_ids, strict=True)}


def samples(exposition):
    """Each series of a /metrics text, by its name without the prefix and then its labels' values."""
    return {
        " ".join([sample.name.removeprefix("streamclust_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(exposition)
        for sample in family.samples
    }


def environment(settings):
    given = {
        name: one for name, one in msgspec.structs.asdict(settings).items() if isinstance(one, str | int)
    }
    return os.environ | {f"STREAMCLUST_{name.upper()}": str(one) for name, one in given.items()}


def command(settings, *arguments):
    line = [sys.executable, "-m", "streamclust", *arguments]
    return subprocess.run(line, env=environment(settings), capture_output=True, text=True, timeout=120)


def succeeds(settings, *arguments):
    done = command(settings, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fails(settings, *arguments):
    done = command(settings, *arguments)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


class WorkerProcess(subprocess.Popen):
    def __init__(self, verb, settings, log_file):
        self.log_file, self.listen = log_file, f"127.0.0.1:{free_port()}"
        line = [sys.executable, "-m", "streamclust", verb, "--listen", self.listen]
        with log_file.open("wb") as log:
            super().__init__(line, env=environment(settings), stdout=log, stderr=log)

    def log(self):
        return self.log_file.read_text()

    def logged(self, words):
        until(lambda: words in self.log(), what=lambda: f"{words!r} in\n{self.log()}")

    @contextmanager
    def frozen(self):
        self.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.send_signal(signal.SIGCONT)

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://{self.listen}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metrics(self):
        return samples(self.get("/metrics")[1])


class Service:
    """Workers on one topic and one Redis. They are killed on leaving."""

    def __init__(self, settings, directory):
        self.settings = msgspec.structs.replace(settings, group=uuid.uuid4().hex)
        self.client = connect(settings)
        self.sent = 0
        self._directory, self._workers = directory, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
            worker.wait()
        self.client.close()

    def start(self, verb="run", **changes):
        log_file = self._directory / f"{verb}-{uuid.uuid4().hex[:6]}.log"
        self._workers.append(WorkerProcess(verb, msgspec.structs.replace(self.settings, **changes), log_file))
        return self._workers[-1]

    def subscribe(self, name="all", query="*", since=None):
        subscriptions.add(self.client, name, query, since)

    def send(self, records, partition=0):
        with Producer(self.settings) as producer:
            for record in records:
                producer.send(value(record), partition)

    def send_more(self, count):
        self.send(posts(count, self.sent))
        self.sent += count

    @contextmanager
    def under_load(self, each_second=600):
        """Keep sending posts, to all partitions. Each brand gets the same number."""
        done = threading.Event()

        def load():
            while not done.wait(0.1):
                for post in posts(each_second // 60 * len(BRANDS), self.sent):
                    producer.send(value(post), self.sent % partitions)
                    self.sent += 1

        with Producer(self.settings) as producer:
            partitions, thread = producer.partitions(), threading.Thread(target=load)
            thread.start()
            try:
                yield
            finally:
                done.set()
                thread.join()

    def status(self, name="all"):
        return reader.status(self.client, name)

    def wait(self, condition):
        return until(condition, 120, lambda: "\n".join(worker.log() for worker in self._workers))

    def advances(self, name="all"):
        before = self.status(name).matched
        self.wait(lambda: self.status(name).matched > before)

    def counts_exactly(self, count, name="all"):
        """No duplicate may reach the engine either: its check of ids would hide a fault in the offsets."""
        self.wait(lambda: (status := self.status(name)).matched >= count and not status.lag)
        time.sleep(0.3)
        status = self.status(name)
        assert (status.matched, status.duplicates) == (count, 0)

    def stories(self, name="all"):
        return stories_by_message(self.client, name, self.settings)


class Up(Service):
    """`streamclust up` on a folder. `settings` and `client` lead to the one that was started last."""

    def __init__(self, directory, data=None, **settings):
        self.folder = DataFolder(data or directory / "data")
        self.settings = self._given = Settings(data=str(self.folder.path), **settings)
        self.sent, self._directory, self._workers = 0, directory, []
        self.client = None

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def start(self, **changes):
        self.settings = self._given
        process = super().start("up", **changes)
        url = self.wait(lambda: process.poll() is not None or self.folder.redis())
        assert process.poll() is None, process.log()
        self.settings = self._given.for_up(self.folder.path, url)
        self.client = connect(self.settings)
        return process

    def send(self, records):
        with closing(open_writer(self.settings)) as writer:
            writer.write([Message(**record) for record in records])

    @contextmanager
    def under_load(self, each_second=600):
        """A write that a kill cuts short may be stored or not, but one that was answered must be."""
        done = threading.Event()

        def load():
            while not done.wait(0.1):
                with suppress(UserError, redis.RedisError):
                    catch_up()
                    self.send_more(each_second // 10)

        def catch_up():
            stored = chunks.state(self.client).end
            assert stored >= self.sent
            self.sent = stored

        with ThreadPoolExecutor() as pool:
            loading = pool.submit(load)
            try:
                yield
            finally:
                done.set()
            loading.result()
        catch_up()
