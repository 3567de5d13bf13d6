"""The loop of every worker: follow the list of subscriptions, flush, read."""

import logging
import time
from typing import Any

from streamclust.kafka.topic import BATCH_RECORDS, Batch, Topic, Unavailable
from streamclust.service.held import HeldSubscriptions
from streamclust.service.job import Job
from streamclust.store.connection import FAILURES, hang_up

log = logging.getLogger(__name__)

# All in seconds.
FOLLOW_EVERY = 0.5
FLUSH_EVERY = 0.2
FLUSH_COST = 0.001  # of one subscription, roughly and without its ranking
LONGEST_BACKOFF = 5.0
STALLED_AFTER = 60.0


class Worker:
    def __init__(self, topic: Topic, job: Job[Any]) -> None:
        self._topic, self._job, self._metrics = topic, job, job.metrics
        self._roster = HeldSubscriptions(topic, job)
        self._followers = self._roster.followers
        self._followed = self._flush_began = self._flush_ended = 0.0
        self._lag = 0
        self._progress = self._turned = time.time()
        self._trouble: str | None = "starting"
        self._stopping = False  # not an Event, whose lock a signal handler could find taken
        self._metrics.watch(lambda: [*self._followers.values()], topic.ends, lambda: self._progress)

    def run(self) -> None:
        """Work until `stop`, then flush what has been read. A server that fails is tried again for ever."""
        backoff = 0.1
        while not self._stopping:
            self._turned = time.time()
            try:
                self.step()
                backoff = 0.1
            except Unavailable as error:
                self._note_trouble(str(error), "kafka")
            except FAILURES as error:
                self._note_trouble(f"Redis: {error}", "redis")
                hang_up(self._job.client)
            else:
                continue
            self._pause(backoff)
            backoff = min(backoff * 2, LONGEST_BACKOFF)
        try:
            self._flush(last=True)
        except (Unavailable, *FAILURES) as error:
            log.warning("The last batch was not committed, and will be read again: %s", error)

    def stop(self) -> None:
        self._stopping = True

    def step(self) -> None:
        if time.monotonic() - self._followed >= FOLLOW_EVERY:
            self._roster.update()
            self._followed = time.monotonic()
        if time.monotonic() >= self._flush_due():
            self._flush()
        batches = self._read()

        self._note_trouble(self._topic.trouble(), "kafka")
        ends = self._topic.ends()
        self._lag = max((follower.lag(ends) for follower in self._followers.values()), default=0)
        if not self._trouble and (batches or not self._lag):
            self._progress = time.time()

    def probe(self, name: str) -> tuple[int, bytes]:
        """The status and body of /metrics, /livez, /healthz or /readyz. Any thread may ask."""
        if name == "metrics":
            return 200, self._metrics.render()
        # A loop that waits for a server still turns, and a restart would not help it.
        idle = time.time() - (self._turned if name == "livez" else self._progress)
        if idle > STALLED_AFTER:
            return 503, f"no progress for {idle:.0f} s\n".encode()
        return (503, b"not ready; see the log\n") if name == "readyz" and self._trouble else (200, b"ok\n")

    def _read(self) -> list[Batch]:
        if not self._followers:
            self._pause(0.1)
        batches = self._roster.lanes.read(self._followers.values())
        for batch in batches:
            if batch.lost:
                self._skip(batch)
                continue
            with self._metrics.batch.time():
                picked = self._job.pick(batch)
                for name, follower in self._followers.items():
                    follower.offer(batch, picked.get(name))
            self._metrics.consumed.inc(len(batch.records))
        return batches

    def _skip(self, gap: Batch) -> None:
        self._flush()  # so that no inbox holds offsets from both sides of the gap
        self._metrics.lost_offsets.inc()
        self._metrics.lost_records.inc(max(gap.end - gap.start, 0))
        log.error(
            "Kafka no longer has offset %d; going on from %d.",
            *(gap.start, gap.end),
            extra={"topic": self._topic.name, "partition": gap.partition},
        )
        for follower in self._followers.values():
            follower.offer(gap, None)
        self._flush()

    def _flush_due(self) -> float:
        """Promptly when all is read. Under a backlog, reading gets about as long as flushing takes."""
        if self._lag < BATCH_RECORDS / 4:
            return self._flush_began + FLUSH_EVERY
        busy = sum(bool(follower.inbox) for follower in self._followers.values())
        return self._flush_ended + FLUSH_EVERY + FLUSH_COST * busy

    def _flush(self, last: bool = False) -> None:
        began = time.monotonic()
        try:
            with self._metrics.flush.time():
                self._job.flush(self._followers, self._topic, last)
        finally:
            self._roster.drop_deposed()
        for follower in self._followers.values():
            follower.catching_up = False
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
        self._trouble = trouble
