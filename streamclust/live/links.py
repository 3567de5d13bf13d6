"""The feeds that a web page or an OPML list names."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

from streamclust.formats.encodings import guess_encoding

MAX_OPML = 4 << 20  # bytes

_PAGE_START = 2 << 20  # bytes of a page that are searched
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
_FEED_PATH = re.compile(r"(^|[/.])(rss|atom|feed)(\.xml|\.json)?/?$", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,8};)")


def page_links(data: bytes, url: str) -> list[str]:
    """The feeds that a page declares, or else its links that look like feeds."""
    tags = _Tags(data[:_PAGE_START]).found
    base = next((tag["href"] for name, tag in tags if name == "base" and "href" in tag), "")
    hrefs = [tag["href"] for name, tag in tags if name == "link" and "href" in tag and _declares_feed(tag)]
    hrefs = hrefs or [
        tag["href"] for name, tag in tags if name == "a" and _FEED_PATH.search(tag.get("href", ""))
    ]
    links = []
    for href in dict.fromkeys(hrefs):
        with suppress(ValueError):
            links.append(urljoin(urljoin(url, base), href))
    return [link for link in links if link.startswith(("http://", "https://"))]


def is_opml(data: bytes) -> bool:
    return any(name == "opml" for name, _ in _Tags(data[:4096]).found)


def opml_links(data: bytes) -> list[str]:
    return [tag["xmlurl"] for name, tag in _Tags(data).found if name == "outline" and "xmlurl" in tag]


def _declares_feed(link: dict[str, str]) -> bool:
    media_type = link.get("type", "").partition(";")[0].lower()
    # WordPress declares its API as application/json, which early JSON Feeds used too.
    is_feed = media_type in _FEED_TYPES or (
        media_type == "application/json" and _FEED_PATH.search(link["href"])
    )
    return bool(is_feed) and "alternate" in link.get("rel", "").lower().split()


class _Tags(HTMLParser):
    """It reads OPML too, since much of that is not well-formed XML."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.found: list[tuple[str, dict[str, str]]] = []
        text = data.decode(guess_encoding(data[:_PAGE_START]), errors="replace")
        with suppress(AssertionError):  # how it refuses an unknown declaration
            self.feed(_BARE_AMPERSAND.sub("&amp;", text))  # or `&region=` would be read as `®ion=`

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, {name: value.strip() for name, value in attrs if value and value.strip()}))
