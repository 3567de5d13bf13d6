"""Facts as the fields of one hash. docs/redis.md describes the format.

Vectors and the index are derived on opening, so what is stored outlives a change of class model or engine.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import msgspec
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust.domain.message import TONES, Message
from streamclust.engine.facts.archive import ArchivedDay
from streamclust.engine.facts.facts import FORMAT, Facts, Progress
from streamclust.engine.facts.message_list import unpack
from streamclust.engine.facts.rows import NO_TONE, REMOVED, in_pieces, rows_of
from streamclust.engine.facts.soundness import (
    check_counts,
    check_expired,
    check_merges,
    check_rows,
    damage_explained,
)
from streamclust.engine.facts.story_log import CHANGE, MERGED, Note, Undo
from streamclust.engine.facts.window import Window
from streamclust.errors import UserError
from streamclust.growing import Growing, Structs
from streamclust.text.analyzer import Analyzer

PAGE = 512  # rows in a field, at the most
_AT_ONCE = 400_000  # bytes of stored messages that are held unpacked while they are read
STORED_ROW = np.dtype(
    [("serial", "<i8"), ("story", "<i8"), ("time", "<f8"), ("original", "<i4"), ("dating", "i1")]
)
CORRECTION = np.dtype([("serial", "<i8"), ("corrected_tone", "i1")])
_COLUMNS = list(STORED_ROW.names or ())

Fields = dict[str, bytes | None]  # to write, or to delete where the value is None

_decode_block = msgpack.Decoder(dict[int, bytes]).decode
_decode_note, _decode_undo = msgpack.Decoder(Note).decode, msgpack.Decoder(Undo).decode


def read_table(name: str, fields: Mapping[str, bytes | None], dtype: np.dtype) -> Structs:
    count = sum(field.startswith(f"{name}:") for field, value in fields.items() if value)
    return np.frombuffer(b"".join(fields[f"{name}:{page}"] or b"" for page in range(count)), dtype)


def stored_messages(fields: Fields) -> Iterator[list[Message]]:
    """The kept messages, some thousands at a time, in no order."""
    blocks = (value for field, value in fields.items() if value and field.startswith("messages:"))
    messages = (unpack(packed) for block in blocks for packed in _decode_block(block).values())
    while part := list(islice(messages, 8 * PAGE)):
        yield part


def _pages(start: int, stop: int) -> range:
    """The numbers of the pages that hold these rows."""
    return range(start // PAGE, -(-stop // PAGE) if start < stop else 0)


def _page(table: Structs, number: int) -> Structs:
    return table[number * PAGE : (number + 1) * PAGE]


class AppendedTable:
    """Stores a table that is appended to, or else replaced by another object."""

    def __init__(self, name: str, stored: Growing) -> None:
        self._name, self._stored, self._count = name, stored, len(stored)

    def changes(self, table: Growing) -> Fields:
        pages = _pages(self._count if table is self._stored else 0, max(len(table), self._count))
        self._stored, self._count = table, len(table)
        return {f"{self._name}:{page}": _page(table.all, page).tobytes() or None for page in pages}


class FactsReader:
    """Keeps `facts` in step with the hash, at a cost that follows what has changed."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.facts = Facts(Window(analyzer))
        self._pages: Fields = {}  # of the tables

    def apply(self, fields: Fields) -> None:
        """Apply the fields that have changed up to one commit. It empties `fields`, to save memory."""
        facts, packed = self.facts, dict[int, bytes]()
        if not fields:
            return
        with damage_explained():
            facts.progress = _read_progress(fields["progress"] or b"")
            while fields:
                field, value = fields.popitem()
                kind, _, number = field.partition(":")
                if kind == "messages":
                    packed |= _decode_block(value) if value else {}
                elif kind in ("rows", "changes", "tones"):
                    _put(self._pages, field, value)
                elif kind == "note":
                    _put(facts.log.notes, int(number), value and _decode_note(value))
                elif kind == "undo":
                    _put(facts.log.undos, int(number), value and _decode_undo(value))
                elif kind == "archive":
                    _put(facts.archive.days, int(number), value and ArchivedDay.read(int(number), value))
                elif kind == "macros":
                    facts.macros = np.frombuffer(value or b"", "<i8").reshape(-1, 2)
            facts.log.changes = Growing.of(read_table("changes", self._pages, CHANGE))
            rows = read_table("rows", self._pages, STORED_ROW)
            # Only the first read is checked. Later ones come from a worker that has checked the same facts.
            if not len(facts.window):
                _check(facts, rows)
            self._follow(rows, packed)
            self._correct(np.frombuffer(self._pages.get("tones") or b"", CORRECTION))

    def _correct(self, corrections: Structs) -> None:
        rows = self.facts.window.rows.all
        check_counts(*np.unique(corrections["corrected_tone"]).tolist(), most=len(TONES) - 1)
        rows["corrected_tone"] = NO_TONE
        rows["corrected_tone"][rows["serial"].searchsorted(corrections["serial"])] = corrections[
            "corrected_tone"
        ]

    def _follow(self, stored: Structs, packed: dict[int, bytes]) -> None:
        window, progress = self.facts.window, self.facts.progress
        if len(stored) != progress.rows:
            raise ValueError("some rows are missing")
        serials = window.rows.all["serial"]
        if closed_up := not np.array_equal(serials, stored["serial"][: len(serials)]):
            window.keep(np.isin(serials, stored["serial"], assume_unique=True))
        rows, known = window.rows.all, stored[: len(window)]
        for row in np.flatnonzero((known["story"] == REMOVED) & (rows["story"] != REMOVED)).tolist():
            window.remove(row)
        rows["story"], rows["original"] = known["story"], known["original"]
        new = stored[len(window) :]
        numbered = zip(new["serial"].tolist(), new["story"].tolist(), strict=True)
        items = [b"" if story == REMOVED else packed.pop(serial) for serial, story in numbered]
        for piece in in_pieces(np.fromiter(map(len, items), np.int64, len(items)), _AT_ONCE):
            messages = list(map(unpack, items[piece]))
            rows = rows_of(messages)
            rows[_COLUMNS] = new[piece]
            window.append(messages, rows, items[piece])
        if closed_up or window.weighed != progress.weighed:
            window.weigh(progress.weighed)


class FactsWriter:
    """Knows what the hash holds of these facts, and so what has to be written next."""

    def __init__(self, facts: Facts, fields: Collection[str]) -> None:
        """`fields` names the fields that the facts were read from. It is empty for new facts."""
        self._facts, self._macros = facts, facts.macros if fields else None
        self._changes = AppendedTable("changes", facts.log.changes if fields else Growing(CHANGE))
        self._blocks: defaultdict[int, list[str]] = defaultdict(list)  # of messages, by page of serials
        for field in fields:
            if field.startswith("messages:"):
                self._blocks[int(field.partition(":")[2]) // PAGE].append(field)
        self._corrections = _stored_corrections(facts.window.rows.all) if fields else None
        self._note_written(facts.window.rows.all[: None if fields else 0])

    def changes(self) -> Fields:
        facts, log, archive = self._facts, self._facts.log, self._facts.archive
        facts.progress.rows = len(facts.window)
        fields = self._window() | self._changes.changes(log.changes)
        fields["progress"] = msgspec.json.encode(facts.progress)
        for story in log.touched:
            fields[f"note:{story}"] = msgpack.encode(log.notes[story]) if story in log.notes else None
        for story in log.touched & (log.undos.keys() | self._undos):
            fields[f"undo:{story}"] = msgpack.encode(log.undos[story]) if story in log.undos else None
        for number in archive.touched:
            fields[f"archive:{number}"] = archive.days[number].stored if number in archive.days else None
        if facts.macros is not None and not np.array_equal(facts.macros, self._macros):  # type: ignore[arg-type]
            fields["macros"], self._macros = facts.macros.astype("<i8").tobytes(), facts.macros
        if (corrections := _stored_corrections(facts.window.rows.all)) != self._corrections:
            fields["tones"] = self._corrections = corrections
        log.touched, archive.touched = set(), set()
        self._note_written(facts.window.rows.all)
        return fields

    def _note_written(self, rows: Structs) -> None:
        self._serials, self._stories = rows["serial"].copy(), rows["story"].copy()
        self._undos = set(self._facts.log.undos)

    def _window(self) -> Fields:
        rows, count = self._facts.window.rows.all, len(self._serials)
        serials = rows["serial"].copy()
        if np.array_equal(serials[:count], self._serials):
            moved, start = np.flatnonzero(rows["story"][:count] != self._stories), count
            gone = serials[moved[rows["story"][moved] == REMOVED]]
        else:
            moved, start = np.zeros(0, np.int64), 0
            gone = np.setdiff1d(self._serials, serials[rows["story"] != REMOVED], assume_unique=True)
        pages = {*(moved // PAGE).tolist(), *_pages(start, max(len(rows), count))}
        fields: Fields = {
            f"rows:{page}": _page(rows, page)[_COLUMNS].astype(STORED_ROW).tobytes() or None for page in pages
        }
        return fields | self._messages(serials, set((gone // PAGE).tolist()))

    def _messages(self, serials: NDArray[np.int64], rewritten: set[int]) -> Fields:
        """The blocks of new messages.

        A slow stream writes many small ones, which are joined once a page is full.
        """
        window, written = self._facts.window, int(self._serials[-1]) + 1 if len(self._serials) else 0
        pages = np.unique(serials[serials.searchsorted(written) :] // PAGE).tolist()
        rewritten |= {page for page in pages if (page + 1) * PAGE <= self._facts.progress.next_serial}
        starts = dict.fromkeys(pages, written) | dict.fromkeys(rewritten, 0)
        fields: Fields = {field: None for page in rewritten for field in self._blocks.pop(page, ())}
        for page, start in starts.items():
            first, last = serials.searchsorted([max(start, page * PAGE), (page + 1) * PAGE]).tolist()
            pairs = zip(serials[first:last].tolist(), window.messages.packed(first, last), strict=True)
            if block := {serial: packed for serial, packed in pairs if packed}:
                self._blocks[page].append(field := f"messages:{min(block)}")
                fields[field] = msgpack.encode(block)
        return fields


def _stored_corrections(rows: Structs) -> bytes | None:
    rows = rows[np.flatnonzero(rows["corrected_tone"] != NO_TONE)]
    return rows[rows["story"] != REMOVED][list(CORRECTION.names or ())].astype(CORRECTION).tobytes() or None


def _check(facts: Facts, rows: Structs) -> None:
    progress, changes = facts.progress, facts.log.changes.all
    check_expired(progress.expired, progress.expired_tally)
    for note in facts.log.notes.values():
        check_expired(note.expired, note.expired_tally)
    check_counts(progress.next_serial)
    check_counts(progress.next_id, most=100 * (progress.next_serial + 100))  # a message makes a few at most
    check_counts(progress.weighed, progress.followed_up, most=progress.rows)
    check_rows(rows, progress.next_serial, progress.next_id)
    check_merges(changes[changes["kind"] == MERGED])


def _put(table: dict, key: object, value: object) -> None:
    if value:
        table[key] = value
    else:
        table.pop(key, None)


def _read_progress(stored: bytes) -> Progress:
    """Format 2 lacks only fields with defaults, so it is read as it is.

    The next commit updates its number.
    """
    if (found := msgspec.json.decode(stored)["format"]) not in (2, FORMAT):
        raise UserError(f"the stored stories have format {found}, and this release reads {FORMAT}; upgrade")
    return msgspec.structs.replace(msgspec.json.decode(stored, type=Progress), format=FORMAT)
