"""How long each everyday command keeps a user waiting, as a whole process, on real local servers.

    python -m benchmarks.commands FILE

The small input is the file's first 100 messages. The large one is its texts over and over, up to 300,000.
The workbench's commands are in `benchmarks.lab`.
"""

import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import msgspec

from streamclust import Message, Settings
from streamclust.files.message_file import read_messages
from tests.kafka.brokers import FAST_JVM, broker
from tests.servers import RedisServer, make_topic
from tests.service.harness import START, Service, succeeds


def timed(settings, *arguments, repeats=3):
    def seconds():
        start = time.perf_counter()
        succeeds(settings, *map(str, arguments))
        return time.perf_counter() - start

    words = " ".join(getattr(argument, "name", argument) for argument in arguments)
    print(f"{words:<58}{min(seconds() for _ in range(repeats)):6.2f} s", flush=True)


def at_size(count, texts, folder, settings):
    print(f"{count:,} messages")
    file = folder / "posts.jsonl"
    messages = [Message(text, id=n, ts=START + n) for n, text in enumerate(islice(cycle(texts), count))]
    file.write_bytes(msgspec.json.Encoder().encode_lines(messages))
    timed(settings, "cluster", file)
    timed(settings, "cluster", file, "--query", "news OR help", "--assignments", folder / "out.jsonl")
    with Service(settings, folder) as service:
        timed(settings, "subscribe", "all", "--query", "*")
        timed(settings, "feed", file, repeats=1)
        start = time.perf_counter()
        service.start()
        service.wait(lambda: service.status().matched == count)
        print(f"{'run, until all are counted':<58}{time.perf_counter() - start:6.2f} s")
        timed(settings, "headlines", "all")
        timed(settings, "status")
        timed(settings, "export", "all", "-o", folder / "stories.csv", repeats=1)
        timed(settings, "unsubscribe", "all", repeats=1)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    texts = [message.text for batch in read_messages(sys.argv[1]) for message in batch]
    timed(Settings(), "--help")
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(folder) as redis,
        broker(folder, FAST_JVM) as kafka,
    ):
        for count in (100, 300_000):
            settings = Settings(kafka=kafka, topic=make_topic(kafka), redis=redis.url)
            at_size(count, texts, Path(folder), settings)


if __name__ == "__main__":
    main()
