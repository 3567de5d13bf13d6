"""What reading costs: the first question after a change, abandoned exports, memory and history.

    python -m benchmarks.reading FILE... [--only questions,exports,articles,empty,history] [--subscriptions N]

A real `streamclust run` reads a real broker. The files' texts are sent in order, with new ids, times and
authors. Each time round, their words of eight letters or more are changed, so that they make new stories.
"""

import argparse
import json
import random
import re
import socket
import time
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median

import httpx

from benchmarks.service import Rig
from streamclust.config import DAY, Settings
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.files.message_file import read_messages
from streamclust.store.reader import statuses
from streamclust.text.analyzer import Analyzer
from tests.servers import until
from tests.service.harness import START

PARTS = ("questions", "exports", "articles", "empty", "history")
FULL = Settings().capacity - 1000


def posts(texts, seconds_apart):
    for number in count():
        lap, text = number // len(texts), texts[number % len(texts)]
        text = re.sub(r"(?<=\w{7})\w\b", "bcdfghklmnpqrtvwxz"[lap % 18], text) if lap else text
        yield {
            "id": number,
            "ts": START + number * seconds_apart,
            "text": text,
            "author": f"user{number % 9973}",
        }


class Site:
    """A worker with its page, and subscriptions that take everything."""

    def __init__(self, rig, service, names):
        self.rig, self.service, self.names, self.sent = rig, service, names, 0
        for name in names:
            service.subscribe(name)
        self.worker = service.start()
        self.http = httpx.Client(base_url=f"http://{self.worker.listen}/api/subscriptions/", timeout=600)

    def send(self, stream, number):
        """Until every front page has them."""
        self.rig.send(
            self.service, [json.dumps(post, ensure_ascii=False).encode() for post in islice(stream, number)]
        )
        self.sent += number
        for name in self.names:
            page = f"streamclust:{{{name}}}:headlines"
            until(
                lambda page=page: b'"matched":%d,' % self.sent in self.service.client.getrange(page, 0, 200),
                1800,
            )

    def milliseconds(self, path):
        started = time.perf_counter()
        self.http.get(path).raise_for_status()
        return (time.perf_counter() - started) * 1000

    def megabytes(self, field="VmRSS"):
        """Of the worker, and of its web process."""
        children = Path(f"/proc/{self.worker.pid}/task").glob("*/children")
        pids = [self.worker.pid, *(pid for file in children for pid in file.read_text().split())]
        return [
            int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
            for pid in pids
        ]


@contextmanager
def site_of(rig, subscriptions):
    with rig.service() as service:
        yield Site(rig, service, [f"s{number}" for number in range(subscriptions)])


def questions(rig, subscriptions):
    for number in dict.fromkeys((1, subscriptions)):
        with site_of(rig, number) as site:
            stream, waits = posts(rig.texts, 4), {}
            site.send(stream, FULL)
            cold = [site.milliseconds(f"{name}/stories") for name in site.names]
            print(f"{number} open, of {FULL:,} messages each; loading one takes {median(cold):.0f} ms")
            story = max(site.http.get("s0/headlines").json()["stories"], key=lambda one: one["size"])["id"]
            paths = [
                "stories?since=1h",
                "stories?since=24h",
                "stories?since=7d",
                "stories",
                "stories?q=refund",
                "stories?hidden=true&order=size",
                "totals?recent=true",
                "volume?since=7d&hidden=false",
            ]
            paths += [f"stories/{story}", f"stories/{story}/messages"]
            for path in paths * (5 if number == 1 else 1):
                site.send(stream, 20)
                waits.setdefault(path, []).extend(site.milliseconds(f"{name}/{path}") for name in site.names)
            site.send(stream, 1500)
            waits["stories?since=24h, once a third has expired"] = [
                site.milliseconds(f"{name}/stories?since=24h") for name in site.names
            ]
            for path, found in waits.items():
                print(f"  {path:46} median {median(found):5.0f} ms, worst {max(found):5.0f} ms", flush=True)
            print("  worker {:,.0f} MB, web process {:,.0f} MB".format(*site.megabytes()))


def exports(rig, _):
    with site_of(rig, 1) as site:
        stream = posts(rig.texts, 4)
        site.send(stream, FULL)
        site.milliseconds("s0/stories")
        request = b"GET /api/subscriptions/s0/export?what=messages HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
        host, port = site.worker.listen.split(":")
        readers = [socket.create_connection((host, int(port))) for _ in range(12)]
        for reader in readers:
            reader.sendall(request)
        time.sleep(0.5)
        during = [site.milliseconds(f"s0/stories?since={hours}h") for hours in range(1, 11)]
        for reader in readers:
            reader.close()
        after = [site.milliseconds(f"s0/stories?since={hours}h") for hours in range(11, 21)]
        print(f"the worst question during 12 exports: {max(during):.0f} ms; after: {max(after):.0f} ms")
        print(f"  the next export of stories: {site.milliseconds('s0/export?top=50'):.0f} ms")
        print(f"  of all {FULL:,} messages: {site.milliseconds('s0/export?what=messages'):.0f} ms")


def articles(rig, _):
    def article():
        start = rng.randrange(len(rig.texts))
        return " ".join(rig.texts[(start + step) % len(rig.texts)] for step in range(200))[:6000]

    rng = random.Random(0)
    stream = ({"id": number, "ts": START + number, "text": article()} for number in count())
    with site_of(rig, 1) as site:
        site.send(stream, 100)
        site.milliseconds("s0/stories")
        before = site.megabytes()
        site.send(stream, 15_000)
        for path in ("stories", "volume", "stories?q=water"):
            site.milliseconds(f"s0/{path}")
        for field, when in (("VmRSS", "after"), ("VmHWM", "at the peak")):
            added = (now - then for now, then in zip(site.megabytes(field), before, strict=True))
            print(
                "15,000 articles add, {}: {:.0f} MB to the worker, {:.0f} MB to the web process".format(
                    when, *added
                )
            )


def empty(rig, _, number=1000):
    with site_of(rig, 1) as site:
        site.send(posts(rig.texts, 1), 100)
        site.service.subscribe("first", "nothing")
        until(lambda: site.service.status("first").worker)
        site.milliseconds("first/stories")
        before = site.megabytes()
        for name in range(number):
            site.service.subscribe(f"empty{name}", f"nothing{name}")
        until(lambda: all(status.state == "live" for status in statuses(site.service.client)), 300)
        for name in range(number):
            site.milliseconds(f"empty{name}/stories")
        each = ((now - then) / number for now, then in zip(site.megabytes(), before, strict=True))
        print("an empty subscription: {:.3f} MB in the worker, {:.3f} MB in the web process".format(*each))


def history(rig, _, daily=50_000, days=10):
    """In the engine alone, with a front page every five minutes of the stream."""
    engine, stream, fields = Engine(Analyzer.load(), Settings()), posts(rig.texts, DAY / daily), {}
    for _ in range(days * 288):
        engine.add([Message(**post) for post in islice(stream, daily // 288)])
        engine.publish()
        fields |= engine.changes().fields
    whole = [len(value) for field, value in sorted(fields.items()) if field.startswith("archive:")][1:-1]
    print(f"history at {daily:,} messages a day: {365 * max(whole) / 1e6:.1f} MB a year, by its largest day")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--subscriptions", type=int, default=50, help="open at once; each takes 200 MB")
    given = parser.parse_args()
    rig = Rig([one.text for file in given.files for batch in read_messages(file, {}) for one in batch])
    for part in given.only.split(","):
        globals()[part](rig, given.subscriptions)


if __name__ == "__main__":
    main()
