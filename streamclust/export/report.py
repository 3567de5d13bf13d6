"""A report in one HTML file, with no script and nothing to fetch."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from html import escape
from itertools import starmap

from streamclust.domain.message import SECONDS_END, Message
from streamclust.domain.story import EVERY_POST, Copies, FrontPage, Selection, Story, Totals
from streamclust.export.rows import MessageRow

QUOTES = 5  # for each story
_QUOTE_LENGTH = 600
_WEB_LINK = re.compile(r"https?://\S+", re.IGNORECASE)

_STYLE = """
:root { color-scheme: light dark;
  --ink: #1b1f24; --dim: #5b6470; --rule: #dfe3e8; --paper: #fff; --accent: #1f5fbf }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ed; --dim: #9aa4b1; --rule: #303741; --paper: #14171c; --accent: #7db0ff }
}
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; color: var(--ink); background: var(--paper);
  font: 16px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 }
h2 { margin: 0; font-size: 1.1rem }
p { margin: .2rem 0 }
a, summary { color: var(--accent) }
header { margin-bottom: 1.5rem }
article { padding: .9rem 0; border-top: 1px solid var(--rule); break-inside: avoid }
aside { float: right; margin-left: 1rem; text-align: right; font-weight: 600 }
svg { display: block; margin-left: auto; width: 6rem; height: 1.75rem; fill: var(--accent) }
summary { cursor: pointer; font-size: .875rem }
blockquote { margin: .6rem 0; padding-left: .8rem; border-left: 3px solid var(--rule) }
.text { white-space: pre-wrap }
.facts { color: var(--dim); font-size: .875rem }
"""


def of_stories(
    page: FrontPage, copies: Callable[[int], Sequence[Copies]] | None, zone: tzinfo
) -> Iterator[str]:
    listed, whole = len(page.stories), page.totals and page.totals.stories
    stories = (
        f"{listed:,} of {whole:,} stories" if whole and whole > listed else _count(listed, "story", "stories")
    )
    yield _top(page, f"{stories} from {_messages(page)}", zone)
    for story in page.stories:
        distinct = copies(story.id) if copies else [Copies(story.first_message, 1)]
        yield _story(story, heapq.nlargest(QUOTES, distinct, key=lambda quote: quote.count), zone)


def of_messages(page: FrontPage, rows: Iterable[MessageRow], zone: tzinfo) -> Iterator[str]:
    yield _top(page, _messages(page), zone)
    for row in rows:
        place = "" if row.story is None else ": ".join(filter(None, (f"story {row.story}", row.headline)))
        post = _message(row.message, row.message.text, zone, row.tone, row.category, place)
        yield f"<article>{post}</article>\n"


def head(title: str, style: str, language: str = "en") -> str:
    """The start of a file that can run no script and fetch nothing."""
    return f"""<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)} · streamclust</title>
<style>{style}</style>"""


def web_link(url: str | None) -> str | None:
    """A post's address, if it is safe to link to."""
    return url if url and _WEB_LINK.fullmatch(url) else None


def _top(page: FrontPage, summary: str, zone: tzinfo) -> str:
    made, totals = f"made {_time(page.updated, zone)}", page.totals
    lines = [_facts(summary, made, f"all times are {zone}"), _facts(*_scope(page.scope or EVERY_POST, zone))]
    if totals:
        left_out = f"{totals.hidden:,} more in muted stories, spam and chatter are left out"
        lines.append(_facts(*_numbers(totals), left_out if totals.hidden else ""))
    lines.append(_facts(str(page.incomplete or "")))
    title = f"<h1>{escape(page.subscription)}</h1>"
    return f"{head(page.subscription, _STYLE)}\n<header>{title}{''.join(lines)}</header>\n"


def _messages(page: FrontPage) -> str:
    return _count(page.totals.messages if page.totals else page.matched, "message")


def _scope(selection: Selection, zone: tzinfo) -> list[str | None]:
    ends = {"from": selection.since, "until": selection.until}
    period = " ".join(f"{word} {_time(end, zone)}" for word, end in ends.items() if end is not None)
    return [
        f"Messages {period}" if period else "Messages of all time",
        selection.query and f"that match “{selection.query}”",
        selection.category and f"in the category “{selection.category}”",
        selection.tone and f"only {selection.tone} ones",
        "only muted stories, spam and chatter" if selection.hidden else None,
        None if selection.story is None else f"only story {selection.story}",
    ]


def _numbers(counted: Story | Totals) -> list[str]:
    expired = f"{counted.expired:,} no longer kept" if counted.expired else ""
    return [str(counted.tone), f"reach {counted.reach:,}" if counted.reach else "", expired]


def _story(story: Story, quotes: list[Copies], zone: tzinfo) -> str:
    times = (_time(seen, zone) for seen in (story.first_seen, story.last_seen))
    seen = " to ".join(dict.fromkeys(filter(None, times)))
    if story.whole_size != story.size:
        seen = f"the whole story has {_count(story.whole_size, 'message')}{seen and ', '}{seen}"
    authors = _count(story.authors, "author") if story.authors else ""
    texts = _count(story.texts, "distinct text") if story.texts else ""
    examples = "".join(_quote(quote, zone) for quote in quotes)
    examples = examples and f"<details><summary>Examples</summary>{examples}</details>"
    languages = " + ".join(story.languages).upper()
    affair = f"Part of: {story.macro_headline}" if story.macro_headline not in ("", story.headline) else ""
    return (
        f"<article><aside>{_count(story.size, 'message')}{_sparkline(story.activity)}</aside>"
        f'<h2 dir="auto">{escape(story.headline)}</h2>'
        f"{''.join(starmap(_other_headline, story.other_headlines.items()))}"
        f"{_facts(*_numbers(story), texts, authors)}"
        f"{_facts(seen, languages, ', '.join(story.keywords))}"
        f"{_facts(affair)}"
        f"{examples}</article>\n"
    )


def _other_headline(code: str, headline: str) -> str:
    label = f'<span class="facts">{escape(code.upper())}</span>'
    return f'<p>{label} <bdi lang="{escape(code)}">{escape(headline)}</bdi></p>'


def _quote(quote: Copies, zone: tzinfo) -> str:
    text = quote.message.text
    if len(text) > _QUOTE_LENGTH:
        text = text[:_QUOTE_LENGTH].rsplit(" ", 1)[0] + " …"
    times = f"{quote.count:,} times" if quote.count > 1 else ""
    return f"<blockquote>{_message(quote.message, text, zone, quote.tone, times)}</blockquote>"


def _message(message: Message, text: str, zone: tzinfo, *remarks: str | None) -> str:
    facts = _facts(_time(message.ts, zone), message.author, message.source, *remarks, link=message.url)
    return f'<p class="text" dir="auto">{escape(text)}</p>{facts}'


def _facts(*facts: str | None, link: str | None = None) -> str:
    parts = [escape(fact) for fact in facts if fact]
    if link := web_link(link):
        parts.append(f'<a href="{escape(link)}" rel="noreferrer">original</a>')
    return f'<p class="facts">{" · ".join(parts)}</p>' if parts else ""


def _sparkline(activity: list[int]) -> str:
    if not any(activity):
        return ""
    peak = max(activity)
    bars = "".join(f"M{x} 20h.8v-{0.5 + 19.5 * n / peak:.1f}h-.8z" for x, n in enumerate(activity))
    return (
        f'<svg viewBox="0 0 {len(activity)} 20" preserveAspectRatio="none" role="img" '
        f'aria-label="Messages over time"><path d="{bars}"/></svg>'
    )


def _time(ts: float | None, zone: tzinfo) -> str:
    """An end of a range may lie beyond the calendar."""
    return (
        "" if ts is None else datetime.fromtimestamp(min(max(ts, 0), SECONDS_END), zone).isoformat(" ")[:16]
    )


def _count(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"
