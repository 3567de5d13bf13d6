"""A chat as WhatsApp exports it: a time and a name open each message, which may go on for more lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from streamclust.files.lines import RowBatch, kept, whole_lines
from streamclust.files.ordering import BATCH
from streamclust.files.remarks import Remarks
from streamclust.formats.fields import MAX_TEXT
from streamclust.formats.messages import FieldValues, Stamp, outcome

_OPENING = re.compile(
    r"\u200e?\[?(?P<ts>\d\d?[./]\d\d?[./]\d{2,4},? \d\d?:\d\d(?::\d\d)?(?:\s[AaPp][Mm])?)(?:\]| -) "
    r"(?:(?P<author>[^:\n]{1,99}): (?P<text>.*))?"
)
# What stands for a picture or a notice, on Android and on an iPhone.
_NO_WORDS = re.compile(r"<[^<>]{1,40}>|\u200e.*")


def is_chat(head: bytes) -> bool:
    openings = [_OPENING.match(line.decode(errors="replace")) for line in head.splitlines()[:20]]
    return bool(openings and openings[0]) and any(found and found["author"] for found in openings)


def read_chat(blocks: Iterable[bytes], stamp: Stamp, remarks: Remarks) -> Iterator[RowBatch]:
    rows: RowBatch = []
    for remarks.line, values in _posts(blocks):
        text = values["text"].strip()
        rows.append(
            kept(outcome(values | {"text": "" if _NO_WORDS.fullmatch(text) else text}, stamp), remarks)
        )
        if len(rows) >= BATCH:
            yield rows
            rows = []
    yield rows


def _posts(blocks: Iterable[bytes]) -> Iterator[tuple[int, FieldValues]]:
    """Each with the number of its first line."""
    lines = chain.from_iterable(map(bytes.splitlines, whole_lines(blocks)))
    first, post = 0, {"text": ""}
    for number, line in enumerate(map(bytes.decode, lines), 1):
        if found := _OPENING.match(line):
            if first:
                yield first, post
            first, post = number, found.groupdict("")
        elif len(post["text"]) <= MAX_TEXT:
            post["text"] += f"\n{line}"
    yield first, post
