"""Connecting to Kafka, and explaining why that failed."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, errors

from streamclust.config import Settings
from streamclust.domain.topic import TopicUnavailable
from streamclust.errors import UserError
from streamclust.kafka import tls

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
        "metadata_max_age_ms": 2000,  # a broker that has come back is unknown until this refresh
    }


def _tokens(settings: Settings) -> Any:
    from streamclust.kafka.oauth import TokenProvider  # its HTTP client is slow to import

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
    """A failure that is remembered for a while, so that the pause before a retry is no sign of recovery."""

    def __init__(self, reason: str = "") -> None:
        self._reason, self._until = reason, time.monotonic() + _REMEMBERED

    def reason(self) -> str:
        return self._reason if time.monotonic() < self._until else ""
