"""A comparison as a workbook, and the notes that say what its numbers lack."""

from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from typing import BinaryIO

from streamclust.domain.category import Breakdown, Comparison
from streamclust.domain.story import ToneSplit
from streamclust.export.rows import Cell, Table
from streamclust.export.sheets import write_workbook

_TONES = ("negative", "neutral", "positive")
_WIDTHS = {"name": 24, "category": 30, "note": 110}
_USUAL_WIDTH = 16


def write_comparison(out: BinaryIO, found: Comparison, zone: tzinfo) -> None:
    write_workbook(out, [*_voice_tables(found), *_category_tables(found), _notes_table(found, zone)])


def comparison_notes(found: Comparison) -> Iterator[str]:
    for voice in found.subscriptions:
        yield from (f"{voice.name}: {note}" for note in gap_notes(voice.breakdown))
        if voice.starts_on:
            yield f"{voice.name} has no messages before {voice.starts_on}."
        if voice.left_out:
            yield f"{voice.name}: {_have(voice.left_out)} no date, and cannot be counted in a period."
        if voice.categories_of:
            yield f"{voice.name} has no categories, and is counted under those of {voice.categories_of}."


def gap_notes(found: Breakdown) -> Iterator[str]:
    """Why the categories or the days do not add up to the messages."""
    if found.expired:
        yield f"{_have(found.expired)} expired. Such messages have no text, and are in no category."
    if found.undated and found.days:
        yield f"{_have(found.undated)} no date among these days. Such messages are only in the totals."


def change_notes(found: Breakdown) -> Iterator[str]:
    if found.has_changes:
        yield "Change is in points of share, against the equally long period before."
        if not found.earlier_is_whole:
            yield f"It rests on the {found.earlier_total:,} messages that are kept of that period."


def _have(count: int) -> str:
    return "1 message has" if count == 1 else f"{count:,} messages have"


def _voice_tables(found: Comparison) -> Iterator[Table]:
    columns = ("name", "messages", "share_of_voice", *_TONES)
    yield _table(
        "Share of voice",
        columns,
        ((one.name, one.count, one.share, *_tones(one.breakdown.tone)) for one in found.subscriptions),
    )
    yield _table(
        "By day",
        ("day", *columns),
        (
            (day, one.name, one.daily[at], one.daily_share[at], *_tones(one.breakdown.daily[at]))
            for at, day in enumerate(found.days)
            for one in found.subscriptions
        ),
    )


def _category_tables(found: Comparison) -> Iterator[Table]:
    counts = [(voice.name, one) for voice in found.subscriptions for one in voice.breakdown.categories]
    if not counts:
        return
    yield _table(
        "Categories",
        ("name", "category", "messages", "share", *_TONES, "change"),
        ((name, one.name, one.count, one.share, *_tones(one.tone), one.change) for name, one in counts),
    )
    yield _table(
        "Categories by day",
        ("day", "name", "category", "messages"),
        (
            (day, name, one.name, one.daily[at])
            for at, day in enumerate(found.days)
            for name, one in counts
            if one.daily[at]
        ),
    )


def _notes_table(found: Comparison, zone: tzinfo) -> Table:
    since, until = (
        open_end if ts is None else f"{datetime.fromtimestamp(ts, zone):%Y-%m-%d %H:%M}"
        for ts, open_end in ((found.since, "the first message"), (found.until, "the newest message"))
    )
    changes = (
        f"{one.name}: {' '.join(change_notes(one.breakdown))}"
        for one in found.subscriptions
        if one.breakdown.has_changes
    )
    notes = [f"From {since} to {until}. Days and times are in {zone}.", *comparison_notes(found), *changes]
    return _table("Notes", ["note"], zip(notes))


def _table(name: str, columns: Iterable[str], rows: Iterable[tuple[Cell, ...]]) -> Table:
    return Table(name, {column: _WIDTHS.get(column, _USUAL_WIDTH) for column in columns}, rows)


def _tones(split: ToneSplit) -> list[int]:
    return [getattr(split, tone) for tone in _TONES]
