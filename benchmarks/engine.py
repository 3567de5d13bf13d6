"""The engine's speed and memory, on one core, beside river's TextClust.

    python -m benchmarks.engine FILE... [--only speed,calls,scaling,memory]

Speed counts reading the file, tokenising with an empty lexicon, tone, upkeep, macro-clusters and 20
headlines, as `History` does them; and then the same with the alerts of a subscription.
Times are processor time, the best of several; TextClust gets the texts already in memory.
"""

import argparse
import multiprocessing
import random
import resource
import time
from itertools import islice
from pathlib import Path

import msgspec

import streamclust
from streamclust import History, Message, Settings
from streamclust.engine import Engine
from streamclust.engine.intake.retention import Rotation
from streamclust.files.message_file import read_messages
from streamclust.text.analyzer import Analyzer

PARTS = ("speed", "calls", "scaling", "memory")
TEXTCLUST_MESSAGES = 6000
TURNS = 5


def rate(count, work, repeats=3):
    def seconds():
        start = time.process_time()
        work()
        return time.process_time() - start

    return count / min(seconds() for _ in range(repeats))


def read(file):
    return [message for batch in read_messages(file) for message in batch]


def whole_run(batches):
    history = History()
    for batch in batches:
        history.add(batch)
    history.top(20)


def run_with_alerts(batches):
    engine = Engine(Analyzer.load(), Settings(), retention=Rotation(Settings().capacity))
    for batch in batches:
        engine.add(batch)
    engine.view().top(20)


def spelled(number):
    return "".join("bcdfghjklmnpqrstvwxz"[int(digit)] + "aeiou"[int(digit) % 5] for digit in str(number))


def drifting(count, per_story=4, seed=0):
    """Twelve words each: half from a common stock, half from a story whose words are never used again."""
    rng, common = random.Random(seed), [spelled(n) for n in range(2000)]
    odds = [1 / (rank + 1) for rank in range(len(common))]
    stock = rng.choices(common, odds, k=100_003)
    for n in range(count):
        story = int(n / per_story) + rng.randrange(20)
        words = [spelled(10_000 + 8 * story + k) for k in rng.sample(range(8), 6)]
        at = rng.randrange(len(stock) - 6)
        yield Message(" ".join(words + stock[at : at + 6]), id=n, ts=1.7e9 + n / 10)


def in_batches(messages, size=4096):
    messages = iter(messages)
    return iter(lambda: list(islice(messages, size)), [])


def speed(files):
    from benchmarks.corpora import textclust  # brings scikit-learn, which must not count as our memory

    def compare(name, messages, batches):
        texts = [message.text for message in messages[:TEXTCLUST_MESSAGES]]
        runs = [(len(messages), lambda run=run: run(batches())) for run in (whole_run, run_with_alerts)]
        runs.append((len(texts), lambda: textclust(texts)))
        # They take turns, so that a busy spell of the machine does not fall on one of them alone.
        turns = [[rate(count, work, repeats=1) for count, work in runs] for _ in range(TURNS)]
        *ours, theirs = map(max, zip(*turns, strict=True))
        plain, alerting = (f"{one:,.0f}/s, {one / theirs:.0f}×" for one in ours)
        print(f"{name}, {len(messages):,} messages: {plain}; with alerts {alerting}; river {theirs:,.0f}/s")

    together = []
    for file in files:
        messages = read(file)
        compare(file.stem, messages, lambda file=file: read_messages(file))
        together += [msgspec.structs.replace(message, id=None) for message in messages]
    compare("all live at once", together, lambda: in_batches(together))


def calls(files):
    messages = read(files[0])
    for size, count in ((1, 3000), (100, len(messages))):
        per_second = rate(count, lambda size=size, count=count: whole_run(in_batches(messages[:count], size)))
        print(f"History.add, {size} a call: {per_second:,.0f} messages/s")
    few = [message.text for message in messages[:100]]
    print(f"streamclust.cluster on 100 texts: {1000 / rate(1, lambda: streamclust.cluster(few)):.0f} ms")
    for name, texts in (
        ("a flood of copies", [f"RT @fan{n}: {messages[0].text}" for n in range(300_000)]),
        ("all different", [message.text for message in drifting(300_000, per_story=0.01)]),
    ):
        print(f"cluster, {name}: {rate(len(texts), lambda t=texts: streamclust.cluster(t), 1):,.0f}/s")


def scaling(_):
    """The same stream under two capacities, timed once the window is full."""
    messages = list(drifting(600_000))
    for capacity in (15_000, 150_000):
        engine = Engine(Analyzer.load(), Settings(capacity=capacity))
        engine.add(messages[:200_000])
        cost = 1e6 / rate(400_000, lambda engine=engine: engine.add(messages[200_000:]), repeats=1)
        print(f"{engine.stats().live_stories:,} live stories: {cost:.1f} µs a message")


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def hold(files):
    """Real texts, each pass with some words changed so that they are no copies."""
    texts = [message.text for file in files for message in read(file)]
    engine = Engine(Analyzer.load(), Settings())
    changed = (texts[n % len(texts)].replace("e", "e" * (1 + n // len(texts))) for n in range(100_000))
    for batch in in_batches(Message(text, id=n) for n, text in enumerate(changed)):
        engine.add(batch)
    engine.publish()
    print(f"{engine.stats().live_messages:,} live messages: {peak_megabytes()} MB at the peak")


def soak(_):
    engine = Engine(Analyzer.load(), Settings())
    for number, batch in enumerate(in_batches(drifting(5_000_000), 5000), 1):
        engine.add(batch)
        engine.changes()
        if number % 200 == 0:
            print(
                f"after {engine.stats().matched:,} of ever new words: {peak_megabytes()} MB at the peak",
                flush=True,
            )


def memory(files):
    for part in (hold, soak):
        process = multiprocessing.get_context("forkserver").Process(target=part, args=[files])
        process.start()
        process.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", default=",".join(PARTS))
    arguments = parser.parse_args()
    whole_run(in_batches(drifting(300)))  # loads the compiled code
    for part in arguments.only.split(","):
        globals()[part](arguments.files)


if __name__ == "__main__":
    main()
