"""A report in one HTML file, with no script and nothing to fetch."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import starmap

from msgspec.structs import asdict

from streamclust.domain.message import Message
from streamclust.domain.quoting import cut_short
from streamclust.domain.story import EVERY_POST, Copies, FrontPage, Incomplete, Selection, Story, Totals
from streamclust.export.rows import MessageRow
from streamclust.export.words import ReportWords
from streamclust.text.cleaning import plain_text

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
    page: FrontPage, copies: Callable[[int], Sequence[Copies]] | None, say: ReportWords
) -> Iterator[str]:
    listed, whole = len(page.stories), page.totals and page.totals.stories
    stories = (
        say("some_stories", n=listed, whole=whole) if whole and whole > listed else say("stories", n=listed)
    )
    yield _top(page, say("summary", stories=stories, messages=_messages(page, say)), say)
    for story in page.stories:
        distinct = copies(story.id) if copies else [Copies(story.first_message, 1)]
        yield _story(story, heapq.nlargest(QUOTES, distinct, key=lambda quote: quote.count), say)


def of_messages(page: FrontPage, rows: Iterable[MessageRow], say: ReportWords) -> Iterator[str]:
    yield _top(page, _messages(page, say), say)
    for row in rows:
        place = row.story is not None and ": ".join(
            filter(None, (say("story", id=str(row.story)), row.headline))
        )
        post = _message(
            row.message, row.message.text, say, row.tone and say(row.tone), row.category, place or ""
        )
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


def _top(page: FrontPage, summary: str, say: ReportWords) -> str:
    lines = [
        _facts(summary, say("made", time=say.time(page.updated)), say("zone", zone=str(say.zone))),
        _facts(*_scope(page.scope or EVERY_POST, say)),
    ]
    if totals := page.totals:
        lines.append(_facts(*_numbers(totals, say), _unless_zero(say, "left_out", totals.hidden)))
    if page.incomplete:
        lines.append(_facts(_missing(page.incomplete, say)))
    if any(story.size < story.whole_size for story in page.stories):
        lines.append(_facts(say("whole_headlines")))
    title = f"<h1>{escape(page.subscription)}</h1>"
    return f"{head(page.subscription, _STYLE, say.language)}\n<header>{title}{''.join(lines)}</header>\n"


def _messages(page: FrontPage, say: ReportWords) -> str:
    return say("messages", n=page.totals.messages if page.totals else page.matched)


def _scope(selection: Selection, say: ReportWords) -> list[str | None]:
    ends = {"since": selection.since, "until": selection.until}
    period = " ".join(say(key, time=say.time(round(end))) for key, end in ends.items() if end is not None)
    return [
        say("period", ends=period) if period else say("all_time"),
        selection.query and say("query", query=selection.query),
        selection.category and say("category", category=selection.category),
        selection.tone and say("only_tone", tone=say(selection.tone)),
        say("only_hidden") if selection.hidden else None,
        None if selection.story is None else say("only_story", id=str(selection.story)),
    ]


def _missing(incomplete: Incomplete, say: ReportWords) -> str:
    reasons = (
        _unless_zero(say, "missing_expired", incomplete.expired),
        _unless_zero(say, "missing_too_old", incomplete.too_old),
        say("missing_earlier_query") if incomplete.earlier_query else "",
    )
    listed = "; ".join(filter(None, reasons)) or say("missing")
    return say("incomplete", time=say.time(incomplete.until), reasons=listed)


def _numbers(counted: Story | Totals, say: ReportWords) -> list[str]:
    tones = (say("tone_count", n=n, tone=say(tone)) for tone, n in asdict(counted.tone).items() if n)
    return [
        ", ".join(tones),
        _unless_zero(say, "reach", counted.reach),
        _unless_zero(say, "expired", counted.expired),
    ]


def _story(story: Story, quotes: list[Copies], say: ReportWords) -> str:
    first, last = say.time(story.first_seen), say.time(story.last_seen)
    seen = say("seen", first=first, last=last) if first and last and first != last else first or last
    is_part = story.size < story.whole_size
    whole = say("whole_size", messages=say("messages", n=story.whole_size)) if is_part else ""
    counts = _unless_zero(say, "texts", story.texts), _unless_zero(say, "authors", story.authors)
    examples = "".join(_quote(quote, say) for quote in quotes)
    examples = examples and f"<details><summary>{say('examples')}</summary>{examples}</details>"
    is_related = story.macro_headline not in ("", story.headline)
    return (
        f"<article><aside>{say('messages', n=story.size)}{_sparkline(story.activity, say('chart'))}</aside>"
        f'<h2 dir="auto">{escape(story.headline)}</h2>'
        f"{''.join(starmap(_other_headline, story.other_headlines.items()))}"
        f"{_facts(*_numbers(story, say), *counts, whole)}"
        f"{_facts(seen, ' + '.join(story.languages).upper(), ', '.join(story.keywords))}"
        f"{_facts(say('part_of', headline=story.macro_headline)) if is_related else ''}"
        f"{examples}</article>\n"
    )


def _other_headline(code: str, headline: str) -> str:
    label = f'<span class="facts">{escape(code.upper())}</span>'
    return f'<p>{label} <bdi lang="{escape(code)}">{escape(headline)}</bdi></p>'


def _quote(quote: Copies, say: ReportWords) -> str:
    text = cut_short(plain_text(quote.message.text), _QUOTE_LENGTH)
    copies = say("copies", n=quote.count) if quote.count > 1 else ""
    post = _message(quote.message, text, say, quote.tone and say(quote.tone), copies)
    return f"<blockquote>{post}</blockquote>"


def _message(message: Message, text: str, say: ReportWords, *remarks: str | None) -> str:
    link = web_link(message.url)
    original = f'<a href="{escape(link)}" rel="noreferrer">{say("original")}</a>' if link else ""
    facts = _facts(say.time(message.ts), message.author, message.source, *remarks, markup=original)
    return f'<p class="text" dir="auto">{escape(text)}</p>{facts}'


def _facts(*facts: str | None, markup: str = "") -> str:
    """A line of the facts that are not empty. They are escaped, and `markup`, which ends it, is not."""
    line = " · ".join(filter(None, [*(escape(fact or "") for fact in facts), markup]))
    return line and f'<p class="facts">{line}</p>'


def _unless_zero(say: ReportWords, key: str, n: int | None) -> str:
    return say(key, n=n) if n else ""


def _sparkline(activity: list[int], label: str) -> str:
    if not any(activity):
        return ""
    peak = max(activity)
    bars = "".join(f"M{x} 20h.8v-{0.5 + 19.5 * n / peak:.1f}h-.8z" for x, n in enumerate(activity))
    return (
        f'<svg viewBox="0 0 {len(activity)} 20" preserveAspectRatio="none" role="img" '
        f'aria-label="{label}"><path d="{bars}"/></svg>'
    )
