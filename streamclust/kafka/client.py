"""Reaching Kafka, and writing to it."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from kafka import KafkaAdminClient, KafkaProducer, errors

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.kafka.topic import Unavailable

MAX_RECORD_BYTES = 1_000_000  # a broker's own limit is 1 MiB unless raised
_FLUSH_BYTES = 8 << 20  # the client's buffer has no limit of its own

# The client logs every failed attempt. We say once what follows from it.
logging.getLogger("kafka").setLevel(logging.CRITICAL)


def client_options(settings: Settings) -> dict[str, Any]:
    """What the consumers, the producer and the admin client share."""
    transport = "SSL" if settings.kafka_tls else "PLAINTEXT"
    return {
        "bootstrap_servers": [broker.strip() for broker in settings.kafka.split(",")],
        "client_id": "streamclust",
        "api_version": settings.kafka_version and tuple(map(int, settings.kafka_version.split("."))),
        "security_protocol": f"SASL_{transport}" if settings.kafka_sasl else transport,
        "ssl_context": _tls(settings) if settings.kafka_tls else None,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
        "bootstrap_timeout_ms": 5000,
        "reconnect_backoff_max_ms": 2000,
    }


def connect(settings: Settings) -> KafkaAdminClient:
    """An admin client, or one line on why there is none."""
    try:
        return KafkaAdminClient(**client_options(settings))
    except ValueError:
        raise UserError(f"{settings.kafka!r} is not a list of brokers; write HOST:PORT,HOST:PORT") from None
    except errors.KafkaError:
        raise UserError(
            f"cannot reach Kafka at {settings.kafka}, or it refused the login; start it, or check --kafka "
            "(STREAMCLUST_KAFKA) and the settings kafka_tls, kafka_ca, kafka_sasl and kafka_password"
        ) from None


def describe(admin: KafkaAdminClient, topic: str) -> tuple[str, int]:
    """A topic's id (empty before Kafka 2.8) and how many partitions it has: 0 if it does not exist."""
    [found] = admin.describe_topics([topic])
    problem = errors.for_code(found["error_code"])
    if problem not in (errors.NoError, errors.UnknownTopicOrPartitionError):
        raise problem(topic)
    return found.get("topic_id") or "", len(found["partitions"])


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        raise Unavailable(f"Kafka: {error}") from error


class Producer:
    """Writes to one topic, which it makes if need be. What `flush` has returned from is safely stored."""

    def __init__(self, settings: Settings, topic: str | None = None, new_partitions: int = -1) -> None:
        self.topic = topic or settings.topic
        self._failure: Exception | None = None
        self._buffered = 0
        with connect(settings) as admin:
            try:
                if not describe(admin, self.topic)[1]:
                    with suppress(errors.TopicAlreadyExistsError):
                        admin.create_topics({self.topic: {"num_partitions": new_partitions}})
                    admin.wait_for_topics([self.topic])
                self._client = KafkaProducer(
                    **client_options(settings),
                    compression_type="lz4",
                    batch_size=256 << 10,
                    linger_ms=20,
                    max_block_ms=10_000,
                    delivery_timeout_ms=40_000,
                    metadata_max_age_ms=5000,
                    metrics_enabled=False,
                )
            except errors.KafkaError as error:
                raise UserError(f"cannot write to the topic {self.topic!r}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        try:
            if not failed:
                self.flush()
        finally:
            self._client.close(timeout=1)

    def partitions(self) -> int:
        with translated():
            return len(self._client.partitions_for(self.topic))

    def send(self, value: bytes, partition: int = 0, key: bytes | None = None) -> None:
        """Queue a record. One partition is the default because only that keeps a file in order."""
        if len(value) > MAX_RECORD_BYTES:
            raise UserError(f"a record of {len(value):,} bytes is over the limit of {MAX_RECORD_BYTES:,}")
        with translated():
            self._client.send(self.topic, value, key, partition=partition).add_errback(self._fail)
        self._buffered += len(value)
        if self._buffered > _FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        with translated():
            self._client.flush()
        failure, self._failure, self._buffered = self._failure, None, 0
        if failure:
            raise Unavailable(f"Kafka did not take every record for {self.topic!r}: {failure}")

    def _fail(self, error: Exception) -> None:
        self._failure = error


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_cert:
            context.load_cert_chain(settings.kafka_cert, settings.kafka_key)
    except OSError as error:
        raise UserError(f"cannot read the PEM files in kafka_ca, kafka_cert and kafka_key: {error}") from None
    return context
