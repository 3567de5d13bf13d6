"""Tables for the terminal. Users' text is shown as text: never as markup or as an escape sequence."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich import box
from rich.table import Column, Table
from rich.text import Text

from streamclust.domain.alert_words import quoted
from streamclust.domain.amount import amount
from streamclust.domain.notice import Notice
from streamclust.domain.one_line import one_line
from streamclust.domain.story import FrontPage, ToneSplit

if TYPE_CHECKING:
    from streamclust.store.reader import Status


def plain(text: str, style: str = "") -> Text:
    return Text(one_line(text), style=style)


def table(*columns: str | Column, title: Text | None = None) -> Table:
    return Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)


def number(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def stories_table(page: FrontPage) -> Table:
    timed = any(story.first_seen is not None for story in page.stories)
    times = [Column("First, last seen", no_wrap=True, style="dim")] if timed else []
    count = amount(page.matched, "message")
    title = plain(page.subscription, "bold") + Text(f" · {count}", "not bold")
    if page.totals and page.totals.messages:
        title += Text(f": {page.totals.tone}", "not bold")
    has_reach = any(story.reach for story in page.stories)
    sizes = number("Size\nReach" if has_reach else "Size")
    rows = table(
        number("Id"), sizes, number("Tone"), Column("Headline", overflow="fold"), *times, title=title
    )
    is_mixed = len({code for story in page.stories for code in story.languages}) > 1
    for story in page.stories:
        mark = " ↑ rising" if story.rising else " • new" if story.new else ""
        facts = ("+".join(story.languages) if is_mixed else "", ", ".join(story.keywords))
        keywords = plain(" · ".join(filter(None, facts)), "dim")
        cell = Text.assemble(plain(story.headline), (mark, "green"), "\n")
        for code, headline in story.other_headlines.items():
            cell += Text.assemble((f"{code}: ", "dim"), plain(headline), "\n")
        cell += keywords
        seen = [f"{_moment(story.first_seen)}\n{_moment(story.last_seen)}"] if timed else []
        size = Text.assemble(f"{story.size:,}", (f"\n{story.reach:,}" if story.reach else "", "dim"))
        rows.add_row(str(story.id), size, _tone(story.tone), cell, *seen)
    if not page.stories:
        rows.caption, rows.caption_justify = "No stories.", "left"
    elif page.incomplete:
        rows.caption, rows.caption_justify = str(page.incomplete), "left"
    return rows


def alerts_table(notices: Iterable[Notice]) -> Table:
    rows = table(number("No."), Column("Time", no_wrap=True, style="dim"), Column("Alert", overflow="fold"))
    for one in notices:
        examples = [plain(quoted(post), "dim") for post in one.examples[-2:]]
        lines = [plain(one.headline, "bold"), plain(one.why), *examples, Text()]
        rows.add_row(str(one.number), _moment(one.ts), Text("\n").join(lines))
    return rows


def status_table(statuses: Iterable["Status"]) -> Table:
    texts = (Column("Subscription", overflow="fold"), Column("Query", max_width=40), "State")
    rows = table(*texts, *map(number, ("Matched", "Kept", "Stories", "Lag")))
    for one in statuses:
        state = Text(one.state, style="green" if one.state == "live" else "yellow")
        counts = (f"{count:,}" for count in (one.matched, one.live_messages, one.live_stories))
        lag = "?" if one.lag is None or one.state == "no worker" else f"{one.lag:,}"
        rows.add_row(plain(one.name, "bold"), plain(one.query), state, *counts, lag)
    return rows


def skipped_table(statuses: Iterable["Status"]) -> Table | None:
    """For the subscriptions that have not taken everything."""
    reasons = map(number, ("Duplicate", "Too old", "Erased", "Rejected"))
    rows = table(Column("Subscription", overflow="fold"), *reasons, title=Text("Skipped messages", "bold"))
    for one in statuses:
        if any(counts := (one.duplicates, one.too_old, one.erased, one.rejected)):
            rows.add_row(plain(one.name, "bold"), *(f"{count:,}" for count in counts))
    return rows if rows.row_count else None


def _tone(split: ToneSplit) -> Text:
    """A story's counts by tone. The neutral ones are left out."""
    counts = (
        (split.negative, "neg", "red"),
        (split.positive, "pos", "green"),
        (split.unknown, "unknown", "dim"),
    )
    return Text("\n").join(Text(f"{count:,} {word}", style) for count, word, style in counts if count)


def _moment(ts: float | None) -> str:
    return "" if ts is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(ts))
