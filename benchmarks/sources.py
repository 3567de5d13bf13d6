"""What live sources cost, in a real `up` that reads servers on loopback.

    python -m benchmarks.sources [feeds] [jetstream]

The feeds take about eight minutes, since they are polled at the default pace. CPU is the collector's
processor time, from Linux's /proc. The texts are those of the demo's sample.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from importlib.resources import files
from itertools import count
from pathlib import Path

from streamclust.config import Settings, seconds
from streamclust.live.addresses import web_address
from streamclust.store import sources
from tests.live.services import Jetstream, Site, item, rss, self_signed
from tests.servers import until
from tests.service.harness import Up

FEEDS, ENTRIES, NEW_ENTRIES = 500, 50, 3
RATE, SECONDS = 2000, 30

SAMPLE = (files("streamclust") / "service/demo/sample.jsonl").read_text(encoding="utf-8")
TEXTS = [json.loads(line)["text"] for line in SAMPLE.splitlines()]


def children(process):
    threads = process.glob("task/*/children")
    return [Path("/proc", pid) for thread in threads for pid in thread.read_text().split()]


def usage(up):
    """Seconds of CPU and resident megabytes of this `up`'s collector, with its children that parse feeds."""
    started = children(Path(f"/proc/{up.pid}"))
    [collector] = [child for child in started if "collecting" in (child / "cmdline").read_text()]
    stats = [(one / "stat").read_text().split() for one in (collector, *children(collector))]
    ticks, pages = sum(int(stat[13]) + int(stat[14]) for stat in stats), sum(int(stat[23]) for stat in stats)
    return ticks / os.sysconf("SC_CLK_TCK"), pages * 4096 / 1e6


def posts(service):
    return sum(status.posts for status in sources.statuses(service.client))


def busy_feed():
    """The worst usual case: no validators, and new entries at each poll."""
    polls = count()

    def page(_):
        first = next(polls) * NEW_ENTRIES
        numbers = range(first + ENTRIES, first, -1)
        bodies = ("".join(f"<p>{text}</p>" for text in TEXTS[n : n + 12]) for n in numbers)
        return gzip.compress(
            rss(item(n, TEXTS[n], body) for n, body in zip(numbers, bodies, strict=True)).encode(), 1
        )

    return page


def feeds(folder):
    tls, certificate = self_signed(folder, "IP:127.0.0.1")
    os.environ["SSL_CERT_FILE"] = str(certificate)
    with Site(tls=tls) as site, Up(folder) as service:
        site.pages = {f"/{number}": busy_feed() for number in range(FEEDS)}
        print(f"{FEEDS} feeds of {len(gzip.decompress(busy_feed()(None))) / 1000:.0f} kB, over TLS")
        up = service.start()
        sources.add(service.client, [web_address(site.url + path) for path in site.pages], "command")

        def read(entries):
            while posts(service) < FEEDS * entries:
                time.sleep(2)
            return usage(up)

        first, _ = read(ENTRIES)
        print(f"  the first reading, with the start: {first:.1f} s of CPU", flush=True)
        second, megabytes = read(ENTRIES + NEW_ENTRIES)
        share = (second - first) / seconds(Settings().poll_every)
        print(f"  each round after it: {share:.1%} of a core, {megabytes:.0f} MB", flush=True)


def jetstream(folder):
    with Jetstream(2) as server, Up(folder) as service:
        up = service.start()
        service.subscribe()
        service.send_more(100)
        service.wait(lambda: service.status().matched == 100)  # the engine is compiled
        sources.add(service.client, [web_address(server.url)], "command")
        until(lambda: server.clients)
        sent = deleted = 0

        def send(total):
            nonlocal sent, deleted
            for number in range(sent, total):
                if number % 20 == 19:
                    server.commit(number - 10, operation="delete")
                    deleted += 1
                else:
                    server.commit(number, f"{TEXTS[number % len(TEXTS)]} {number}")
            sent = total

        def wait(since):
            until(lambda: posts(service) == sent, 600)
            stored = time.monotonic() - since
            until(lambda: service.status().matched == 100 + sent - 2 * deleted, 600)
            return stored, time.monotonic() - since

        (before, _), began = usage(up), time.monotonic()
        while sent < RATE * SECONDS:
            time.sleep(0.02)
            send(min(int((time.monotonic() - began) * RATE), RATE * SECONDS))
        stored, counted = wait(time.monotonic())
        after, megabytes = usage(up)
        print(f"Jetstream at {RATE:,} posts and deletes a second, for {SECONDS} s")
        print(f"  {(after - before) / SECONDS:.1%} of a core, {megabytes:.0f} MB")
        print(
            f"  the last is in the topic after {stored:.2f} s, and counted after {counted:.2f} s", flush=True
        )


def main():
    for name in sys.argv[1:] or ["feeds", "jetstream"]:
        with tempfile.TemporaryDirectory() as folder:
            {"feeds": feeds, "jetstream": jetstream}[name](Path(folder))


if __name__ == "__main__":
    main()
