"""Writing messages to the topic."""

from collections.abc import Callable, Iterator
from itertools import chain

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.topic import TopicWriter
from streamclust.files.message_file import MessageFile, MessageFiles
from streamclust.files.ordering import oldest_first


def open_writer(settings: Settings) -> TopicWriter:
    """To the stream of the `up` that the settings lead to, or else to Kafka."""
    if settings.data:
        from streamclust.store.stream.writer import StreamWriter

        return StreamWriter(settings)
    from streamclust.kafka.writer import KafkaWriter

    return KafkaWriter(settings)


def send(file: MessageFile | MessageFiles, writer: TopicWriter, advance: Callable[[int], None]) -> int:
    """Send everything, oldest first, and return how many. What a pipe gave before a pause goes at once."""
    sent = erased = 0
    batches = file.batches()
    for first in batches:
        arrived = _until_pause(chain([first], batches), file)
        for batch in oldest_first(arrived, file.remarks, may_not_end=file.may_not_end):
            erased += writer.write(batch)
            sent += len(batch)
            advance(len(batch))
    if erased:
        file.remarks.general.append(f"posts that have been erased were left out: {erased:,} in all")
    return sent - erased


def _until_pause(
    batches: Iterator[list[Message]], file: MessageFile | MessageFiles
) -> Iterator[list[Message]]:
    for batch in batches:
        yield batch
        if file.paused:
            return
