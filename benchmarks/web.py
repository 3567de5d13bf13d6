"""How long each endpoint and the page take, and how 100 readers fare.

    python -m benchmarks.web FILE...

The files' messages, repeated if they are too few, are spread over a week and go through a real worker into a
real Redis. It fails if the readers' 99th percentile is 50 ms or more.
"""

import asyncio
import multiprocessing
import shutil
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from itertools import count, cycle, islice
from statistics import median, quantiles

import httpx
import msgspec
import uvloop
from playwright.sync_api import sync_playwright

from streamclust.files.message_file import read_messages
from tests.servers import until
from tests.web.site import NOON, running_site

SIZES = (1000, 100_000)
WEEK = 7 * 86400
READERS = 100
READING_SECONDS = 10
BAR_MS = 50


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def records(messages, size, source):
    for number, message in zip(count(), cycle(messages)):
        ts = NOON + WEEK * number / size
        yield msgspec.json.encode(msgspec.structs.replace(message, id=number, ts=ts, source=source))


def time_endpoints(http):
    """The first answer, and the median of later ones, which the server remembers until the stories change."""
    story = max(http.get("headlines").json()["stories"], key=lambda one: one["size"])
    own = f"stories/{story['id']}"
    paths = ["span", "headlines", "stories", "stories?since=12h", "stories?hidden=true"]
    paths += [
        f"stories?q={story['keywords'][0]}",
        f"volume?story={story['id']}",
        own,
        f"{own}/messages",
        f"{own}/export",
    ]
    paths += [
        f"export?what={what}&format={format}"
        for what in ("stories", "messages")
        for format in ("csv", "xlsx", "json", "html")
    ]
    print(f"{'ms':48}{'first':>8}{'again':>8}")
    for path in paths:
        first, *again = (
            milliseconds(lambda path=path: http.get(path).raise_for_status())
            for _ in range(2 if "export" in path else 10)
        )
        print(f"GET {path:44}{first:8.1f}{median(again):8.1f}")
    pin = milliseconds(lambda: http.post(f"{own}/pin", json={"headline": "Pinned"}).raise_for_status())
    print(f"{'POST pin, until the worker has applied it':48}{pin:8.1f}")
    print(f"{'GET span, the first after a change':48}{milliseconds(lambda: http.get('span')):8.1f}")


def time_page(address):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for visit in ("first", "second"):
            page.goto("about:blank")
            page.goto(address, wait_until="commit")
            for what, selector in (("stories", ".row"), ("chart", ".plot")):
                is_shown = f"() => document.querySelector('{selector}') && performance.now()"
                took = page.wait_for_function(is_shown).json_value()
                print(f"{f'page, {visit} visit: to the {what}':48}{took:8.1f}")


def read_front_pages(url, pause):
    """Each request's milliseconds. It speaks bare HTTP, as a client library would be the slowest part."""
    url, waits = httpx.URL(url), []
    request = b"GET %s HTTP/1.1\r\nHost: %s\r\n\r\n" % (url.raw_path, url.netloc)

    async def reader(number):
        await asyncio.sleep(pause * number / READERS)
        incoming, outgoing = await asyncio.open_connection(url.host, url.port)
        deadline = time.perf_counter() + READING_SECONDS
        while (started := time.perf_counter()) < deadline:
            outgoing.write(request)
            head = await incoming.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await incoming.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            waits.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(pause)
        outgoing.close()

    async def everybody():
        await asyncio.gather(*map(reader, range(READERS)))

    uvloop.run(everybody())
    return waits


@contextmanager
def busy(site, http, stream):
    """Meanwhile 100 messages come each second, and an analyst's page keeps the server loading them."""
    done = threading.Event()

    def work():
        for tick in count():
            if done.wait(0.1):
                return
            for record in islice(stream, 10):
                site.topic.append(record)
            if tick % 30 == 0:
                http.get("volume")

    thread = threading.Thread(target=work)
    thread.start()
    yield
    done.set()
    thread.join()


def time_readers(address):
    worst = 0
    for manner, pause in (("once a second", 1), ("without pause", 0)):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            waits = pool.apply(read_front_pages, (address, pause))
        p99 = quantiles(waits, n=100)[98]
        rate = len(waits) / READING_SECONDS
        print(
            f"{READERS} readers, {manner}: {rate:,.0f} a second, p50 {median(waits):.1f} ms, p99 {p99:.1f} ms"
        )
        worst = max(worst, p99)
    return worst


def measure(site, messages, size):
    name, address = f"size{size}", f"{site.url}/api/subscriptions/size{size}"
    httpx.put(address, json={"query": f"source:{name}", "since": "latest"}, timeout=60).raise_for_status()
    stream = records(messages, size, name)
    for record in islice(stream, size):
        site.topic.append(record)
    print(f"\n{size:,} messages")
    with httpx.Client(base_url=address, timeout=600) as http:
        until(lambda: http.get("headlines").json()["matched"] == size, 600)
        time_endpoints(http)
        time_page(f"{site.url}/#/{name}")
        with busy(site, http, stream):
            return time_readers(f"{address}/headlines")


def main(paths):
    messages = [message for path in paths for batch in read_messages(path, {}) for message in batch]
    with tempfile.TemporaryDirectory() as directory, running_site(directory) as site:
        worst = max(measure(site, messages, size) for size in SIZES)
    if worst >= BAR_MS:
        sys.exit(f"the readers' p99 is {worst:.0f} ms, and the bar is {BAR_MS} ms")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
