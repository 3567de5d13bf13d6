"""RSS, Atom and JSON Feed."""

import calendar
import codecs
import io
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.formats.encodings import JUDGED, guess_encoding
from streamclust.formats.json_values import Envelope, word
from streamclust.formats.messages import FieldValues, outcome, shortened, stamp_if_readable
from streamclust.formats.platforms import json_feed
from streamclust.formats.records import parse
from streamclust.formats.rejected import Rejected
from streamclust.formats.times import read_time
from streamclust.system.time_limit import call_within
from streamclust.text.cleaning import html_text

MAX_FEED = 32 << 20  # bytes; a feed is parsed whole
# Of processor time. An ordinary feed takes under a second for each MB.
_LEAST_SECONDS, _SECONDS_PER_MB = 2, 10

_ROOT = re.compile(rb"<(?:[\w-]{1,20}:)?(rss|feed|RDF|(?i:html))[\s>]")
_ROOT_END = re.compile(rb"</(?:[\w-]{1,20}:)?(?:rss|feed|RDF)\s*>")
_REDDIT_FOOTER = re.compile(r"submitted by /u/\S+(?: to /?r/\S+)?\s\[link\] \[[^\]]{1,30}\]$")


class NotAFeed(UserError):
    """Such as a web page."""

    def __init__(self, text: str) -> None:
        super().__init__(text, code="source_no_feed")


class ParsedFeed(NamedTuple):
    """`outcomes` has one item for each entry, in the feed's order. `is_whole` is false if it was cut off."""

    title: str
    outcomes: list[Message | Rejected]
    is_whole: bool = True


def read_feed(data: bytes, url: str = "", content_type: str = "") -> ParsedFeed:
    """Read a feed's bytes. Nothing is fetched or opened, whatever they say.

    Args:
        url: Where it came from. It completes relative links, and names a feed that has no title.
        content_type: The HTTP header, which may name the encoding.

    Raises:
        UserError: It is too large or too slow to read, or `NotAFeed`.
    """
    title, entries, is_whole = read_entries(data, url, content_type)
    return ParsedFeed(title, [outcome(values, stamp_if_readable) for values in entries], is_whole)


def read_entries(data: bytes, url: str = "", content_type: str = "") -> tuple[str, list[FieldValues], bool]:
    """As `read_feed`, with each entry's values as they were found."""
    if len(data) > MAX_FEED:
        raise UserError(f"the feed is over {MAX_FEED >> 20} MB")
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    title, entries, is_whole = _json_feed(data) if is_json else _xml_feed(_decoded(data, content_type))
    for values in entries:
        if link := values["url"]:
            with suppress(ValueError):
                values["url"] = urljoin(url, link)
        values["source"] = values["source"] or title or urlsplit(url).hostname
    return title, entries, is_whole


def declared_encoding(head: bytes) -> str | None:
    found = re.match(rb"\s*<\?xml[^>]{0,99}encoding=.([\w-]+)", head)
    return _legacy_encoding(found[1].decode()) if found else None


def _legacy_encoding(name: str) -> str | None:
    """The codec for this name.

    None if it is unknown, or is UTF or ASCII, which are often declared wrongly.
    """
    with suppress(LookupError, ValueError):
        "".encode(name)
        if not (name := codecs.lookup(name).name).startswith(("utf", "ascii")):
            return "cp1252" if name == "iso8859-1" else name  # as browsers take it
    return None


def is_xml_feed(head: bytes | bytearray) -> bool:
    return _root(head) is not None


def _root(data: bytes | bytearray) -> int | None:
    found = _ROOT.search(data)
    return found.start() if found and found[1].lower() != b"html" else None


def _json_feed(data: bytes) -> tuple[str, list[FieldValues], bool]:
    try:
        feed = parse(data, MAX_FEED)
    except Rejected:
        raise NotAFeed("not a feed: the JSON is broken") from None
    if (items := json_feed.read(feed, Envelope())) is None:
        raise NotAFeed("not a feed: it is JSON, but not JSON Feed")
    return word(feed, "title"), items, True


def _decoded(data: bytes, content_type: str) -> str:
    """Decode as UTF-8 if that works. Otherwise trust the feed's declared encoding before its server's."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    with suppress(UnicodeDecodeError):
        return codecs.getincrementaldecoder("utf-8")().decode(data)
    # A summary that was cut in the middle of a letter leaves the rest good UTF-8.
    text = data.decode(errors="replace")
    if len(text.encode()) - len(text) > 10 * text.count("\ufffd"):
        return text
    served = re.search(r"charset=\W?([\w-]+)", content_type, re.IGNORECASE)
    encoding = declared_encoding(data) or (served and _legacy_encoding(served[1]))
    try:
        return data.decode(encoding or guess_encoding(data[:JUDGED]), "replace")
    except ValueError:
        raise NotAFeed("not a feed: its encoding cannot be read") from None


def _xml_feed(text: str) -> tuple[str, list[FieldValues], bool]:
    """feedparser's time grows with the square of an author's length or an entry's tags, so it is limited."""
    data = text.encode(errors="replace")
    if (start := _root(data)) is None:
        raise NotAFeed("not a feed: it is neither RSS, Atom nor JSON Feed")
    seconds = _LEAST_SECONDS + _SECONDS_PER_MB * len(data) / 2**20
    try:
        return call_within(seconds, _parsed_xml, data, start)
    except TimeoutError:
        cause = "an entry may have a huge author's name, or thousands of tags"
        raise UserError(f"the feed takes over {seconds:.0f} s to read; {cause}") from None
    except ChildProcessError:
        raise UserError("the process that read the feed was ended, perhaps for lack of memory") from None


def _parsed_xml(data: bytes, start: int) -> tuple[str, list[FieldValues], bool]:
    import feedparser

    # feedparser would open bytes that spell a file's name, so it gets a stream. All before the root element
    # is left out, and with it any declared entity, which could name a file or expand without limit.
    stream = io.BytesIO(data[start:])
    try:
        parsed = feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:  # its lenient parser fails in many ways on broken markup
        raise NotAFeed(f"not a feed that can be read: {error}") from None
    is_whole = bool(_ROOT_END.search(data, start))
    entries = parsed.entries
    if not is_whole and len(entries) > len(re.findall(rb"</(?:[\w-]{1,20}:)?(?:item|entry)>", data)):
        entries = entries[:-1]  # the one in which it was cut
    return _text(parsed.feed.get("title_detail")), list(map(_entry, entries)), is_whole


def _entry(entry: Any) -> FieldValues:
    title = _text(entry.get("title_detail"))
    bodies = map(_text, [entry.get("summary_detail"), *(entry.get("content") or ())])
    link = _string(entry, "link")
    return {
        "id": _string(entry, "id") or link,
        "title": title,
        "text": shortened(_REDDIT_FOOTER.sub("", max(bodies, key=len)), title),
        "ts": _time(entry),
        "author": _string(entry.get("author_detail"), "name") or _string(entry, "author") or None,
        "source": _string(entry.get("source"), "title"),  # an aggregator names each entry's publisher
        "url": None if link == entry.get("id") and "://" not in link and not entry.get("links") else link,
    }


def _string(holder: Any, key: str) -> str:
    """On broken markup, or for a tag named like one of its own fields, feedparser gives any type anywhere."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def _text(detail: Any) -> str:
    value = _string(detail, "value")
    return html_text(value) if "html" in _string(detail, "type") else value.strip()


def _time(entry: Any) -> Any:
    """The entry's time. feedparser's is the fallback, as it takes an unknown zone such as MSK for UTC."""
    keys = entry.keys()  # feedparser answers a missing key with a related one
    key = next(
        (key for key in ("published", "created", "updated") if key in keys and _string(entry, key)), None
    )
    if key is None:
        return None
    try:
        read_time(entry[key])
    except ValueError:
        if isinstance(parsed := entry.get(f"{key}_parsed"), tuple):
            return calendar.timegm(parsed)
    return entry[key]
