"""Categories and comparisons as tables for the terminal."""

from datetime import UTC, datetime, tzinfo
from math import ceil

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from streamclust.cli.tables import number, plain, table
from streamclust.domain.category import OTHER, Breakdown, Comparison
from streamclust.domain.story import ToneSplit
from streamclust.export.comparison import change_notes, comparison_notes, gap_notes

DAYS_SHOWN = 14
_BARS = "▁▂▃▄▅▆▇█"
_TONES = ("Negative", "Positive")


def print_breakdown(found: Breakdown, zone: tzinfo = UTC) -> None:
    changes = [number("Change")] if found.has_changes else []
    trends = [Column("Trend", no_wrap=True)] if len(found.days) > 1 else []
    columns = [*map(number, ("Messages", "Share", *_TONES)), *changes, *trends]
    rows = table(Column("Category", overflow="fold"), *columns, title=_title("Categories", found, zone))
    for one in sorted(found.categories, key=lambda one: (one.name == OTHER, -one.count)):
        cells = [f"{one.count:,}", _percent(one.share), *_tones(one.tone)]
        cells += [f"{100 * (one.change or 0):+z.1f}"] * len(changes) + [_trend(one.daily)] * len(trends)
        rows.add_row(plain(one.name), *cells)
    _print([rows], [*change_notes(found), *gap_notes(found)])


def print_comparison(found: Comparison, zone: tzinfo) -> None:
    voices, notes = found.subscriptions, list(comparison_notes(found))
    columns = map(number, ("Messages", "Share of voice", *_TONES))
    whole = table(Column("Name", overflow="fold"), *columns, title=_title("Share of voice", found, zone))
    for voice in voices:
        whole.add_row(
            plain(voice.name), f"{voice.count:,}", _percent(voice.share), *_tones(voice.breakdown.tone)
        )
    if len(found.days) > DAYS_SHOWN:
        notes.append(
            f"These are the last {DAYS_SHOWN} of {len(found.days):,} days; --json and -o have them all."
        )
    _print([whole, _by_category(found), _by_day(found)], notes)


def _by_category(found: Comparison) -> Table:
    rows = _side_by_side(found, "Category", "Categories, as shares of each one's messages")
    shares = [{one.name: one.share for one in voice.breakdown.categories} for voice in found.subscriptions]
    for name in sorted(dict.fromkeys(name for own in shares for name in own), key=lambda name: name == OTHER):
        rows.add_row(plain(name), *(_percent(own[name]) if name in own else "" for own in shares))
    return rows


def _by_day(found: Comparison) -> Table:
    rows = _side_by_side(found, "Day", "By day: messages, share of voice, negative")
    for at in range(len(found.days))[-DAYS_SHOWN:]:
        cells = (
            f"{voice.daily[at]:,} {voice.daily_share[at]:4.0%} {_tones(voice.breakdown.daily[at])[0]:>4}"
            for voice in found.subscriptions
        )
        rows.add_row(found.days[at], *cells)
    return rows


def _side_by_side(found: Comparison, first: str, title: str) -> Table:
    columns = (Column(plain(voice.name), justify="right", overflow="fold") for voice in found.subscriptions)
    rows = table(Column(first, overflow="fold"), *columns, title=Text(title, "bold"))
    rows.min_width = len(title)
    return rows


def _print(tables: list[Table], notes: list[str]) -> None:
    Console().print(
        *(one for one in tables if one.row_count), *(plain(note, "dim") for note in notes), sep="\n"
    )


def _title(subject: str, found: Breakdown | Comparison, zone: tzinfo) -> Text:
    """An end that was asked for has its time, since a bare date would claim the whole of that day."""
    ends = (
        day if ts is None else f"{datetime.fromtimestamp(ts, zone):%Y-%m-%d %H:%M}"
        for ts, day in zip((found.since, found.until), found.days[:1] + found.days[-1:], strict=False)
    )
    period = " to ".join(dict.fromkeys(ends))
    return Text(subject, "bold") + Text(period and f" · {period}", "not bold")


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _tones(split: ToneSplit) -> list[str]:
    known = split.total - split.unknown
    return [f"{count / known:.0%}" if known else "" for count in (split.negative, split.positive)]


def _trend(daily: list[int]) -> str:
    """A bar for each day, or for the mean of several. It is blank only where there was nothing."""
    step = ceil(len(daily) / DAYS_SHOWN)
    means = [sum(days := daily[at : at + step]) / len(days) for at in range(0, len(daily), step)]
    return "".join(_BARS[ceil(len(_BARS) * mean / max(means)) - 1] if mean else " " for mean in means)
