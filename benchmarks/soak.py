"""Sixty days of stream time through a real `up`: do counts stay exact, and do memory and disk level off?

    python -m benchmarks.soak [--days N] [--posts N]

Posts come over HTTP, and from a feed and a Jetstream on loopback. After each day, every count is checked
against a ledger, and the first wrong one ends the run. Kills fall in the first third and on the last day, so
that no restart hides a leak in between. Memory and CPU are read from Linux's /proc.
"""

import argparse
import json
import os
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from urllib.parse import quote

import httpx

from benchmarks.soak_ledger import DAY, QUERIES, START, Ledger
from streamclust.live.addresses import web_address
from streamclust.store import sources
from tests.live.services import Jetstream, Site, iso
from tests.servers import until
from tests.service.harness import Up

KEPT_DAYS = 7
# Small, so that each bound is reached early in the run.
LIMITS = {"retention": f"{KEPT_DAYS}d", "stream_megabytes": 4, "poll_every": "1s", "failover": "2s"}
PARTS = {"worker": "streamclust\0up", "web": "web.child", "collector": "collecting", "redis": "-server"}
PATIENCE = 300  # seconds


def at(name, rest=""):
    return f"subscriptions/{quote(name, safe='')}{rest}"


def same(what, found, expected):
    if found != expected:
        raise SystemExit(f"WRONG: {what} is {found}, and the ledger has {expected}")


class Processes:
    """An `up` and what it has started."""

    def __init__(self, up):
        self._up, self._cpu = up, {}
        self.root = up.start()

    def pids(self):
        found, queue = {}, [self.root.pid]
        for pid in queue:
            with suppress(OSError):  # it has just ended
                line = Path(f"/proc/{pid}/cmdline").read_text()
                for part, mark in PARTS.items():
                    if mark in line and not line.startswith("sh\0"):
                        found.setdefault(part, pid)
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    queue += map(int, children.read_text().split())
        return found

    def megabytes(self):
        """Resident, of each part. It also notes their CPU."""
        sizes = {}
        for part, pid in self.pids().items():
            stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            self._cpu[pid] = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
            sizes[part] = int(stat[21]) * os.sysconf("SC_PAGESIZE") / 1e6
        return sizes

    @property
    def cpu(self):
        return sum(self._cpu.values())

    def kill(self, part):
        self.megabytes()
        os.kill(self.pids()[part], signal.SIGKILL)
        if part == "worker":
            self.root.wait()
            self.root = self._up.start()


class Soak:
    def __init__(self, up, site, jetstream, each_day):
        self.up, self.site, self.jetstream = up, site, jetstream
        self.ledger, self.processes, self.http = Ledger(), Processes(up), httpx.Client(timeout=PATIENCE)
        api, feed = each_day // 2, each_day // 20
        self.ways = ["api"] * api + ["feed"] * feed + ["jetstream"] * (each_day - api - feed)
        self.done, self.yesterday, self.analysed = Counter(), [], None
        self.resent = Counter()  # duplicates that kills have caused, by subscription
        self.most_disk, self.stopping = 0, threading.Event()
        for name, query in QUERIES.items():
            self.ask("PUT", at(name), json={"query": query})
        self.publish([])
        sources.add(up.client, [web_address(f"{site.url}/feed.json"), web_address(jetstream.url)], "command")
        until(lambda: jetstream.clients, PATIENCE)

    def ask(self, method, path, **options):
        """As a careful program would: again while the server or its Redis is away."""

        def answered():
            with suppress(httpx.TransportError):
                answer = self.http.request(
                    method, f"http://{self.processes.root.listen}/api/{path}", **options
                )
                return answer.status_code != 503 and answer
            return None

        answer = until(answered, PATIENCE)
        assert answer.is_success, f"{path}: {answer.text}"
        return answer

    def get(self, path, **parameters):
        return self.ask("GET", path, params=parameters).json()

    def read(self):
        """A reader's questions, beside all else."""
        questions = [
            ("/headlines", {}),
            ("/stories", {"since": "1d"}),
            ("/volume", {}),
            ("/stories", {"q": "acme"}),
        ]
        for name, (path, parameters) in zip(cycle(QUERIES), cycle(questions)):
            if self.stopping.wait(1):
                return
            self.get(at(name, path), **parameters)
            self.done["questions"] += 1
            with suppress(OSError):  # a rewrite has just replaced a file
                size = sum(file.stat().st_size for file in self.up.folder.path.rglob("*"))
                self.most_disk = max(self.most_disk, size / 1e6)

    def publish(self, posts):
        items = [
            {"id": post.id, "content_text": post.text, "date_published": iso(post.ts)}
            for post in reversed(posts)
        ]
        self.site.pages["/feed.json"] = json.dumps(
            {"version": "https://jsonfeed.org/version/1.1", "items": items}
        )

    def send(self, day, victim):
        ledger, posts = self.ledger, self.ledger.new_day(day, self.ways)
        records = [post.record() for post in posts if post.way == "api"]
        earlier = [post for post in self.yesterday if post.way != "feed" and post.id in ledger.posts]
        changes = cycle([ledger.edit, ledger.remove, ledger.repeat])
        for post, change in zip(ledger.chance.sample(earlier, len(earlier) // 30), changes, strict=False):
            if post.way == "api":
                records.append(change(post))
            elif change != ledger.repeat:
                operation = "delete" if change(post).get("deleted") else "update"
                self.jetstream.commit(post.id, post.text, operation, ts=post.ts)
        if day > KEPT_DAYS and not victim:  # it would count each time that it is sent
            records.append(ledger.too_old(day))
        self.publish([post for post in self.yesterday + posts if post.way == "feed"])
        for post in posts:
            if post.way == "jetstream":
                self.jetstream.commit(post.id, post.text, ts=post.ts)
        killing = threading.Timer(ledger.chance.uniform(0, 0.2), self.processes.kill, [victim])
        if victim:
            killing.start()
        for start in range(0, len(records), 200):
            self.ask("POST", "messages", json=records[start : start + 200])
        if victim:
            killing.join()
        self.yesterday = posts
        self.done.update(posts=len(posts), kills=bool(victim))

    def erase(self):
        author = next(post.author for post in self.yesterday if post.way == "api")
        posts = [post for post in self.yesterday if post.way == "api" and post.author == author]
        expected = Counter(name for post in posts for name in post.names)
        for path in ("erasures/preview", "erasures"):
            same(path, self.ask("POST", path, json={"author": author}).json()["removed"], expected)
        for post in posts:
            self.ledger.remove(post)
        receipt = self.ask("POST", "messages", json=[post.record() for post in posts]).json()
        same("erased posts that were sent again", receipt["skipped"], {"erased": len(posts)})
        self.done["erasures"] += 1

    def analyse(self, day):
        """Check that yesterday's edits still hold, and make today's."""
        name = next(iter(QUERIES))

        def story(id):
            return self.get(at(name, f"/stories/{id}"))["story"]

        if self.analysed:
            muted, pinned, one, other = map(story, self.analysed)
            found = muted["hidden"], pinned["headline"], one["id"]
            same("the analyst's edits", found, ("muted", f"Pinned on day {day - 1}", other["id"]))
        stories = self.get(at(name, "/stories"), since="1d", top=200)["stories"]
        new = [one["id"] for one in stories if one["first_seen"] >= START + day * DAY]
        muted, pinned, one, other = self.analysed = new[:4]
        for id, edit, body in (
            (muted, "mute", {}),
            (pinned, "pin", {"headline": f"Pinned on day {day}"}),
            (one, "merge", {"into": other}),
        ):
            self.ask("POST", at(name, f"/stories/{id}/{edit}"), json=body)
            self.done["edits by an analyst"] += 1

    def check(self, day, victim):
        for name in QUERIES:
            posts = self.ledger.of(name)
            self.check_status(name, len(posts), victim)
            same(f"{name}: the front page's count", self.get(at(name, "/headlines"))["matched"], len(posts))
            span = {"since": START, "until": START + (day + 1) * DAY, "steps": day + 1}
            by_day = Counter((post.ts - START) // DAY for post in posts)
            chart = self.get(at(name, "/volume"), **span)["others"]
            same(f"{name}: the chart", chart, [by_day[one] for one in range(day + 1)])
            if victim or day % 5 == 4:
                self.check_messages(name, posts, day)

    def check_status(self, name, matched, victim):
        counts = self.ledger.counts[name]
        expected = {field: counts[field] for field in ("removed", "edited", "too_old", "erased", "rejected")}
        expected |= {"matched": matched, "lag": 0}
        repeats = counts["duplicates"] + self.resent[name]

        def settled():
            status = self.get(at(name))
            return status["duplicates"] >= repeats and expected.items() <= status.items()

        with suppress(AssertionError):
            until(settled, PATIENCE / 3)
        status = self.get(at(name))
        same(f"{name}: the status", {field: status[field] for field in expected}, expected)
        if victim:  # what was sent but not yet acknowledged has come again
            self.resent[name] += max(status["duplicates"] - repeats, 0)
        same(f"{name}: duplicates", status["duplicates"], counts["duplicates"] + self.resent[name])

    def check_messages(self, name, posts, day):
        """Those that are kept are the latest, each once and with its last text."""
        export = self.ask("GET", at(name, "/export"), params={"what": "messages", "format": "jsonl"})
        kept = list(map(json.loads, export.text.splitlines()))
        oldest = min(one["ts"] for one in kept)
        found = Counter(one["text"] for one in kept if one["ts"] > oldest)
        expected = Counter(post.text for post in posts if post.ts > oldest)
        same(f"{name}: the export's extra and missing texts", (found - expected, expected - found), ({}, {}))
        same(f"{name}: messages kept", self.get(at(name))["live_messages"], len(kept))
        days = (START + (day + 1) * DAY - oldest) / DAY
        same(
            f"{name}: whether {days:.1f} days are kept", min(day, KEPT_DAYS) <= days <= 1.5 * KEPT_DAYS, True
        )


def run(soak, days):
    victims = dict(zip(range(2, days // 3, 2), cycle(PARTS), strict=False)) | {days - 1: "worker"}
    columns, most = [*PARTS, "data", "disk"], Counter()
    print(f"The most megabytes since the line before\n{'Day':>4}", *(f"{one:>10}" for one in columns))
    for day in range(days):
        soak.send(day, victims.get(day))
        soak.check(day, victims.get(day))
        soak.analyse(day)
        if day % 4 == 3:
            soak.erase()
        data = soak.up.client.info("memory")["used_memory"] / 1e6
        most |= Counter(soak.processes.megabytes(), data=data, disk=soak.most_disk)
        if day % 5 == 4:
            print(f"{day + 1:4}", *(f"{most[one]:10.0f}" for one in columns), flush=True)
            most, soak.most_disk = Counter(), 0
    soak.check(days - 1, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--posts", type=int, default=3000, help="each day; 1,000 or more")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Site() as site,
        Jetstream(2) as jetstream,
        Up(Path(folder), capacity=5 * KEPT_DAYS * given.posts // 2, **LIMITS) as up,
        ThreadPoolExecutor() as pool,
    ):
        began, soak = time.monotonic(), Soak(up, site, jetstream, given.posts)
        reading = pool.submit(soak.read)
        try:
            run(soak, given.days)
        finally:
            soak.stopping.set()
        reading.result()
        print(
            "Every count was exact, after",
            ", ".join(f"{count:,} {what}" for what, count in soak.done.items()),
        )
        print(f"Kills caused {max(soak.resent.values()):,} more duplicates.")
        cpu = f"{soak.processes.cpu:.0f} s of CPU in `up`, and {time.process_time():.0f} s here"
        print(f"It took {time.monotonic() - began:.0f} s, with {cpu}.")


if __name__ == "__main__":
    main()
