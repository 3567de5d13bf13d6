"""RSS, Atom and JSON Feed, a page that names its feed, and an OPML list on the web."""

import re
from collections.abc import Container, Iterator
from hashlib import blake2b
from urllib.parse import SplitResult

from streamclust.config import seconds
from streamclust.errors import UserError
from streamclust.formats.feeds import NotAFeed, is_xml_feed, read_feed
from streamclust.live.addresses import opml_addresses, without_secrets
from streamclust.live.links import is_opml, page_links
from streamclust.live.network import Refused, Reply
from streamclust.live.source import Batch, Batches, Source, parsed

LINKS_TRIED = 3
# A feed that may overflow between two polls is asked this many times as often.
HURRY = 5
LONGEST_CACHED = 1800  # seconds for which a server's max-age is honoured

_REMEMBERED = 300  # entries, or twice as many as the feed shows
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_ACCEPT = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
_MARK = re.compile(rb"<(?:(/?)(?:item|entry)(?:\s[^<>]*)?(?<!/)>|!\[CDATA\[|!--)")


class Feed(Source):
    kind = "feed"

    @staticmethod
    def claims(url: SplitResult) -> bool:
        return url.scheme in ("http", "https")

    async def read(self) -> Batches:
        url = self.place.get("url")
        try:
            batch = await (self._poll(url) if url else self._find())
        except Refused as refusal:
            if url in (None, self.address) or refusal.status not in (404, 410):
                raise
            self.place.pop("conditions")  # the site has moved its feed
            batch = await self._find()
        yield batch

    async def _find(self) -> Batch:
        """Read the address as a feed, or else try the feeds that its page links to."""
        page = await self._get(self.address)
        try:
            return await self._take(self.address, page)
        except NotAFeed as error:
            failure: UserError = NotAFeed(f"{error}, and it names none")
        for link in (await parsed(page_links, page.body, str(page.url)))[:LINKS_TRIED]:
            try:
                return await self._poll(link)
            except UserError as error:
                if isinstance(error, Refused) and error.wait > 0:
                    raise
                failure = error.reworded(f"the feed that the page names: {error}")
        raise failure

    async def _poll(self, url: str) -> Batch:
        return await self._take(url, await self._get(url))

    async def _get(self, url: str) -> Reply:
        return await self.network.get(url, {"Accept": _ACCEPT, **self.place.get("conditions", {})})

    async def _take(self, url: str, reply: Reply) -> Batch:
        cached = re.search(r"\bmax-age=(\d{1,9})", reply.headers.get("cache-control", ""))
        self.pause = max(
            seconds(self.settings.poll_every), min(int(cached[1]), LONGEST_CACHED) if cached else 0
        )
        if reply.status == 304:
            return Batch()
        is_same = (digest := _digest(reply.body)) == self.place.get("body")
        batch = Batch() if is_same else await parsed(self._read, reply)
        conditions = {
            asked: reply.headers[name] for name, asked in _VALIDATORS.items() if name in reply.headers
        }
        self.place.update(url=url, body=digest, conditions=conditions)
        return batch

    def _read(self, reply: Reply) -> Batch:
        if not is_xml_feed(reply.body) and is_opml(reply.body):
            return self._read_list(reply.body)
        rest, entries = without_entries(reply.body, set(self.place.get("entries", ())))
        base = reply.url.copy_with(userinfo=b"", query=None)
        feed = read_feed(rest, str(base), reply.headers.get("content-type", ""))
        shown = max(len(entries), len(feed.outcomes))
        batch = Batch(
            warning=None if feed.is_whole else "the feed is cut off, so its last entries are missing"
        )
        batch.add(reversed(feed.outcomes))
        for message in batch.messages:  # a private feed may put its key in each link
            message.url = message.url and without_secrets(message.url, self.address)
            if isinstance(message.id, str):
                message.id = without_secrets(message.id, self.address)
        was_read = bool(self.seen)
        batch.messages = self.unseen(batch.messages, max(_REMEMBERED, 2 * shown))
        batch.messages.sort(key=lambda message: message.ts or 0)
        new = sum(not message.edited for message in batch.messages)
        if was_read and new > max(shown / 2, 1):
            self.pause /= HURRY
            if new == shown:
                batch.warning = f"all {shown:,} entries were new, so others may have come and gone unseen"
        self.place["entries"] = entries
        return batch

    def _read_list(self, data: bytes) -> Batch:
        """Each feed is added once, so one that the user removes stays away."""
        odd: list[str] = []
        names = {_digest(one.name.encode()).hex(): one for one in opml_addresses(data, odd.append)}
        new = [address for name, address in names.items() if name not in self.seen]
        self.seen.update(dict.fromkeys(names, True))
        self.seen.keep_latest(len(names))
        return Batch(sources=new, warning="".join(odd) or None)


def without_entries(data: bytes, known: Container[bytes]) -> tuple[bytes, list[bytes]]:
    """A feed without the entries whose digests are known, and the digests of all.

    Parsing is nearly all that a poll costs, and most entries are byte for byte those of the last one.
    """
    kept, digests, done = [], [], 0
    for start, end in _entries(data) if is_xml_feed(data) else ():
        digests.append(_digest(data[start:end]))
        if digests[-1] in known:
            kept.append(data[done:start])
            done = end
    return b"".join([*kept, data[done:]]), digests


def _entries(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each entry starts and ends."""
    at = start = depth = 0
    while mark := _MARK.search(data, at):
        at = mark.end()
        if mark[1] is None:  # tags in CDATA or in a comment are only text
            if (at := data.find(b"-->" if mark[0] == b"<!--" else b"]]>", at)) < 0:
                return
        elif not mark[1]:
            start, depth = start if depth else mark.start(), depth + 1
        elif depth and not (depth := depth - 1):
            yield start, at


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=8).digest()
