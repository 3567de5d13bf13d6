"""What /metrics shows. The subscription is the only unbounded label, and its series are removed with it."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamclust.formats.rejected import REASONS
from streamclust.service.holding import HeldSubscription

disable_created_metrics()

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

# Name, type, field of the last committed `WorkerReport`, and help.
_REPORTED = (
    (
        "removed",
        CounterMetricFamily,
        "removed",
        "Matched messages that were erased, deleted or ceased to match.",
    ),
    ("edited", CounterMetricFamily, "edited", "Edits that replaced a message."),
    ("duplicates", CounterMetricFamily, "duplicates", "Messages skipped as repeats."),
    ("merges", CounterMetricFamily, "merges", "Stories merged."),
    ("splits", CounterMetricFamily, "splits", "Stories split."),
    ("live_messages", GaugeMetricFamily, "live_messages", "Messages kept."),
    ("live_stories", GaugeMetricFamily, "live_stories", "Stories kept."),
    (
        "largest_story_share",
        GaugeMetricFamily,
        "largest_share",
        "The largest story's share of messages kept.",
    ),
)
_SKIPPED = {"duplicate": "duplicates", "too_old": "too_old", "erased": "erased", "rejected": "rejected"}


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"streamclust_{name}", meaning, labels, registry=registry)

        def timer(name: str, meaning: str) -> Histogram:
            return Histogram(f"streamclust_{name}_seconds", meaning, buckets=_SECONDS, registry=registry)

        self.consumed = counter("consumed", "Records read; a backfill reads some again.")
        self.rejected = counter("rejected", "Posts that could not be read.", "reason")
        self.routed = counter("routed", "Matches that this router sent on.")
        self.lost_offsets = counter("lost_offsets", "Times that Kafka no longer had a stored offset.")
        self.lost_records = counter("lost_records", "Offsets skipped for that reason, where it is known.")
        self.fenced = counter("fenced", "Commits that Redis refused as out of date.")
        self.errors = counter("errors", "Spells of trouble with a server.", "server")
        self.batch = timer("batch", "Time to decode a batch, or to match one.")
        self.flush = timer(
            "flush", "Time to cluster, rank and commit all that was read since the last flush."
        )
        self.commit = timer("commit", "Time for Redis, or for a router Kafka, to take a round of commits.")
        self.upkeep = timer("upkeep", "Time of one upkeep.")
        self.partitions = Gauge("streamclust_partitions", "Partitions held in the group.", registry=registry)

        # Start these series at 0. Prometheus's `increase` misses the first event of a series that appears
        # with it.
        for reason in sorted(REASONS.keys() - {"extra_cells"} | {"not_routed"}):  # a record has no cells
            self.rejected.labels(reason)
        for server in ("kafka", "redis"):
            self.errors.labels(server)

    def watch(
        self,
        held: Callable[[], list[HeldSubscription]],
        ends: Callable[[], Mapping[int, int]],
        progress: Callable[[], float],
    ) -> None:
        """These are called at each scrape, so they cost the worker nothing and stay true if it is stuck."""
        self._registry.register(_State(held, ends, progress))

    def render(self) -> bytes:
        return generate_latest(self._registry)


@dataclass(eq=False)
class _State(Collector):
    held: Callable[[], list[HeldSubscription]]
    ends: Callable[[], Mapping[int, int]]
    progress: Callable[[], float]

    def collect(self) -> Iterator[Metric]:
        held, ends, now = self.held(), self.ends(), time.time()
        yield GaugeMetricFamily("streamclust_subscriptions", "Subscriptions held.", len(held))
        meaning = "When the worker last read records, or found that there were none."
        yield GaugeMetricFamily("streamclust_last_progress_timestamp_seconds", meaning, self.progress())

        lags = {one.subscription.name: one.position.lag(ends) for one in held}
        yield _family("lag", GaugeMetricFamily, "Records not read yet.", lags)
        behind = {one.subscription.name: (one.report or one.position.inbox).catching_up for one in held}
        yield _family("catching_up", GaugeMetricFamily, "1 during a backfill.", behind)
        reports = {one.subscription.name: one.report for one in held if one.report}
        ages = {
            one.subscription.name: now - (one.waiting or one.report.committed or now)
            for one in held
            if one.report
        }
        yield _family("front_page_age_seconds", GaugeMetricFamily, "Time since it was last up to date.", ages)
        for name, kind, field, meaning in _REPORTED:
            yield _family(name, kind, meaning, {whose: getattr(one, field) for whose, one in reports.items()})
        # A counter must not fall, so this one keeps those that were removed.
        matched = {name: one.matched + one.removed for name, one in reports.items()}
        yield _family("matched", CounterMetricFamily, "Distinct messages that matched.", matched)
        skipped = CounterMetricFamily(
            "streamclust_skipped", "Messages not taken.", labels=["subscription", "reason"]
        )
        for name, one in reports.items():
            for reason, field in _SKIPPED.items():
                skipped.add_metric([name, reason], getattr(one, field))
        yield skipped


def _family(
    name: str, kind: type[CounterMetricFamily | GaugeMetricFamily], meaning: str, values: Mapping[str, float]
) -> Metric:
    family = kind(f"streamclust_{name}", meaning, labels=["subscription"])
    for subscription, value in values.items():
        family.add_metric([subscription], value)
    return family
