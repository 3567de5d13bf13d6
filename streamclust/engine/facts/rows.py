"""What is known of each message apart from its words, as a row of numbers."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.domain.message import TONES, Message
from streamclust.growing import Struct, Structs
from streamclust.text.analyzer import Analyzer
from streamclust.text.tokens import hash_strings

ROW = np.dtype(
    [
        ("serial", "i8"),  # messages are numbered as they are taken, and no number is used again
        ("story", "i8"),
        ("time", "f8"),  # its place in the stream, or NaN
        ("post", "i8"),  # hashes of its id, author, source and place, or 0
        ("author", "i8"),
        ("source", "i8"),
        ("reach", "i8"),  # or 0
        ("geo", "i4"),
        ("length", "i4"),  # characters, with those of its other columns
        ("start", "i4"),  # its entries in the window
        ("stop", "i4"),
        ("original", "i4"),  # the earliest row with nearly this text; itself if it is no copy
        ("dating", "i1"),
        ("given_tone", "i1"),  # as it came, and as an analyst set it: an index of TONES, or NO_TONE
        ("corrected_tone", "i1"),
    ],
    align=True,
)
REMOVED = -2  # the `story` of a row whose message is gone. It stays until the window is closed up
UNLINKED = -1  # the `original` of a row that has not been compared with the earlier ones yet
# A row's `dating` says where its time came from. UNDATED: from its record. DATED: from itself.
# LIVE: from itself, and its record was written soon after. AHEAD: from its record, because its own time is
# later than that. BORROWED: from its neighbour in a file.
UNDATED, DATED, LIVE, AHEAD, BORROWED = range(5)
NO_TONE = -1
MIX = -7046029254386353131  # an odd number with which hashes are combined

_EMPTY = -3750763034362895579  # hash_strings([""])
_TONE_NUMBERS: dict[str | None, int] = {tone: number for number, tone in enumerate(TONES)}
_NEGATIVE = TONES.index("negative")
_MOST_REACH = 1e10  # more than there are people, so that a wild value cannot overflow a sum


def rows_of(messages: Sequence[Message]) -> Structs:
    """A row for each message, with the columns filled in that depend only on the message."""
    rows = np.zeros(len(messages), ROW)
    rows["post"] = hash_ids([message.id for message in messages])
    for field, names in (
        ("author", [message.author for message in messages]),
        ("source", [message.source for message in messages]),
        ("geo", [message.geo for message in messages]),
    ):
        if any(names):
            rows[field] = hash_names(names)
    rows["length"] = np.fromiter([len(message.text) for message in messages], np.int32, len(rows))
    if any(extras := [message.extra for message in messages]):
        rows["length"] += [sum(map(len, extra.values())) if extra else 0 for extra in extras]
    rows["original"], rows["given_tone"], rows["corrected_tone"] = UNLINKED, NO_TONE, NO_TONE
    if any(tones := [message.tone for message in messages]):
        rows["given_tone"] = list(map(_TONE_NUMBERS.get, tones, repeat(NO_TONE)))
    if any(reaches := [message.reach for message in messages]):
        rows["reach"] = np.nan_to_num(np.array(reaches, np.float64)).clip(0, _MOST_REACH)
    return rows


def tones_of(
    rows: Structs, shapes: Structs, at: NDArray[np.integer] | slice = slice(None)
) -> NDArray[np.int8]:
    """The tone that counts: an analyst's correction, else the one that came with it, else the model's."""
    corrected, given = rows["corrected_tone"][at], rows["given_tone"][at]
    return np.where(corrected != NO_TONE, corrected, np.where(given != NO_TONE, given, shapes["tone"][at]))


@inner
def is_negative(row: Struct, shape: Struct) -> bool:
    """By the tone that `tones_of` gives."""
    tone = row.given_tone if row.corrected_tone == NO_TONE else row.corrected_tone
    return bool((shape.tone if tone == NO_TONE else tone) == _NEGATIVE)


def tones_of_messages(messages: Sequence[Message], analyzer: Analyzer) -> NDArray[np.int8]:
    """The tone that counts, for messages that are not in a window."""
    rows, tones = rows_of(messages), np.zeros(len(messages), np.int8)
    for piece in in_pieces(rows["length"]):
        tones[piece] = tones_of(rows[piece], analyzer.words([message.text for message in messages[piece]])[2])
    return tones


def hash_ids(ids: Sequence[str | int | None]) -> NDArray[np.int64]:
    return _hashes(["" if id is None else str(id) for id in ids])


def hash_names(names: Sequence[str | None]) -> NDArray[np.int64]:
    """`@Kim` and `kim` are one name."""
    return _hashes([name.strip().lstrip("@").casefold() if name else "" for name in names])


def _hashes(strings: Sequence[str]) -> NDArray[np.int64]:
    hashes = hash_strings(strings)
    hashes[hashes == _EMPTY] = 0
    return hashes


def in_pieces(lengths: NDArray[np.integer], characters: int = 150_000) -> list[slice]:
    """Texts take many times their size while they are tokenised, so they go through a few at a time."""
    ends = lengths.cumsum()
    if not len(ends) or ends[-1] <= characters:
        return [slice(0, len(ends))] if len(ends) else []
    starts = np.flatnonzero(np.diff(ends // characters, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(lengths)]))
