"""Ids for the rows that have none. Each function here also drops the skipped rows."""

import secrets
from collections.abc import Iterable, Iterator

from streamclust.domain.message import Message, content_id
from streamclust.files.lines import RowBatch
from streamclust.files.spool import SpooledNumbers


def with_row_numbers(batches: Iterable[RowBatch]) -> Iterator[list[Message]]:
    """Use each row's number as its id. That is enough for one run over one file."""
    rows, prefix = 0, ""
    for batch in batches:
        messages = list(filter(None, batch))
        named = len([message for message in messages if message.id is not None])
        if named:
            prefix = "row-"  # row 7 is not the post whose id is 7
        for number, row in enumerate(batch, rows + 1) if named < len(messages) else ():
            if row is not None and row.id is None:
                row.id = f"{prefix}{number}" if prefix else number
        rows += len(batch)
        yield messages


def with_lasting_ids(batches: Iterable[RowBatch], *, is_file: bool) -> Iterator[list[Message]]:
    """For a topic: ids that come out the same when the file is fed again, also after it has grown.

    A dated row is known by its content, and an undated one by its place after the file's first message.
    A pipe is never the same input twice, so its places are new each time.
    """
    rows, prefix = 0, "" if is_file else secrets.token_hex(10)
    copies = SpooledNumbers()
    for batch in batches:
        for number, row in enumerate(batch, rows + 1):
            if row is None:
                continue
            prefix = prefix or content_id(row)
            if row.id is None and row.ts is None:
                row.id = f"{prefix}-{number}"
            elif row.id is None:
                id = content_id(row)
                copies[id] = ordinal = copies[id] + 1
                row.id = id if ordinal == 1 else f"{id}.{ordinal}"
        rows += len(batch)
        yield [message for message in batch if message is not None]
