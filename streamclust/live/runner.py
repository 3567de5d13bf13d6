"""One source, read for ever: its posts go to the topic, and only then is its place saved."""

import asyncio
import logging
import random
import time
import traceback
from concurrent.futures import Executor
from contextlib import aclosing
from dataclasses import dataclass
from urllib.parse import urlsplit

from streamclust.config import DAY, Settings, seconds
from streamclust.domain.topic import TopicWriter
from streamclust.errors import UserError
from streamclust.live.addresses import without_secrets
from streamclust.live.bluesky import Bluesky
from streamclust.live.feed import Feed
from streamclust.live.folder import Folder
from streamclust.live.mastodon import Mastodon
from streamclust.live.memory import Memory
from streamclust.live.network import HostSpacing, Network, Refused
from streamclust.live.source import Batch, OtherKind, Source
from streamclust.live.telegram import Telegram
from streamclust.store import sources
from streamclust.store.connection import FAILURES, Client
from streamclust.store.sources import Lease, ListedSource, NotOurs, SourceReport

log = logging.getLogger(__name__)

# An address is read by the first of these that claims it.
KINDS: list[type[Source]] = [Telegram, Mastodon, Bluesky, Folder, Feed]

# All in seconds.
LONGEST_WAIT = DAY  # the longest pause that a server may ask for
# A stream that breaks sooner than this waits longer before each new try.
STEADY_AFTER = 60
WRITE_AGAIN_AFTER = 2


@dataclass
class Shared:
    """What all the sources of a collector use. `writing` has one thread, so they take turns at the topic."""

    settings: Settings
    client: Client
    lease: Lease
    writer: TopicWriter
    writing: Executor
    spacing: HostSpacing


class SourceRunner:
    def __init__(self, entry: ListedSource, shared: Shared) -> None:
        self._entry, self._shared = entry, shared
        self._network = Network(shared.spacing, is_trusted=entry.origin != "api")
        self._kinds = [kind for kind in KINDS if kind.claims(urlsplit(entry.address.whole))]
        self._report = SourceReport()
        self._breaks = 0  # failures since it last read steadily

    async def run(self) -> None:
        """Read for ever. It ends only by raising `NotOurs` or a failure of Redis."""
        while True:
            self._report, stored = await asyncio.to_thread(self._shared.lease.load, self._entry.id)
            self._breaks = max(self._breaks, self._report.failures)
            kind = next((kind for kind in self._kinds if kind.kind == self._report.kind), self._kinds[0])
            await asyncio.sleep(self._report.due - time.time())
            memory, began = Memory(stored), time.monotonic()
            try:
                source = kind(self._entry.address.whole, self._network, memory, self._shared.settings)
                while True:
                    await self._read(source, memory)
                    self._breaks = 0
                    await asyncio.sleep(source.pause * random.uniform(1, 1.1))  # so that polls drift apart
            except OtherKind:
                self._kinds.remove(kind)
            except (NotOurs, *FAILURES):
                raise
            except Exception as error:
                was_steady = not self._report.failures and time.monotonic() - began > STEADY_AFTER
                self._breaks = 1 if was_steady else self._breaks + 1
                await self._fail(error, self._backoff(kind, error))

    def _backoff(self, kind: type[Source], error: Exception) -> float:
        first, most = kind.retries
        first = min(first, seconds(self._shared.settings.poll_every))
        doubled = min(first * 2 ** min(self._breaks - 1, 30), most) * random.uniform(1, 1.25)
        return max(doubled, min(error.wait, LONGEST_WAIT) if isinstance(error, Refused) else 0)

    async def _read(self, source: Source, memory: Memory) -> None:
        async with aclosing(source.read()) as batches:
            async for batch in batches:
                await self._commit(source, batch, memory.take_changes())

    async def _commit(self, source: Source, batch: Batch, changes: dict[bytes, bytes]) -> None:
        if batch.sources:
            await asyncio.to_thread(self._add, batch)
        thread = self._shared.writing if batch.messages else None
        while True:
            try:
                # In one call, so that a collector that is told to stop does both steps or neither.
                return await asyncio.get_running_loop().run_in_executor(
                    thread, self._store, source, batch, changes
                )
            # Keep the posts and try again, since the source may not have them much longer.
            except UserError as error:
                await self._fail(error, 0)
                await asyncio.sleep(WRITE_AGAIN_AFTER)

    def _add(self, batch: Batch) -> None:
        if self._entry.listed_in:
            raise UserError("it is a list within a list; add it by itself")
        self._shared.lease.check(self._entry.id)
        sources.add(self._shared.client, batch.sources, self._entry.origin, self._entry.id)

    def _store(self, source: Source, batch: Batch, changes: dict[bytes, bytes]) -> None:
        report, lease = self._report, self._shared.lease
        if batch.messages:
            lease.check(self._entry.id)
            self._shared.writer.write(batch.messages)
            report.posts, report.last_post = report.posts + len(batch.messages), time.time()
        if report.failures:
            log.info("A source works again.", extra={"source": self._entry.address.shown})
        report.kind, report.last_success, report.failures = source.kind, time.time(), 0
        report.skipped, report.due = report.skipped + batch.skipped, time.time() + source.pause
        if batch.warning:
            self._note(UserError(batch.warning, code="source_gap"))
        lease.save(self._entry.id, report, changes)

    async def _fail(self, error: Exception, wait: float) -> None:
        if isinstance(error, UserError):
            self._note(error)
        else:
            self._note(UserError(f"a fault in streamclust ({type(error).__name__}); its log has more"), error)
        self._report.failures += 1
        self._report.due = time.time() + wait
        await asyncio.to_thread(self._shared.lease.save, self._entry.id, self._report, {})

    def _note(self, error: UserError, fault: Exception | None = None) -> None:
        report, address = self._report, self._entry.address
        problem = without_secrets(str(error), address.whole)[:500].encode(errors="replace").decode()
        if not report.failures or problem != report.last_error:
            about = {"source": address.shown}
            if fault:
                about["traceback"] = without_secrets(
                    "".join(traceback.format_exception(fault)), address.whole
                )
            log.warning("Trouble with a source: %s.", problem, extra=about)
        report.errors, report.last_error, report.last_error_at = report.errors + 1, problem, time.time()
        report.last_error_code, report.last_error_values = error.code, error.values
