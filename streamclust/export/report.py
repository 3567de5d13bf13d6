"""A report in one HTML file, with no script and nothing to fetch."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import starmap

from streamclust.export.rows import MessageRow, moment
from streamclust.message import Message
from streamclust.story import Copies, FrontPage, Story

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


def of_stories(page: FrontPage, copies: Callable[[int], Sequence[Copies]] | None) -> Iterator[str]:
    yield _top(
        page, f"{_count(len(page.stories), 'story', 'stories')} from {_count(page.matched, 'message')}"
    )
    for story in page.stories:
        distinct = copies(story.id) if copies else [Copies(story.first_message, 1)]
        yield _story(story, heapq.nlargest(QUOTES, distinct, key=lambda quote: quote.count))


def of_messages(page: FrontPage, rows: Iterable[MessageRow]) -> Iterator[str]:
    yield _top(page, "Messages")
    for message, story, _, headline, _ in rows:
        place = "" if story is None else f"story {story}: {headline}" if headline else f"story {story}"
        yield f"<article>{_message(message, message.text, place)}</article>\n"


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


def _top(page: FrontPage, summary: str) -> str:
    title = escape(page.subscription)
    return f"""{head(page.subscription, _STYLE)}
<header><h1>{title}</h1>{_facts(summary, f"made {_time(page.updated)}", "all times are UTC")}
{_facts(str(page.incomplete or ""))}</header>
"""


def _story(story: Story, quotes: list[Copies]) -> str:
    seen = " to ".join(dict.fromkeys(filter(None, map(_time, (story.first_seen, story.last_seen)))))
    authors = _count(story.authors, "author") if story.authors else ""
    texts = _count(story.texts, "distinct text") if story.texts else ""
    expired = f"{story.expired:,} no longer kept" if story.expired else ""
    examples = (
        f"<details><summary>Examples</summary>{''.join(map(_quote, quotes))}</details>" if quotes else ""
    )
    languages = " + ".join(story.languages).upper()
    affair = f"Part of: {story.macro_headline}" if story.macro_headline not in ("", story.headline) else ""
    return (
        f"<article><aside>{_count(story.size, 'message')}{_sparkline(story.activity)}</aside>"
        f'<h2 dir="auto">{escape(story.headline)}</h2>'
        f"{''.join(starmap(_other_headline, story.other_headlines.items()))}"
        f"{_facts(seen, texts, authors, expired, languages, ', '.join(story.keywords))}"
        f"{_facts(affair)}"
        f"{examples}</article>\n"
    )


def _other_headline(code: str, headline: str) -> str:
    label = f'<span class="facts">{escape(code.upper())}</span>'
    return f'<p>{label} <bdi lang="{escape(code)}">{escape(headline)}</bdi></p>'


def _quote(quote: Copies) -> str:
    text = quote.message.text
    if len(text) > _QUOTE_LENGTH:
        text = text[:_QUOTE_LENGTH].rsplit(" ", 1)[0] + " …"
    times = f"{quote.count:,} times" if quote.count > 1 else ""
    return f"<blockquote>{_message(quote.message, text, times)}</blockquote>"


def _message(message: Message, text: str, remark: str) -> str:
    facts = _facts(_time(message.ts), message.author, message.source, remark, link=message.url)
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


def _time(ts: float | None) -> str:
    return str(moment(ts) or "")[:16]


def _count(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"
