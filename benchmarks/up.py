"""`streamclust up`: how soon it shows its page, and how fast it takes posts over HTTP.

    python -m benchmarks.up FILE... [--messages N]

The files' texts are sent over and over, with new ids, to a subscription that takes them all. One client sends
a request at a time. "Taken" ends with the last answer, and "counted" with the commit of the last post.
"""

import argparse
import csv
import io
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import httpx
import msgspec

from streamclust.files.message_file import read_messages
from streamclust.store import erasing
from streamclust.store.stream import chunks
from tests.service.harness import START, Up


def page_after(up):
    """Start it, and give the process and the seconds until the page and its first question are answered."""
    with httpx.Client() as http:
        began, process = time.perf_counter(), up.start()
        while True:
            with suppress(httpx.ConnectError):
                for path in ("/", "/api/subscriptions"):
                    http.get(f"http://{process.listen}{path}").raise_for_status()
                return process, time.perf_counter() - began
            time.sleep(0.01)


def restarted(up, process, case):
    process.terminate()
    process.wait()
    process, seconds = page_after(up)
    print(f"The page, {case:<36}{seconds:8.2f} s", flush=True)
    return process


def as_csv(posts):
    table = io.StringIO()
    writer = csv.DictWriter(table, posts[0])
    writer.writeheader()
    writer.writerows(posts)
    return table.getvalue().encode()


def send(up, process, texts, case, count, each, encode=msgspec.json.encode):
    numbers = range(up.sent, up.sent + count)
    posts = [{"id": n, "ts": START + n / 10, "text": text} for n, text in zip(numbers, texts, strict=False)]
    bodies = [encode(posts[start : start + each]) for start in range(0, count, each)]
    with httpx.Client(base_url=f"http://{process.listen}", timeout=600) as http:
        began = time.perf_counter()
        for body in bodies:
            up.sent += http.post("/api/messages", content=body).raise_for_status().json()["taken"]
        taken = time.perf_counter() - began
    up.wait(lambda: up.status().matched == numbers.stop)
    counted = time.perf_counter() - began
    print(f"{case:<46}{count / taken:8,.0f}/s taken {count / counted:8,.0f}/s counted", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--messages", type=int, default=300_000)
    given = parser.parse_args()
    texts = cycle(one.text for file in given.files for batch in read_messages(file) for one in batch)
    count, lines = given.messages, msgspec.json.Encoder().encode_lines
    with tempfile.TemporaryDirectory() as folder, Up(Path(folder)) as up:
        process = restarted(up, page_after(up)[0], "with no data")
        up.subscribe()
        send(up, process, texts, "Warming up", 2000, 1000)
        send(up, process, texts, "JSON arrays of 1,000", count, 1000)
        send(up, process, texts, "JSON Lines of 10,000", count, 10_000, lines)
        send(up, process, texts, "One CSV file", count, count, as_csv)
        send(up, process, texts, "JSON arrays of 100", count // 10, 100)
        send(up, process, texts, "One post a request", 1000, 1)
        print(f"The stream, for each post{chunks.state(up.client).bytes / up.sent:29.0f} bytes")
        erasing.erase(up.client, up.settings, id="loads the compiled code")
        began = time.perf_counter()
        assert erasing.erase(up.client, up.settings, id="7").stream == 1
        print(f"An erasure, from {f'{up.sent:,} posts':<29}{time.perf_counter() - began:8.2f} s")
        restarted(up, process, f"with {up.sent:,} posts")


if __name__ == "__main__":
    main()
