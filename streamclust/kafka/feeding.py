"""A file's messages to Kafka."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain

from streamclust.files.message_file import MessageFile
from streamclust.files.ordering import oldest_first
from streamclust.formats.records import encode
from streamclust.kafka.client import Producer
from streamclust.message import Message


def send(file: MessageFile, connect: Callable[[], Producer], advance: Callable[[int], None]) -> int:
    """Send everything, oldest first, and return how many. What a pipe gave before a pause goes at once."""
    sent = 0
    batches = file.batches()
    with ExitStack() as stack:
        producer = None  # a file that cannot be read makes no topic
        for first in batches:
            producer = producer or stack.enter_context(connect())
            arrived = _until_pause(chain([first], batches), file)
            for batch in oldest_first(arrived, file.remarks, may_not_end=file.source.share_read is None):
                for message in batch:
                    producer.send(encode(message))
                sent += len(batch)
                advance(len(batch))
            producer.flush()
    return sent


def _until_pause(batches: Iterator[list[Message]], file: MessageFile) -> Iterator[list[Message]]:
    for batch in batches:
        yield batch
        if file.source.paused:
            return
