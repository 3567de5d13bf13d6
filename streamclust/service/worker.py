"""The loop of every worker: follow the list of subscriptions, flush, read."""

import ctypes
import logging
import math
import threading
import time
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.topic import BATCH_RECORDS, RecordBatch, Topic, TopicUnavailable
from streamclust.service.held import HeldSubscriptions
from streamclust.service.job import Flush, Job
from streamclust.service.lanes import Lanes
from streamclust.service.position import MergedRun, Position
from streamclust.service.time_merge import Arrival
from streamclust.store.connection import FAILURES, hang_up

log = logging.getLogger(__name__)

# All in seconds.
FOLLOW_EVERY = 0.5
FLUSH_EVERY = 0.2
FLUSH_COST = 0.001  # of one subscription, roughly
READ_PAUSE = 0.00005  # for each subscription, since a read passes by them all, however few records it has
LONGEST_BACKOFF = 5.0
STALLED_AFTER = 60.0
LAST_FLUSH = 10.0
# A flush is forced after this many bytes of records. Every 100 subscriptions add as much again, because a
# flush costs more when there are many.
MOST_UNFLUSHED = 4 << 20
# Bytes of records after which a worker that has caught up returns freed memory to the system.
TRIM_AFTER = 16 << 20

# glibc keeps the buffers that a backlog of long texts has freed, unless it is asked to return them.
_trim_memory = getattr(ctypes.CDLL(None), "malloc_trim", lambda pad: 0)


class Worker:
    def __init__(self, topic: Topic, job: Job[Any]) -> None:
        self._topic, self._job, self._metrics = topic, job, job.metrics
        self._lanes = Lanes(topic, self._decode, by_time=job.merges_by_time)
        self._held = HeldSubscriptions(topic, job, self._lanes)
        self._followed = self._flush_began = self._flush_ended = 0.0
        self._lag = self._untrimmed = 0
        self._records = self._bytes = 0  # read since the last step, and since the last whole flush
        self._progress = self._turned = time.time()
        self._trouble: str | None = "starting"
        self._is_stalled = False  # the present trouble is with Kafka, and not with Redis
        self._stopping = False  # a plain flag, because a signal handler could deadlock on an Event
        self._metrics.watch(lambda: [*self._held.by_name.values()], topic.ends, lambda: self._progress)

    def run(self) -> None:
        """Work until `stop`, then flush what has been read. A server that fails is tried again for ever."""
        self._warm_up()
        backoff = 0.1
        while not self._stopping:
            self._turned = time.time()
            try:
                self.step()
                backoff = 0.1
            except TopicUnavailable as error:
                self._note_trouble(str(error), "kafka")
            except FAILURES as error:
                self._note_trouble(f"Redis: {error}", "redis")
                hang_up(self._job.client)
            else:
                continue
            self._pause(backoff)
            backoff = min(backoff * 2, LONGEST_BACKOFF)
        try:
            self._flush(LAST_FLUSH, is_last=True)
        except (TopicUnavailable, *FAILURES) as error:
            log.warning("The last batch was not committed, and will be read again: %s", error)

    def stop(self) -> None:
        self._stopping = True

    def step(self) -> None:
        if time.monotonic() - self._followed >= FOLLOW_EVERY:
            self._held.update()
            self._followed = time.monotonic()
        if self._bytes > MOST_UNFLUSHED * (1 + len(self._held.by_name) / 100):
            self._flush()
        elif (now := time.monotonic()) >= self._flush_due():
            self._flush(max(now - self._flush_ended, FLUSH_EVERY))
        elif self._lag < BATCH_RECORDS / 4:
            time.sleep(min(READ_PAUSE * len(self._held.by_name), self._flush_due() - now))
        self._read()

        self._note_trouble(self._topic.trouble(), "kafka")
        ends = self._topic.ends()
        self._lag = max((one.position.lag(ends) for one in self._held.by_name.values()), default=0)
        if not self._trouble and (self._records or not self._lag):
            self._progress = time.time()

    def probe(self, name: str) -> tuple[int, bytes]:
        """The status and body of /metrics, /livez, /healthz or /readyz. Any thread may ask."""
        if name == "metrics":
            return 200, self._metrics.render()
        # /livez asks only whether the loop runs. A restart would not help a worker that waits for a server.
        idle = time.time() - (self._turned if name == "livez" else self._progress)
        if idle > STALLED_AFTER:
            return 503, f"no progress for {idle:.0f} s\n".encode()
        return (503, b"not ready; see the log\n") if name == "readyz" and self._trouble else (200, b"ok\n")

    def _warm_up(self) -> None:
        """A first run compiles here, before it takes any work that another worker could be doing."""
        warming = threading.Thread(target=self._job.warm_up, name="warm-up", daemon=True)
        warming.start()
        while not self._stopping and warming.is_alive():
            self._progress = self._turned = time.time()
            with suppress(*FAILURES):  # the loop will report it
                self._job.note_warming_up()
            warming.join(FOLLOW_EVERY)

    def _read(self) -> None:
        held, self._records = self._held.by_name, 0
        if not held:
            self._pause(0.1)
        names = {one.position: name for name, one in held.items()}
        for run, positions in self._lanes.read(names):
            if run.lost:
                self._skip(run, positions)
                continue
            with self._metrics.batch.time() if run.arrivals else nullcontext():
                picked = self._job.pick(run.arrivals) if run.arrivals else {}
            for position in positions:
                position.offer(run, picked.get(names[position], []))

    def _decode(self, batch: RecordBatch) -> tuple[list[Arrival], NDArray[np.float64]]:
        self._metrics.consumed.inc(len(batch.records))
        self._records += batch.end - batch.start
        self._bytes += sum([len(record.value or b"") for record in batch.records])
        with self._metrics.batch.time():
            return self._job.decode(batch)

    def _skip(self, gap: MergedRun, positions: list[Position]) -> None:
        """Move past offsets that the topic no longer has, and report the loss."""
        self._flush()  # so that no inbox holds offsets from both sides of the gap
        for partition, (start, end) in gap.spans.items():
            self._metrics.lost_offsets.inc()
            self._metrics.lost_records.inc(max(end - start, 0))
            about = {"topic": self._topic.name, "partition": partition}
            log.error("Kafka no longer has offset %d; going on from %d.", start, end, extra=about)
        for position in positions:
            position.offer(gap, [])
        self._flush()

    def _flush_due(self) -> float:
        """When to flush next: soon if all has been read, and later under a backlog, to leave time to read."""
        if self._lag < BATCH_RECORDS / 4:
            return self._flush_began + FLUSH_EVERY
        busy = sum(bool(one.position.inbox.arrivals) for one in self._held.by_name.values())
        return self._flush_ended + FLUSH_EVERY + FLUSH_COST * busy

    def _flush(self, seconds: float = math.inf, *, is_last: bool = False) -> None:
        began, is_behind = time.monotonic(), self._lag > BATCH_RECORDS and not is_last
        flush = Flush(seconds, is_last, self._is_stalled, is_behind)
        try:
            with self._metrics.flush.time():
                if self._job.flush(self._held.by_name, self._topic, flush):
                    self._untrimmed, self._bytes = self._untrimmed + self._bytes, 0
        finally:
            self._held.drop_deposed()
        if not self._lag and self._untrimmed > (TRIM_AFTER if self._records else MOST_UNFLUSHED):
            _trim_memory(0)
            self._untrimmed = 0
        self._flush_began, self._flush_ended = began, time.monotonic()

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stopping and time.monotonic() < until:
            time.sleep(0.05)

    def _note_trouble(self, trouble: str | None, server: str) -> None:
        if trouble and trouble != self._trouble:
            log.error("%s. Trying again.", trouble.rstrip("."))
            self._metrics.errors.labels(server).inc()
        elif self._trouble and not trouble:
            log.info("Working.")
        self._trouble, self._is_stalled = trouble, bool(trouble) and server == "kafka"
