"""The service from Kafka to durable Redis, in real processes on loopback.

    python -m benchmarks.service FILE... [--messages N] [--only rate,latency,recovery,sizing,soak]

The files' texts are sent in order, and again from the start if they are too few, with new ids and ten
messages to a second of stream time. Redis syncs its append-only file at every commit. Rates are by the
clock; "CPU" is the worker's own processor time, which other load on the machine disturbs less.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import confluent_kafka
import numpy as np
from kafka import KafkaConsumer, TopicPartition

from benchmarks.corpora import textclust
from streamclust.config import Settings
from streamclust.domain.topic import BATCH_RECORDS
from streamclust.files.message_file import read_messages
from streamclust.store.reader import statuses
from tests.kafka.brokers import FAST_JVM, broker
from tests.servers import RedisServer, make_topic, until
from tests.service.harness import START, Service

PARTS = ("rate", "latency", "recovery", "sizing", "soak")
WARM_UP = 2000  # messages before the clock starts


class Rig:
    def __init__(self, texts):
        self.texts = texts

    def values(self, count, first=0):
        texts = islice(cycle(self.texts), first % len(self.texts), None)
        posts = ({"id": n, "ts": START + n / 10, "text": next(texts)} for n in range(first, first + count))
        return [json.dumps(post, ensure_ascii=False).encode() for post in posts]

    @contextmanager
    def service(self, routed=False, partitions=1):
        durable = ("--appendonly", "yes", "--appendfsync", "always")
        with (
            tempfile.TemporaryDirectory() as directory,
            RedisServer(directory, *durable) as redis,
            broker(directory, FAST_JVM) as kafka,
        ):
            topics = {name: make_topic(kafka, partitions) for name in ("topic", "routed_topic")[: 1 + routed]}
            with Service(Settings(kafka=kafka, redis=redis.url, **topics), Path(directory)) as service:
                # librdkafka, so that making the load takes little from the worker
                options = {
                    "bootstrap.servers": kafka,
                    "linger.ms": 20,
                    "compression.type": "lz4",
                    "log_level": 0,
                }
                self.producer = confluent_kafka.Producer(options | {"queue.buffering.max.messages": 10**7})
                yield service
                self.producer.flush()
                del self.producer

    def send(self, service, values):
        for value in values:
            self.producer.produce(service.settings.topic, value)
        self.producer.flush()

    def warm_worker(self, service):
        """A worker that has joined its group and loaded its compiled code."""
        service.subscribe()
        worker = service.start()
        self.send(service, self.values(WARM_UP, -WARM_UP))
        until(lambda: service.status().matched == WARM_UP, 300)
        return worker


def timed(worker, load, finish):
    """Seconds by the clock and of CPU for a worker to get through a backlog that it finds waiting."""
    before = metric(worker, "process_cpu_seconds_total")
    with worker.frozen():
        load()
    start = time.perf_counter()
    finish()
    return time.perf_counter() - start, metric(worker, "process_cpu_seconds_total") - before


def metric(worker, name, pause=0):
    time.sleep(pause)  # a scrape of a thousand subscriptions is not free
    return float(re.search(rf"(?m)^{name} (.+)", worker.get("/metrics")[1])[1])


def show(name, count, clock, processor):
    print(f"{name:<44}{count / clock:>10,.0f}/s {processor / count * 1e6:>8.1f} µs CPU each", flush=True)
    return count / clock


def measured(name, count, work):
    clock, processor = time.perf_counter(), time.process_time()
    work()
    return show(name, count, time.perf_counter() - clock, time.process_time() - processor)


def bare_consumer(settings, count):
    consumer = KafkaConsumer(bootstrap_servers=settings.kafka)
    consumer.assign([TopicPartition(settings.topic, 0)])
    consumer.seek_to_beginning()
    while count > 0:
        count -= sum(map(len, consumer.poll(1000, BATCH_RECORDS).values()))
    consumer.close()


def rate(rig, count):
    with rig.service() as service:
        worker, values = rig.warm_worker(service), rig.values(count)
        costs = timed(
            worker,
            lambda: rig.send(service, values),
            lambda: until(lambda: service.status().matched == count + WARM_UP, 1800),
        )
        ours = show("worker, every message matching", count, *costs)
        worker.kill()
        bare = measured("bare kafka-python consumer", count, lambda: bare_consumer(service.settings, count))
    textclust([])  # imports it
    theirs = measured("river TextClust, in memory", 5000, lambda: textclust(islice(cycle(rig.texts), 5000)))
    print(f"  {ours / theirs:.1f} times TextClust; {ours / bare:.0%} of the bare consumer")
    return ours, costs[1] / count


def latency(rig, each_second, count):
    """From handing a record to the producer until a reader finds it counted on the front page."""
    with rig.service() as service:
        rig.warm_worker(service)
        values, sent, shown = rig.values(count), [], []
        start = time.perf_counter()
        while len(shown) < count:
            now = time.perf_counter()
            for value in values[len(sent) : int((now - start) * each_second)]:
                rig.producer.produce(service.settings.topic, value)
                sent.append(now)
            head = service.client.getrange("streamclust:{all}:headlines", 0, 200)
            matched = int(re.search(rb'"matched":(\d+)', head)[1]) - WARM_UP
            shown += [time.perf_counter()] * (matched - len(shown))
            time.sleep(0.01)
    p50, p99, worst = np.percentile(np.subtract(shown, sent), [50, 99, 100])
    print(f"latency at {each_second:,.0f}/s: p50 {p50:.2f} s, p99 {p99:.2f} s, worst {worst:.2f} s")


def recovery(rig, count=100_000):
    with rig.service() as service:
        worker = rig.warm_worker(service)
        rig.send(service, rig.values(count - WARM_UP))
        until(lambda: service.status().live_messages == count, 600)
        worker.terminate()
        worker.wait()
        start = time.perf_counter()
        worker = service.start()
        worker.logged("Holding partitions [0]")
        joined = time.perf_counter()
        until(lambda: service.status().worker)
        print(
            f"recovery of {count:,} messages: {time.perf_counter() - joined:.1f} s from the assignment "
            f"to the first commit, after {joined - start:.1f} s to start and join the group"
        )


def many(rig, count, verb, queries):
    """CPU seconds for each record, for a worker or a router that holds these queries."""
    with rig.service(routed=verb == "route") as service:
        for number, query in enumerate(queries):
            service.subscribe(f"s{number}", query)
        worker, values = service.start(verb), rig.values(WARM_UP + count)

        def finish(records):
            until(lambda: metric(worker, "streamclust_consumed_total", pause=0.5) >= records, 1800)
            flushes = metric(worker, "streamclust_flush_seconds_count")
            until(lambda: metric(worker, "streamclust_flush_seconds_count", pause=0.2) > flushes, 300)

        until(lambda: worker.log().count("Took up") >= len(queries), 300)
        rig.send(service, values[:WARM_UP])
        finish(WARM_UP)
        costs = timed(worker, lambda: rig.send(service, values[WARM_UP:]), lambda: finish(len(values)))
        matched = metric(worker, "streamclust_routed_total") or sum(
            one.matched for one in statuses(service.client)
        )
        resident = metric(worker, "process_resident_memory_bytes") / 1e6
        show(
            f"{verb}, {len(queries):,} held, {matched / len(values):.1%} match, {resident:.0f} MB",
            count,
            *costs,
        )
    return costs[1] / count


def sizing(rig, count, clustering):
    """A day's peak is taken as 3 times its mean, and a process as full at 70% of a core."""
    words = Counter(word for text in rig.texts for word in re.findall(r"[^\W\d_]{6,}", text.lower()))
    rare = random.Random(1).sample([word for word, _ in words.most_common()[len(words) // 4 :]], 1000)
    many(rig, count, "run", rare[:10])
    many(rig, count, "run", rare)
    many(rig, count, "route", rare[:10])
    routing = max(many(rig, count, "route", queries) for queries in (rare, ["*"]))
    print("a day, peak/s, cores to route, cores to cluster if 1%, 10% or 100% match")
    for daily in (1e6, 10e6, 100e6, 500e6):
        peak = 3 * daily / 86_400
        loads = (routing, clustering / 100, clustering / 10, clustering)
        print(f"{daily:>12,.0f} {peak:>7,.0f}", *(f"{peak * cost / 0.7:6.2f}" for cost in loads))


def soak(rig, count):
    """Memory at each tenth of the way. It rises and falls as the oldest third of `capacity` is dropped."""
    with rig.service() as service:
        worker, step = rig.warm_worker(service), count // 10
        for sent in range(0, count, step):
            rig.send(service, rig.values(step, sent))
            until(lambda total=sent + step + WARM_UP: service.status().matched == total, 1800)
            kept, used = service.status().live_messages, service.client.info("memory")["used_memory"]
            resident = metric(worker, "process_resident_memory_bytes")
            print(
                f"soak {sent + step:>10,}: {kept:>7,} kept, Redis {used / 1e6:6.1f} MB "
                f"({used / kept:,.0f} bytes a message), worker {resident / 1e6:,.0f} MB",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--messages", type=int, default=300_000, help="for each part; ten times that to soak")
    parser.add_argument("--only", default=",".join(PARTS))
    given = parser.parse_args()
    parts, count = given.only.split(","), given.messages
    rig = Rig([one.text for file in given.files for batch in read_messages(file, {}) for one in batch])
    size = np.mean([len(text.encode()) for text in rig.texts])
    print(f"{len(rig.texts):,} texts of {size:.0f} bytes on average")
    if {"rate", "latency", "sizing"} & set(parts):
        full, cost = rate(rig, count)
    if "latency" in parts:
        latency(rig, full / 2, count)
    if "recovery" in parts:
        recovery(rig)
    if "sizing" in parts:
        sizing(rig, count, cost)
    if "soak" in parts:
        soak(rig, 10 * count)


if __name__ == "__main__":
    main()
