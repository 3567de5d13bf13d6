"""Files with one record a line."""

from collections.abc import Iterable, Iterator

from streamclust.domain.message import Message
from streamclust.files.remarks import Remarks
from streamclust.formats.fields import MAX_TEXT
from streamclust.formats.records import MAX_RECORD
from streamclust.formats.rejected import Rejected

# What every reader yields. None stands for a skipped row, so that the rows after it keep their numbers.
RowBatch = list[Message | None]


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the blocks again at the ends of lines. A line that is too long is cut short, but stays too long."""
    rest = bytearray()
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join((rest, memoryview(block)[:end]))
            rest = bytearray(block[end:])
        elif len(rest) <= MAX_RECORD:
            rest += block
    if rest:
        yield bytes(rest)


def kept(outcome: Message | Rejected, remarks: Remarks) -> Message | None:
    if isinstance(outcome, Rejected):
        remarks.skip(outcome.reason)
        return None
    return outcome


def read_text_lines(blocks: Iterable[bytes], remarks: Remarks) -> Iterator[RowBatch]:
    for block in whole_lines(blocks):
        rows: RowBatch = []
        for line in block.splitlines():
            remarks.line += 1
            try:
                text = line.decode().strip()
            except UnicodeDecodeError:
                rows.append(kept(Rejected("not_utf8"), remarks))
                continue
            if len(text) > MAX_TEXT:
                rows.append(kept(Rejected("too_large"), remarks))
            elif text:
                rows.append(Message(text))
        yield rows
