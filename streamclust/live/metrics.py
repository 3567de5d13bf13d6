"""The sources' part of /metrics. It is read from Redis, so it works even when no collector runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamclust.store.sources import SourceStatus

# Name, type, field of the status, and help.
_REPORTED = (
    ("posts", CounterMetricFamily, "posts", "Posts, edits and deletions written to the topic."),
    ("skipped", CounterMetricFamily, "skipped", "Posts that could not be read, or had no text."),
    ("errors", CounterMetricFamily, "errors", "Failures and warnings."),
    ("last_post_timestamp_seconds", GaugeMetricFamily, "last_post", "When its last post was written."),
    ("last_error_timestamp_seconds", GaugeMetricFamily, "last_error_at", "When it last failed or warned."),
)


def render(statuses: list[SourceStatus]) -> bytes:
    return generate_latest(_Sources(statuses)) if statuses else b""


@dataclass(eq=False)
class _Sources(Collector):
    statuses: list[SourceStatus]

    def collect(self) -> Iterator[Metric]:
        labels = ["source", "id"]
        up = GaugeMetricFamily(
            "streamclust_source_up", "0 if it is failing or has no collector.", labels=labels
        )
        for one in self.statuses:
            up.add_metric([one.address, one.id], one.state in ("ok", "waiting"))
        yield up
        for name, kind, field, meaning in _REPORTED:
            family = kind(f"streamclust_source_{name}", meaning, labels=labels)
            for one in self.statuses:
                family.add_metric([one.address, one.id], getattr(one, field) or 0)
            yield family
