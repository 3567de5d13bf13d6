"""JSON in its several wrappings. The first records settle which key is which field."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from streamclust.files.blocks import peek
from streamclust.files.lines import RowBatch, kept, whole_lines
from streamclust.files.ordering import BATCH
from streamclust.files.remarks import Remarks
from streamclust.formats.columns import SAMPLE
from streamclust.formats.records import MAX_RECORD, Decoder, parse
from streamclust.formats.rejected import Rejected

_EVENT_LINE = re.compile(rb"(event|data): ?(.*)")


def read_json_lines(blocks: Iterable[bytes], decoder: Decoder, remarks: Remarks) -> Iterator[RowBatch]:
    head, blocks = peek(iter(blocks))
    first, blocks = peek(whole_lines(blocks))
    remarks.name_columns(decoder.adapt(_parsed(max(head, first, key=len).splitlines()[:SAMPLE])))
    for block in blocks:
        lines = len(block) - len(block.replace(b"\n", b""))  # in less than half the time of `count`
        if lines > 1 and (plain := decoder.decode_plain(block)):
            remarks.line += lines
            yield plain  # type: ignore[misc]
            continue
        rows: RowBatch = []
        for line in block.splitlines():
            remarks.line += 1
            if line and not line.isspace():
                rows += [kept(outcome, remarks) for outcome in decoder.decode(line)]
        yield rows


def read_records(records: Iterable[Any], decoder: Decoder, remarks: Remarks) -> Iterator[RowBatch]:
    """For records whose reader keeps `remarks.line` up to date."""
    placed = ((remarks.line, record) for record in records)
    rows: RowBatch = []
    part, may_be_plain = _sample(placed), True
    if part:
        remarks.name_columns(decoder.adapt(record for _, record in part))
    while part:
        reached = remarks.line
        if may_be_plain and (plain := decoder.read_plain([record for _, record in part])):
            rows += plain
        else:
            may_be_plain = False
            for remarks.line, record in part:
                rows += [kept(outcome, remarks) for outcome in decoder.read(record)]
        remarks.line = reached
        part = list(islice(placed, SAMPLE if may_be_plain else 1))  # a record may be a whole page
        if len(rows) >= BATCH:
            yield rows
            rows = []
    yield rows


def _sample(placed: Iterator[tuple[int, Any]]) -> list[tuple[int, Any]]:
    sample: list[tuple[int, Any]] = []
    size = 0
    while size < MAX_RECORD and len(sample) < SAMPLE and (one := next(placed, None)):
        sample.append(one)
        with suppress(RecursionError):  # the decoder reports it
            size += len(str(one))
    return sample


def event_records(blocks: Iterable[bytes], remarks: Remarks) -> Iterator[Any]:
    """Recorded server-sent events, as Mastodon's WebSocket would give those that have a name."""
    event = b""
    for line in chain.from_iterable(map(bytes.splitlines, whole_lines(blocks))):
        remarks.line += 1
        if not (found := _EVENT_LINE.fullmatch(line.strip())):
            event = event if line.strip() else b""
        elif found[1] == b"event":
            event = found[2]
        elif event and event != b"message":
            yield {"event": event.decode(), "payload": found[2].decode()}
        else:
            yield next(_parsed([found[2]]), None)


def _parsed(lines: Iterable[bytes]) -> Iterator[Any]:
    for line in lines:
        with suppress(Rejected):
            yield parse(line)
