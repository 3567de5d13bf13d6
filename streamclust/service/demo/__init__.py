"""An invented day of posts, replayed through the service's own worker."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.story import FrontPage
from streamclust.domain.topic import TopicWriter
from streamclust.feeding import open_writer
from streamclust.store import reader, subscriptions
from streamclust.store.connection import Client, connected

if TYPE_CHECKING:
    from streamclust.service.worker import Worker

SAMPLE = Path(__file__).with_name("sample.jsonl")
NAME = "Barsukbank"

_AT_ONCE = 10  # messages
_PAUSE = 0.3  # seconds


def sample() -> list[Message]:
    return msgspec.json.Decoder(Message).decode_lines(SAMPLE.read_bytes())


@contextmanager
def showing(settings: Settings, worker: "Worker") -> Iterator["Demo"]:
    """Subscribe, and run the worker meanwhile."""
    thread = threading.Thread(target=worker.run, name="worker", daemon=True)
    with connected(settings) as client, closing(open_writer(settings)) as writer:
        subscriptions.add(client, NAME)
        thread.start()
        try:
            yield Demo(client, writer, thread)
        finally:
            worker.stop()
            thread.join(2)  # nothing is kept, so Ctrl-C need not wait for a first run to compile


class Demo:
    def __init__(self, client: Client, writer: TopicWriter, working: threading.Thread) -> None:
        self._client, self._writer, self._thread = client, writer, working

    def wait(self, seconds: float) -> None:
        """Sleep, and then check on the worker."""
        time.sleep(seconds)
        if not self._thread.is_alive():
            raise RuntimeError("the demo's worker has failed")

    def replay(self) -> Iterator[FrontPage]:
        """Send the sample as the day that has just ended, and yield the front page as it grows."""
        messages = sample()
        shift = time.time() - (messages[-1].ts or 0)
        for start in range(0, len(messages), _AT_ONCE):
            for message in (batch := messages[start : start + _AT_ONCE]):
                message.ts = (message.ts or 0) + shift
            self._writer.write(batch)
            self.wait(_PAUSE)
            # Wait for the worker, or the replay would be over before a first run had compiled.
            while (page := self._page()).matched < start + len(batch):
                self.wait(0.05)
            yield page

    def _page(self) -> FrontPage:
        return msgspec.json.decode(reader.front_page(self._client, NAME), type=FrontPage)
