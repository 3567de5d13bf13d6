"""Holds the records with rejected posts until they are stored in Redis as dead letters."""

from streamclust.config import Settings, seconds
from streamclust.domain.topic import Record
from streamclust.service.metrics import Metrics
from streamclust.store import dead_letters
from streamclust.store.connection import Client
from streamclust.store.dead_letters import KEPT_BYTES, DeadLetter
from streamclust.store.erasures import ErasureList


class Rejects:
    def __init__(self, settings: Settings, metrics: Metrics, erased: ErasureList) -> None:
        self._retention, self._metrics, self._erased = seconds(settings.retention), metrics, erased
        self._letters: list[DeadLetter] = []
        self._reasons: list[list[str]] = []

    def add(
        self, reasons: list[str], topic: str, partition: int, record: Record, *, is_partial: bool = False
    ) -> None:
        """Note a record, with a reason for each of its rejected posts.

        If some of its posts were good, its value is not kept, because they may be deleted later.
        """
        value = record.value or b""
        place = (topic, partition, record.offset, record.timestamp)
        # Only the start of a long value is kept, but its end may name an erased author. So it is checked now.
        is_blank = is_partial or (len(value) > KEPT_BYTES and self._erased.all.may_be_in(value))
        self._letters.append(
            DeadLetter(reasons[0], *place, len(value), b"" if is_blank else value[:KEPT_BYTES])
        )
        self._reasons.append(reasons)

    def keep(self, client: Client) -> None:
        if self._letters:
            letters = [
                one._replace(value=b"") if self._erased.all.may_be_in(one.value) else one
                for one in self._letters
            ]
            for reasons, is_new in zip(
                self._reasons, dead_letters.keep(client, letters, self._retention), strict=True
            ):
                for reason in reasons if is_new else ():
                    self._metrics.rejected.labels(reason).inc()
            self._letters, self._reasons = [], []
