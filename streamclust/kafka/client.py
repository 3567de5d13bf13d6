"""Reaching Kafka, and writing to it."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from kafka import KafkaAdminClient, KafkaProducer, errors

from streamclust.config import Settings
from streamclust.domain.topic import TopicUnavailable
from streamclust.errors import UserError
from streamclust.kafka import tls

MAX_RECORD_BYTES = 1_000_000  # a broker's own limit is 1 MiB unless raised
_LEAST_RECORD_BYTES = 10_000  # a topic that takes less than this is a mistake, to be reported
_FLUSH_BYTES = 8 << 20  # the client's buffer has no limit of its own
_DELIVERY = 40.0  # seconds that a record may take to be stored
_REMEMBERED = 10.0  # seconds; longer than a worker waits before it tries again

# The client logs every failed attempt. We say once what follows from it.
logging.getLogger("kafka").setLevel(logging.CRITICAL)
_connections = logging.getLogger("kafka.net.manager")
_connections.setLevel(logging.WARNING)
_connections.propagate = False
_connections.addHandler(logging.NullHandler())

_token_providers: dict[str, Any] = {}  # by settings, so that a worker's clients share one token


def client_options(settings: Settings) -> dict[str, Any]:
    """What the consumers, the producer and the admin client share."""
    transport = "SSL" if settings.kafka_tls else "PLAINTEXT"
    return {
        "bootstrap_servers": [broker.strip() for broker in settings.kafka.split(",")],
        "client_id": "streamclust",
        "api_version": settings.kafka_version and tuple(map(int, settings.kafka_version.split("."))),
        "security_protocol": f"SASL_{transport}" if settings.kafka_sasl else transport,
        "ssl_context": tls.for_brokers(settings) if settings.kafka_tls else None,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
        "sasl_oauth_token_provider": _tokens(settings) if settings.kafka_token_url else None,
        "bootstrap_timeout_ms": 5000,
        "reconnect_backoff_max_ms": 2000,
        "metadata_max_age_ms": 2000,  # until then, a broker that has come back is unknown
    }


def _tokens(settings: Settings) -> Any:
    from streamclust.kafka.oauth import (
        TokenProvider,  # with an HTTP client, which `feed` can mostly do without
    )

    return _token_providers.setdefault(repr(settings), TokenProvider(settings))


def connect(settings: Settings, **options: Any) -> KafkaAdminClient:
    """An admin client, or one line on why there is none."""
    causes = _Causes()
    _connections.addFilter(causes)
    try:
        return KafkaAdminClient(**client_options(settings) | options)
    except ValueError:
        raise UserError(f"{settings.kafka!r} is not a list of brokers; write HOST:PORT,HOST:PORT") from None
    except errors.KafkaError as error:
        cause = causes.commonest() or str(error)
        advice = _advice(cause, settings)
        raise TopicUnavailable(f"cannot reach Kafka at {settings.kafka} ({cause}); {advice}") from None
    finally:
        _connections.removeFilter(causes)


class _Causes(logging.Filter):
    """Why attempts to connect failed. The client only logs that, and raises a timeout."""

    def __init__(self) -> None:
        self._met: list[str] = []

    def filter(self, record: logging.LogRecord) -> bool:
        self._met += [str(one) for one in record.args or () if isinstance(one, Exception)]
        return False

    def commonest(self) -> str | None:
        for cause, _ in Counter(self._met).most_common(1):
            return " ".join(cause.split()).removeprefix("KafkaConnectionError: ")
        return None


def _advice(cause: str, settings: Settings) -> str:
    if "kafka_token_url" in cause:
        return "check that, and the client's id and secret in kafka_user and kafka_password"
    # A broker hangs up as it refuses a login, and the client may see only that.
    if "Sasl" in cause or (settings.kafka_sasl and "disconnected" in cause):
        return "it may have refused the login, so check kafka_sasl, kafka_user, kafka_password and kafka_tls"
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return "kafka_ca must hold the authority of its certificate, and that must name this host"
    return "start it or `up`, or check --kafka (STREAMCLUST_KAFKA), kafka_tls, kafka_cert and kafka_sasl"


def describe(admin: KafkaAdminClient, topic: str) -> tuple[str, dict[int, int]]:
    """A topic's id (empty before Kafka 2.8), and each partition's leader or -1. A missing topic has none."""
    [found] = admin.describe_topics([topic])
    problem = errors.for_code(found["error_code"])
    if problem not in (errors.NoError, errors.UnknownTopicOrPartitionError):
        raise problem(topic)
    leaders = {one["partition_index"]: one["leader_id"] for one in found["partitions"]}
    return found.get("topic_id") or "", leaders


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        raise TopicUnavailable(f"Kafka: {error}") from error


class Refusal:
    """A failure, kept in mind until the next attempt is due, so that idling does not pass for recovery."""

    def __init__(self, reason: str = "") -> None:
        self._reason, self._until = reason, time.monotonic() + _REMEMBERED

    def reason(self) -> str:
        return self._reason if time.monotonic() < self._until else ""


class Producer:
    """Writes to one topic, which it makes if need be. What `flush` has returned from is safely stored.

    Attributes:
        max_bytes: The size of record to stay within. It falls when the topic refuses one as too large.
    """

    def __init__(self, settings: Settings, topic: str | None = None, new_partitions: int = -1) -> None:
        self.topic, self._settings = topic or settings.topic, settings
        self.max_bytes = MAX_RECORD_BYTES
        self._client: KafkaProducer | None = None
        self._sent: list[tuple[Any, int]] = []  # each record's future and size, since the last flush
        self._buffered = 0
        self._refusal = Refusal()
        with connect(settings) as admin:
            try:
                if not describe(admin, self.topic)[1]:
                    with suppress(errors.TopicAlreadyExistsError):
                        admin.create_topics({self.topic: {"num_partitions": new_partitions}})
                    admin.wait_for_topics([self.topic])
            except errors.KafkaError as error:
                raise TopicUnavailable(f"cannot write to the topic {self.topic!r}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        try:
            if self._sent and not failed:
                self.flush()
        finally:
            self._close()

    def partitions(self) -> int:
        try:
            return len(self._open().partitions_for(self.topic))
        except errors.KafkaError as error:
            raise self._failed(error) from error

    def send(self, value: bytes, partition: int = 0, key: bytes | None = None) -> None:
        """Queue a record. One partition is the default because only that keeps a file in order."""
        if len(value) > MAX_RECORD_BYTES:
            raise UserError(f"a record of {len(value):,} bytes is over the limit of {MAX_RECORD_BYTES:,}")
        try:
            self._sent.append((self._open().send(self.topic, value, key, partition=partition), len(value)))
        except errors.KafkaError as error:
            raise self._failed(error) from error
        self._buffered += len(value)
        if self._buffered > _FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._sent and (reason := self._refusal.reason()):
            raise TopicUnavailable(reason)
        deadline = time.monotonic() + _DELIVERY
        for future, _ in self._sent:
            # The client's flush has no end if no broker ever answers, and fails if a batch is split.
            while not future.is_done and time.monotonic() < deadline:
                with suppress(errors.KafkaError):
                    self._open().flush(0.5)
            if not future.succeeded():
                raise self._failed(future.exception or errors.KafkaTimeoutError("no broker stored it"))
        self._sent, self._buffered, self._refusal = [], 0, Refusal()

    def _open(self) -> KafkaProducer:
        if not self._client:
            compression = self._settings.kafka_compression
            self._client = KafkaProducer(
                **client_options(self._settings),
                compression_type=None if compression == "none" else compression,
                batch_size=256 << 10,
                linger_ms=20,
                max_block_ms=10_000,
                delivery_timeout_ms=int(_DELIVERY * 1000),
                metrics_enabled=False,
            )
        return self._client

    def _failed(self, error: Exception) -> TopicUnavailable:
        """One refusal leaves an idempotent client dead, so the next record gets a new one."""
        if isinstance(error, errors.MessageSizeTooLargeError):
            # Small records fail along with the large one.
            largest = max((size for future, size in self._sent if future.failed()), default=self.max_bytes)
            self.max_bytes = max(min(largest * 3 // 4, self.max_bytes), _LEAST_RECORD_BYTES)
        self._close()
        self._refusal = Refusal(f"Kafka did not take every record for {self.topic!r}: {error}")
        return TopicUnavailable(self._refusal.reason())

    def _close(self) -> None:
        client, self._client, self._sent, self._buffered = self._client, None, [], 0
        if client:
            client._sender.force_close()  # `close` gives up, and leaves this running, if records are waiting
            with suppress(errors.KafkaError):
                client.close(timeout=1)
