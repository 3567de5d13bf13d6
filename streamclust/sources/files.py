"""A file's messages."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from streamclust.message import Message
from streamclust.sources.records import Decoder


def read_messages(path: Path | str, fields: Mapping[str, str] | None = None) -> Iterator[list[Message]]:
    """Stream a file's messages in batches. A row without an id gets its number."""
    decoder = Decoder(fields)
    with Path(path).open("rb") as file:
        row = 0
        while lines := file.readlines(1 << 20):
            batch = [message for line in lines if line.strip() for message in decoder.decode(line)]
            for message in batch:
                row += 1
                if message.id is None:
                    message.id = row
            yield batch
