"""Runs a task for each source, for as long as this collector holds the lease."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from streamclust.config import Settings, seconds
from streamclust.domain.topic import TopicWriter
from streamclust.live.addresses import setting_addresses
from streamclust.live.network import HostSpacing
from streamclust.live.runner import Shared, SourceRunner
from streamclust.store import sources
from streamclust.store.connection import FAILURES, Client, hang_up
from streamclust.store.sources import Lease, ListedSource, NotOurs

log = logging.getLogger(__name__)

LOOK_EVERY = 0.5  # seconds
# These threads only wait for Redis, disks and name servers. There are many, so that a few slow calls cannot
# use them up.
_THREADS = 64


class Collector:
    """Any number may run. One reads the sources, and the others wait to take over."""

    def __init__(self, client: Client, settings: Settings, writer: TopicWriter) -> None:
        self._from_setting = setting_addresses(settings)
        lease = Lease(client, seconds(settings.failover))
        self._shared = Shared(settings, client, lease, writer, ThreadPoolExecutor(1), HostSpacing())
        self._runners: dict[ListedSource, asyncio.Task[None]] = {}
        self._stopping = threading.Event()
        self._state = ""

    def run(self) -> None:
        asyncio.run(self._run())
        with suppress(*FAILURES):
            self._shared.lease.release()

    def stop(self) -> None:
        """From any thread, or a signal's handler."""
        self._stopping.set()

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        with self._shared.writing, ThreadPoolExecutor(1) as own:
            try:
                while not self._stopping.is_set():
                    entries, is_unbroken = await loop.run_in_executor(own, self._look)
                    await self._read_only(entries if is_unbroken else set())
                    await self._read_only(entries)
                    await asyncio.sleep(LOOK_EVERY)
            finally:
                await self._read_only(set())

    def _look(self) -> tuple[set[ListedSource], bool]:
        """The sources to read, and whether the lease was held all along.

        If it was not, another collector may have moved their places, so every source starts afresh.
        """
        client = self._shared.client
        try:
            if (held := self._shared.lease.hold()) == "refused":
                self._enter("waiting", logging.INFO, "Another collector reads the sources. Standing by.")
                return set(), False
            if held == "taken" or self._state != "reading":
                for entry in sources.follow_setting(client, self._from_setting):
                    log.warning(
                        "Removed a source that left the settings.", extra={"source": entry.address.shown}
                    )
            self._enter("reading", logging.INFO, "Reading the sources.")
            return set(sources.listed(client)), held == "kept"
        except FAILURES as error:
            hang_up(client)
            self._enter("cut off", logging.WARNING, f"The sources wait for Redis ({error}).")
            return set(), False

    def _enter(self, state: str, level: int, message: str) -> None:
        if state != self._state:
            log.log(level, message)
        self._state = state

    async def _read_only(self, entries: set[ListedSource]) -> None:
        """Run just these sources: stop the others, and start any that is not running."""
        over = [entry for entry, task in self._runners.items() if task.done() or entry not in entries]
        tasks = [self._runners.pop(entry) for entry in over]
        for task in tasks:
            task.cancel()
        for entry, end in zip(over, await asyncio.gather(*tasks, return_exceptions=True), strict=True):
            if not isinstance(end, (asyncio.CancelledError, NotOurs, *FAILURES)):
                log.error("A source stopped by a fault.", exc_info=end, extra={"source": entry.address.shown})
        for entry in entries - self._runners.keys():
            self._runners[entry] = asyncio.create_task(SourceRunner(entry, self._shared).run())
