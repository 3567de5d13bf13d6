"""An invented day of posts, replayed through the service's own worker."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from streamclust.config import Settings
from streamclust.message import Message
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import reader, subscriptions
from streamclust.store.connection import Client
from streamclust.story import FrontPage
from streamclust.topic import MemoryTopic

SAMPLE = Path(__file__).with_name("sample.jsonl")
NAME = "Barsukbank"

_AT_ONCE = 10  # messages
_PAUSE = 0.3  # seconds


class Demo:
    """A worker that reads a topic in memory, where `run` reads Kafka's."""

    def __init__(self, client: Client, settings: Settings) -> None:
        subscriptions.add(client, NAME)
        self._client, self._topic = client, MemoryTopic()
        self.worker = Worker(self._topic, ClusteringJob(client, settings))
        self._thread = threading.Thread(target=self.worker.run, name="worker", daemon=True)

    @contextmanager
    def working(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self.worker.stop()
            self._thread.join(2)  # nothing is kept, so Ctrl-C need not wait for a first run to compile

    def wait(self, seconds: float) -> None:
        """Sleep, and then check on the worker."""
        time.sleep(seconds)
        if not self._thread.is_alive():
            raise RuntimeError("the demo's worker has failed")

    def replay(self) -> Iterator[FrontPage]:
        """Send the sample as the day that has just ended, and yield the front page as it grows."""
        messages = msgspec.json.Decoder(Message).decode_lines(SAMPLE.read_bytes())
        shift = time.time() - (messages[-1].ts or 0)
        for start in range(0, len(messages), _AT_ONCE):
            for message in (batch := messages[start : start + _AT_ONCE]):
                message.ts = (message.ts or 0) + shift
                self._topic.append(msgspec.json.encode(message))
            self.wait(_PAUSE)
            # In step with the worker, so that the show is not over before a first run has compiled.
            while (page := self._page()).matched < start + len(batch):
                self.wait(0.05)
            yield page

    def _page(self) -> FrontPage:
        return msgspec.json.decode(reader.front_page(self._client, NAME), type=FrontPage)
