"""How long a brief takes through the API and through the command.

    python -m benchmarks.brief FILE...

The files' messages, repeated if they are too few, are spread over a week and go through a real worker into a
real Redis. The subscription has the categories that `auto` proposes. It fails if a brief takes 2 s or more.
"""

import sys
import tempfile
import time
from itertools import islice
from statistics import median

import httpx

from benchmarks.web import records
from streamclust.config import Settings
from streamclust.engine.categories.proposal import propose
from streamclust.files.message_file import read_messages
from streamclust.store import categories, subscriptions
from tests.servers import until
from tests.service.harness import Mirror, analyzer, succeeds
from tests.web.site import running_site

SIZES = (1000, 149_000)  # at 150,000, the usual capacity, the oldest third would expire
BAR = 2.0  # seconds
RUNS = 3


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(site, messages, size):
    name, client, settings = f"size{size}", site.redis.client, Settings(redis=site.redis.url)
    subscriptions.add(client, name, f"source:{name}", "latest")
    for record in islice(records(messages, size, name), size):
        site.topic.append(record)
    with httpx.Client(base_url=f"{site.url}/api/", timeout=600) as http:
        until(lambda: http.get(f"subscriptions/{name}/headlines").json()["matched"] == size, 600)
        categories.write(client, name, propose(Mirror(client, name, analyzer(), settings).view()), None)

        def api(since):
            return http.get(
                "brief", params={"name": name, "since": since, "format": "html"}
            ).raise_for_status()

        times = {"API, 24h, opening the subscription": seconds(lambda: api("24h"))}
        for since in ("24h", "7d"):
            for way, action in (
                ("API", api),
                ("command", lambda at: succeeds(settings, "brief", name, "--since", at)),
            ):
                times[f"{way}, {since}"] = median(seconds(lambda: action(since)) for _ in range(RUNS))  # noqa: B023
    print(f"\n{size:,} messages", *(f"{way:40}{took:6.2f} s" for way, took in times.items()), sep="\n")
    return max(times.values())


def main(paths):
    messages = [message for path in paths for batch in read_messages(path, {}) for message in batch]
    with tempfile.TemporaryDirectory() as directory, running_site(directory) as site:
        slowest = max(measure(site, messages, size) for size in SIZES)
    if slowest >= BAR:
        sys.exit(f"the slowest brief took {slowest:.2f} s, and the bar is {BAR:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
