"""Many busy subscriptions: how old their front pages are, also when processes are killed.

    python -m benchmarks.subscriptions FILE... [--subscriptions N] [--rate N] [--only busy,failover]

The queries are common words, and the texts come in random order, so that all subscriptions are busy.
A page's age is how long the oldest record that it should count, and does not, has waited.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.service import Rig, metric
from streamclust.domain.message import Message
from streamclust.files.message_file import read_messages
from streamclust.store.reader import statuses
from streamclust.text.matcher import Matcher
from streamclust.text.tokens import Tokenizer
from tests.servers import until


class Load:
    """Records at a steady rate, for at most this many seconds."""

    def __init__(self, rig, service, subscriptions, rate, seconds):
        self._producer, self._service, self._rate = rig.producer, service, rate
        self._texts = texts = random.Random(1).choices(rig.texts, k=rate * seconds)
        words = Counter(word for text in texts for word in set(re.findall(r"[^\W\d_]{5,}", text.lower())))
        ranked = sorted(words, key=lambda word: (-words[word], word))
        queries = {f"s{n}": word for n, word in enumerate(ranked[50 : 50 + subscriptions])}
        self._matches = Matcher(queries, Tokenizer()).match(list(map(Message, texts)))
        self.matches_each = sum(map(len, self._matches.values())) / len(texts)
        self._sent = []
        for name, query in queries.items():
            service.subscribe(name, query)

    def ages(self, seconds):
        """Send for this long, and look at every page twice a second, and at least once."""
        start = looked = time.time()
        first, ages = len(self._sent), []
        while (now := time.time()) < start + seconds or not ages:
            for number in range(len(self._sent), first + int((now - start) * self._rate)):
                post = {"id": number, "ts": now, "text": self._texts[number], "author": f"u{number % 9973}"}
                self._producer.produce(self._service.settings.topic, json.dumps(post).encode())
                self._sent.append(now)
            if now - looked > 0.5:
                ages += self._look()
                looked = now
            time.sleep(0.01)
        return ages

    def is_counted_exactly(self):
        until(lambda: not any(self._look()), 120)
        time.sleep(3)  # for anything that would be counted twice
        counts = {one.name: (one.matched, one.duplicates) for one in statuses(self._service.client)}
        return all(
            counts[name] == (np.searchsorted(positions, len(self._sent)), 0)
            for name, positions in self._matches.items()
        )

    def _look(self):
        heads, ages = self._service.client.pipeline(transaction=False), []
        for name in self._matches:
            heads.getrange(f"streamclust:{{{name}}}:headlines", 0, 200)
        for positions, head in zip(self._matches.values(), heads.execute(), strict=True):
            shown = int(re.search(rb'"matched":(\d+)', head)[1])
            missing = positions[shown] if shown < len(positions) else len(self._texts)
            ages.append(time.time() - self._sent[missing] if missing < len(self._sent) else 0)
        return ages


def all_live(service, workers):
    found = statuses(service.client)
    return all(one.state == "live" for one in found) and len({one.worker for one in found}) == workers


def busy(rig, subscriptions, rate):
    """One worker. The last 60 seconds of 90 count."""
    with rig.service() as service:
        load, worker = Load(rig, service, subscriptions, rate, 90), service.start()
        until(lambda: all_live(service, 1), 300)
        load.ages(30)
        p50, p95, worst = np.percentile(load.ages(60), [50, 95, 100])
        print(
            f"each record matches {load.matches_each:.1f}: pages are {p50:.2f} s old at p50, {p95:.2f} s at "
            f"p95, {worst:.2f} s at worst; {metric(worker, 'process_resident_memory_bytes') / 1e6:,.0f} MB"
        )


def failover(rig, subscriptions, rate):
    """Two routers and two workers. Each is killed in turn, and replaced once the other has taken over."""
    with rig.service(routed=True, partitions=4) as service:
        load = Load(rig, service, subscriptions, rate, 300)
        verbs = ("route", "route", "run", "run")
        processes = [service.start(verb) for verb in verbs]
        until(lambda: all_live(service, 2), 300)
        load.ages(8)
        for verb, process in zip(verbs, processes, strict=True):
            process.kill()
            killed = time.time()
            # Until every page counts all that was sent up to a second after the kill.
            while max(load.ages(0.55)) > time.time() - killed - 1:
                pass
            print(f"`{verb}` killed: every page has resumed after {time.time() - killed:.1f} s", flush=True)
            service.start(verb)
            print(f"  as another joins, the oldest page is {max(load.ages(20)):.1f} s old", flush=True)
        print("counts are", "exact" if load.is_counted_exactly() else "WRONG")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--subscriptions", type=int, default=1000)
    parser.add_argument("--rate", type=int, default=1000, help="records a second")
    parser.add_argument("--only", default="busy,failover")
    given = parser.parse_args()
    rig = Rig([one.text for file in given.files for batch in read_messages(file, {}) for one in batch])
    print(f"{given.subscriptions:,} subscriptions, {given.rate:,} records a second")
    for part in (busy, failover):
        if part.__name__ in given.only.split(","):
            part(rig, given.subscriptions, given.rate)


if __name__ == "__main__":
    main()
