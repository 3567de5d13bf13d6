"""Putting a worker together from the settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.kafka.consumer import KafkaTopic
from streamclust.kafka.producer import Producer
from streamclust.service.alerts import alerting
from streamclust.service.behind_routers import RoutedClusteringJob
from streamclust.service.briefing import briefing
from streamclust.service.clustering import ClusteringJob
from streamclust.service.collecting import collecting
from streamclust.service.routing import NEW_PARTITIONS, RoutingJob
from streamclust.service.worker import Worker
from streamclust.store.connection import connected, require_safe
from streamclust.store.stream.deletions import purging
from streamclust.store.stream.topic import StreamTopic


@contextmanager
def clusterer(settings: Settings) -> Iterator[Worker]:
    with connected(settings) as client, alerting(client, settings), briefing(client, settings):
        require_safe(client)
        job = (RoutedClusteringJob if settings.routed_topic else ClusteringJob)(client, settings)
        with KafkaTopic(settings, settings.routed_topic or settings.topic, settings.group) as topic:
            yield Worker(topic, job)


@contextmanager
def standalone(settings: Settings) -> Iterator[Worker]:
    """The worker of `up`, which reads the stream in its own Redis."""
    with (
        connected(settings) as client,
        alerting(client, settings),
        briefing(client, settings),
        collecting(client, settings),
        purging(client, settings.topic),
    ):
        yield Worker(StreamTopic(client, settings), ClusteringJob(client, settings))


@contextmanager
def router(settings: Settings) -> Iterator[Worker]:
    if not settings.routed_topic:
        raise UserError("name the topic to write to with --routed-topic, and give `run` the same one")
    with connected(settings) as client, Producer(settings, settings.routed_topic, NEW_PARTITIONS) as producer:
        job = RoutingJob(client, settings, producer)
        with KafkaTopic(settings, settings.topic, f"{settings.group}-route") as topic:
            yield Worker(topic, job)
