"""Turning Schema Registry records into plain JSON.

Each is a zero byte, a four-byte schema id and the data.
"""

import io
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import fastavro
import httpx
import msgspec

from streamclust.config import Settings
from streamclust.domain.topic import PlainRecord, Record, TopicUnavailable
from streamclust.kafka import tls

log = logging.getLogger(__name__)

_FRAME_BYTES = 5
_TIMEOUT = 5.0
_NOT_FOUND = (40401, 40402, 40403)  # the registry's codes for a subject, a version and a schema
_ASK_AGAIN = 10.0  # seconds for which a schema that cannot be used is not asked for
_MOST_SCHEMAS = 10_000  # unusable ids that are remembered, since any four bytes look like an id

Answer = TypeVar("Answer")
Decode = Callable[[bytes], bytes]


class _Reference(msgspec.Struct, frozen=True):
    subject: str
    version: int


class _Schema(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str = "AVRO"
    references: list[_Reference] | None = None


class _Refusal(msgspec.Struct):
    error_code: int


class _Unusable(Exception):
    """The registry has answered, and records of this schema cannot be read."""


class Registry:
    def __init__(self, settings: Settings) -> None:
        user, password = settings.schema_registry_user, settings.schema_registry_password
        self._url = str(settings.schema_registry).rstrip("/")
        self._http = httpx.Client(
            auth=(user, password) if user and password else None,
            verify=tls.for_web(settings),
            timeout=_TIMEOUT,
        )
        self._decoders: dict[int, Decode] = {}
        self._unusable: dict[int, float] = {}  # until when

    def close(self) -> None:
        self._http.close()

    def unframe(self, record: Record) -> Record:
        """The record with a JSON value. One that cannot be decoded is left as it is, and is rejected later.

        Raises:
            TopicUnavailable: The registry cannot say what the schema is, so the record has to wait.
        """
        value = record.value
        if not value or value[0] or len(value) < _FRAME_BYTES:
            return record
        if not (decode := self._decoder(int.from_bytes(value[1:_FRAME_BYTES]))):
            return record
        try:
            return PlainRecord(record.offset, record.timestamp, decode(value[_FRAME_BYTES:]))
        except Exception:  # fastavro has no error of its own for damaged data
            return record

    def _decoder(self, number: int) -> Decode | None:
        if number not in self._decoders and time.monotonic() >= self._unusable.get(number, 0):
            if len(self._unusable) > _MOST_SCHEMAS:
                self._unusable.clear()
            try:
                self._decoders[number] = self._load(number)
            except _Unusable as reason:
                if number not in self._unusable:
                    log.warning("Records of schema %d are rejected: %s.", number, reason)
                self._unusable[number] = time.monotonic() + _ASK_AGAIN
        return self._decoders.get(number)

    def _load(self, number: int) -> Decode:
        found = self._get(f"schemas/ids/{number}")
        if found.schema_type == "JSON":
            return bytes
        if found.schema_type != "AVRO":
            raise _Unusable(f"it is {found.schema_type}, and only AVRO and JSON can be read")
        return partial(_avro_to_json, self._parse(found, {}, set()))

    def _parse(self, found: _Schema, named: dict[str, Any], seen: set[_Reference]) -> Any:
        """Parse a schema. Those that it refers to are parsed first, and put their types in `named`."""
        for one in found.references or ():
            if one not in seen:
                seen.add(one)
                path = f"subjects/{quote(one.subject, safe='')}/versions/{one.version}?deleted=true"
                self._parse(self._get(path), named, seen)
        try:
            return fastavro.parse_schema(msgspec.json.decode(found.schema), named, _ignore_default_error=True)
        except Exception as error:  # its errors share no base
            raise _Unusable(f"it is no valid Avro ({error})") from None

    def _get(self, path: str) -> _Schema:
        try:
            reply = self._http.get(f"{self._url}/{path}")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TopicUnavailable(f"The Schema Registry does not answer: {error}") from None
        if reply.is_success and (schema := _read(reply, _Schema)):
            return schema
        # A bare 404 is from a wrong address or a proxy, and says nothing of the schema.
        if reply.status_code == 404 and (no := _read(reply, _Refusal)) and no.error_code in _NOT_FOUND:
            raise _Unusable("the registry does not have it")
        raise TopicUnavailable(
            f"The Schema Registry answered {reply.status_code} {reply.reason_phrase} and gave no schema; "
            "check schema_registry, its user and its password"
        )


def _read(reply: httpx.Response, shape: type[Answer]) -> Answer | None:
    try:
        return msgspec.json.decode(reply.content, type=shape)
    except ValueError:
        return None


def _avro_to_json(schema: Any, data: bytes) -> bytes:
    stream = io.BytesIO(data)
    decoded = fastavro.schemaless_reader(stream, schema, None)
    if stream.tell() != len(data):
        raise ValueError("the data goes on after the record")
    return msgspec.json.encode(decoded)
