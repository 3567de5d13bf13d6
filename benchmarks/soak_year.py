"""The soak's posts for most of a year, through an engine and a reader's copy of its facts, with no server.

    python -m benchmarks.soak_year

Some caches take longer to fill than the soak lasts. This shows where the memory of both ends up.
"""

import ctypes
import gc
import resource
import sys
from pathlib import Path

from benchmarks.soak_ledger import Ledger
from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.engine import Engine, StoryView
from streamclust.engine.facts.stored import FactsReader
from streamclust.text.analyzer import Analyzer

DAYS, POSTS = 270, 3000


def main():
    settings, ledger = Settings(retention="7d", capacity=52_500, history="30d"), Ledger()
    engine, reader = Engine(Analyzer.of(settings), settings), FactsReader(Analyzer.of(settings))
    print("Day, thousands of Python's allocations, megabytes now, and the most so far")
    for day in range(DAYS):
        engine.add([Message(**post.record()) for post in ledger.new_day(day, ["api"] * POSTS)])
        ledger.posts.clear()
        engine.publish()
        reader.apply(engine.changes().fields)
        StoryView(reader.facts).top(50, recent=True)
        if day % 30 == 29:
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)  # as an idle worker does
            now = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
            most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            print(day + 1, sys.getallocatedblocks() // 1000, now // 10**6, most // 10**6, flush=True)


if __name__ == "__main__":
    main()
