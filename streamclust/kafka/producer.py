"""Writing records to a Kafka topic."""

import time
from contextlib import suppress
from typing import Any, Self

from kafka import KafkaProducer, errors

from streamclust.config import Settings
from streamclust.domain.topic import TopicUnavailable
from streamclust.errors import UserError
from streamclust.kafka.client import Refusal, client_options, connect, describe

MAX_RECORD_BYTES = 1_000_000  # a broker's own limit is 1 MiB unless raised
_LEAST_RECORD_BYTES = 10_000  # a topic that takes less than this is a mistake, to be reported
_FLUSH_BYTES = 8 << 20  # the client's buffer has no limit of its own
_DELIVERY = 40.0  # seconds that a record may take to be stored


class Producer:
    """Writes to one topic, and creates it if need be. Once `flush` returns, the records are safely stored.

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
        """Queue a record. By default all go to one partition, because only that keeps them in order."""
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
            # The client's own flush waits for ever if no broker answers, and raises if a batch is split. So
            # it is called in short steps.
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
        """Close the client, which is unusable after a refusal, and return the error to raise."""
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
