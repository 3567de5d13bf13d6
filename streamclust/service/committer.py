"""Sending sealed commits to Redis, in a thread if the worker has something else to do meanwhile."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from streamclust.service.clustered_subscription import ClusteredSubscription
from streamclust.service.metrics import Metrics
from streamclust.store import commits
from streamclust.store.connection import Client
from streamclust.store.reader import WorkerReport

log = logging.getLogger(__name__)


class Committer:
    """Keeps each commit until Redis has answered it. Call `finish` before a subscription seals its next."""

    def __init__(self, client: Client, metrics: Metrics) -> None:
        self._client, self._metrics = client, metrics
        self._thread = ThreadPoolExecutor(1, "commits")
        self._sealed: list[tuple[ClusteredSubscription, WorkerReport, list[Any]]] = []
        self._rounds: list[Future[list[commits.Outcome]]] = []
        self._started = 0  # how many of the sealed ones those rounds carry

    def add(self, one: ClusteredSubscription, report: WorkerReport, request: list[Any]) -> None:
        self._sealed.append((one, report, request))

    def start(self) -> None:
        """Send the new commits, without waiting."""
        if requests := [request for *_, request in self._sealed[self._started :]]:
            self._rounds.append(self._thread.submit(self._send, requests))
            self._started = len(self._sealed)

    def finish(self) -> None:
        """Wait until Redis has answered every commit. After a failure, the next call sends them all again."""
        rounds, self._rounds, self._started = self._rounds, [], 0
        try:
            outcomes = [outcome for one in rounds for outcome in one.result()]
        finally:
            for future in rounds:
                future.cancel()
        outcomes += self._send([request for *_, request in self._sealed[len(outcomes) :]])
        for (one, report, _), outcome in zip(self._sealed, outcomes, strict=True):
            one.claimed.committed()
            one.report, one.deposed = report, outcome != "done"
            if outcome == "fenced":
                self._metrics.fenced.inc()
                log.warning(
                    "A commit was refused: another worker has taken over, or Redis is back with older data.",
                    extra={"subscription": one.subscription.name},
                )
        self._sealed = []

    def _send(self, requests: list[list[Any]]) -> list[commits.Outcome]:
        if not requests:
            return []
        with self._metrics.commit.time():
            return commits.send(self._client, requests)
