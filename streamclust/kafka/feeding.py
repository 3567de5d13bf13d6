"""A file's messages to Kafka."""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import msgspec

from streamclust.files.message_file import MessageFile
from streamclust.files.ordering import oldest_first
from streamclust.kafka.client import Producer
from streamclust.message import Message


def id_prefix(path: Path) -> str:
    """Sets this file's row numbers apart from another's. The same file fed twice still counts once."""
    with suppress(OSError):
        if str(path) != "-" and path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16] + "-"
    return secrets.token_hex(8) + "-"


def send(file: MessageFile, connect: Callable[[], Producer], advance: Callable[[int], None]) -> int:
    """Send everything, oldest first, and return how many. What a pipe gave before a pause goes at once."""
    encode = msgspec.json.Encoder().encode
    sent = 0
    batches = file.batches()
    with ExitStack() as stack:
        producer = None  # a file that cannot be read makes no topic
        for first in batches:
            producer = producer or stack.enter_context(connect())
            for batch in oldest_first(_until_pause(chain([first], batches), file), file.remarks):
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
