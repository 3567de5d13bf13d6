"""Upgrading stored format 1, which had two hashes, to the one hash of the present format."""

import re
from collections.abc import Iterator, Mapping

import msgspec
import numpy as np
from msgspec import msgpack

from streamclust.domain.message import Message, content_id
from streamclust.domain.story import Skipped
from streamclust.engine.clustering.copies import CopyFinder
from streamclust.engine.facts.facts import Facts, Progress
from streamclust.engine.facts.marks import UNMARKED, Marks, marks_at
from streamclust.engine.facts.rows import ROW, hash_ids, rows_of
from streamclust.engine.facts.soundness import damage_explained
from streamclust.engine.facts.stored import AppendedTable, FactsWriter, Fields
from streamclust.engine.facts.story_log import CHANGE, Note, Summary
from streamclust.engine.facts.tallies import UNKNOWN
from streamclust.engine.facts.window import Window
from streamclust.engine.intake.known import TAKEN, Known, bare_keys, kept_keys, keys_of
from streamclust.engine.intake.times import LATEST, place
from streamclust.engine.view.summaries.candidates import headlines_from
from streamclust.growing import Growing, Structs
from streamclust.text.analyzer import Analyzer

_ARRIVAL = np.dtype([("post", "<i8"), ("clock", "<f8")])
_PLACE = re.compile(r"\d+:\d+@-?\d+(/\d+)?")


class _Note(Note):
    retired: int = 0


def from_format_1(
    analyzer: Analyzer, messages: Mapping[str, bytes], stories: Mapping[str, bytes], history: float
) -> Fields:
    if not (messages or stories):
        return {}
    with damage_explained():
        old = msgspec.json.decode(stories["progress"])
        facts = Facts(_window(analyzer, messages, stories, old["first"]))
        rows, first = facts.window.rows.all, old["first"]
        facts.progress = Progress(
            next_serial=first + len(rows),
            next_id=old["next_id"],
            weighed=max(old["weighed"] - first, 0),
            followed_up=max(old["followed_up"] - first, 0),
            skipped=Skipped(duplicates=old["duplicates"]),
            merges=old["merges"],
            splits=old["splits"],
        )
        _read_log(facts, messages, stories, first)
        arrivals = np.frombuffer(b"".join(block for _, block in _blocks("arrivals", messages)), _ARRIVAL)
        known = _remember(facts, arrivals[: len(arrivals) - len(rows)], first, history)
        return FactsWriter(facts, ()).changes() | AppendedTable("known", Growing(np.int64)).changes(
            known.entries
        )


def _blocks(name: str, fields: Mapping[str, bytes]) -> Iterator[tuple[int, bytes]]:
    """The blocks of a format 1 table in order, each with the number of its first row."""
    spans = (key.partition(":")[2].split("-") for key in fields if key.startswith(f"{name}:"))
    reached = None
    for start, stop in sorted((int(start), int(stop)) for start, stop in spans):
        if reached not in (None, start):
            raise KeyError(f"{name}:{reached}-{start}")
        yield start, fields[f"{name}:{start}-{stop}"]
        reached = stop


def _window(
    analyzer: Analyzer, messages: Mapping[str, bytes], stories: Mapping[str, bytes], first: int
) -> Window:
    window, decode = Window(analyzer), msgpack.Decoder(list[tuple[float, Message]]).decode
    for start, block in _blocks("messages", messages):
        kept = [message for _, message in decode(block)[max(first - start, 0) :]]
        rows = rows_of(kept)
        window.append(place(kept, rows, None), rows)
        window.messages.packed(len(window) - len(kept), len(window))
    rows = window.rows.all
    pages = sorted(int(key.partition(":")[2]) for key in stories if key.startswith("stories:"))
    story_ids = np.frombuffer(b"".join(stories[f"stories:{page}"] for page in pages), "<i8")
    if len(story_ids) != len(rows):
        raise ValueError("its messages and their stories differ in number")
    rows["story"], rows["serial"] = story_ids, first + np.arange(len(rows))
    CopyFinder().link(window)
    # Under another class model, a text may seem a copy of one in another story.
    apart = np.flatnonzero(rows["story"] != rows["story"][rows["original"]])
    rows["original"][apart] = apart
    return window


def _read_log(facts: Facts, messages: Mapping[str, bytes], stories: Mapping[str, bytes], first: int) -> None:
    log, rows = facts.log, facts.window.rows.all
    stored = b"".join(block for _, block in _blocks("changes", messages))
    # In format 1, a change's last column is the serial number of the latest message. It becomes that
    # message's time.
    serials = np.frombuffer(stored, "<i8").reshape(-1, 6)[:, -1]
    log.changes = Growing.of(np.frombuffer(stored, CHANGE)[serials >= first])
    log.changes.all["time"] = rows["time"][serials[serials >= first] - first]
    for key, value in stories.items():
        if key.startswith("note:"):
            story, old = int(key[5:]), msgpack.decode(value, type=_Note)
            note = log.notes[story] = msgspec.convert(old, Note, from_attributes=True)
            note.expired = old.retired
            if note.headline:
                note.marks = _origin(facts.window, story, note.headline)
                note.pinned_marks = note.marks if note.pinned == note.headline else UNMARKED
                note.summary = (
                    None if note.pinned or note.marks == UNMARKED else Summary(note.headline, note.marks)
                )
            log.touched.add(story)


def _origin(window: Window, story: int, headline: str) -> Marks:
    """The marks of the post that a headline was taken from, while that is kept."""
    rows, longest_word = window.rows.all, max(headline.split(" "), key=len).strip("…")
    for row in np.flatnonzero(rows["story"] == story).tolist():
        if longest_word in (text := window.messages[row].text) and headline in headlines_from(text):
            return marks_at(rows, row)
    return UNMARKED


def _remember(facts: Facts, expired: Structs, count: int, history: float) -> Known:
    """Rebuild the known ids and the expired counts. Format 1 has only an expired message's id and time."""
    window, progress = facts.window, facts.progress
    rows = np.zeros(len(expired), ROW)
    rows["time"] = np.where(expired["clock"] <= LATEST, expired["clock"], np.nan)
    facts.count_expired(rows, np.full(len(rows), UNKNOWN, np.int8), history)
    progress.expired = count
    if count:
        progress.expired_until = progress.expired_until or float(
            np.nanmin(window.rows.all["time"], initial=1e10)
        )
        progress.bare_ids_until = float(np.fmax.reduce(window.rows.all["time"], initial=0))
    named = np.flatnonzero(window.rows.all["post"])
    keys = np.concatenate([bare_keys(expired["post"][expired["post"] != 0]), kept_keys(window, named)])
    # In format 1, a record with a time but no id was known by its offset. It is now known by its content, so
    # that key is added too.
    unnamed = [
        one for one in map(window.messages.__getitem__, named.tolist()) if _PLACE.fullmatch(str(one.id))
    ]
    keys = np.concatenate([keys, keys_of(unnamed, hash_ids(list(map(content_id, unnamed))))])
    return Known(len(keys), keys << 2 | TAKEN)
