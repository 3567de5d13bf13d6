"""A Kafka topic as messages are written to it."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.formats.records import encode
from streamclust.kafka.producer import Producer


class KafkaWriter:
    """The `TopicWriter` protocol. All goes to the first partition, so an edit never overtakes its post."""

    def __init__(self, settings: Settings) -> None:
        self.place, self._settings = f"the topic {settings.topic}", settings
        self._producer: Producer | None = None
        self._opened = ExitStack()
        self._writing = threading.Lock()

    def write(self, messages: Sequence[Message]) -> int:
        if not messages:
            return 0
        with self._writing:
            self._producer = self._producer or self._opened.enter_context(Producer(self._settings))
            for message in messages:
                self._producer.send(encode(message))
            self._producer.flush()
        return 0

    def close(self) -> None:
        self._opened.close()
