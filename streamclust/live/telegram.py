"""A public Telegram channel, from its web preview."""

import re
from typing import NamedTuple
from urllib.parse import SplitResult

import httpx

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.formats.messages import outcome, stamp_if_readable
from streamclust.formats.rejected import Rejected
from streamclust.formats.spellings import read_count
from streamclust.live.source import Batch, Batches, OtherKind, Source, parsed
from streamclust.text.cleaning import html_text

LONGEST_PAUSE = 60  # seconds
LONGEST_GAP = 10_000  # post numbers that are fetched after a break

# A long gap is filled this many post numbers at a time, oldest first, so a restart repeats little.
_STRIDE = 100
_REMEMBERED = 200
_POST = re.compile(r'<div\s+class="([^"<>]*)"\s+data-post="(\w+)/(\d{1,15})"')
_TIME = re.compile(r'<time\s+datetime="([^"<>]*)"')


class Preview(NamedTuple):
    """`posts` are by number, and None stands for a notice such as "Channel created"."""

    posts: dict[int, Message | Rejected | None]
    has_older: bool


class Telegram(Source):
    kind = "telegram"

    @staticmethod
    def claims(url: SplitResult) -> bool:
        return url.scheme in ("http", "https") and bool(re.fullmatch(r"/s/\w+/?", url.path))

    async def read(self) -> Batches:
        self.pause = min(self.pause, LONGEST_PAUSE)
        newest = await self._page()
        oldest = min(newest.posts, default=1)
        self.place.setdefault("first", oldest)
        last = self.place.setdefault("last", oldest - 1)
        if newest.has_older and oldest - last > LONGEST_GAP:
            self.place["last"] = oldest - LONGEST_GAP
            yield Batch(warning=f"posts {last + 1} to {oldest - LONGEST_GAP} are too far back to be fetched")
        while newest.has_older and self.place["last"] + 1 < oldest:
            end = min(self.place["last"] + 1 + _STRIDE, oldest)
            batch = self._take(await self._back_to_last(end))
            self.place["last"] = end - 1
            yield batch
        yield self._take(newest.posts)

    async def _back_to_last(self, before: int) -> dict[int, Message | Rejected | None]:
        posts: dict[int, Message | Rejected | None] = {}
        while before > self.place["last"] + 1:
            page = await self._page(before)
            posts |= {
                number: post for number, post in page.posts.items() if self.place["last"] < number < before
            }
            if not page.has_older or min(page.posts, default=before) >= before:
                break
            before = min(page.posts)
        return posts

    def _take(self, posts: dict[int, Message | Rejected | None]) -> Batch:
        """The batch of these posts. One that was seen before is taken only if it has been edited."""
        batch, last = Batch(), self.place["last"]
        for number, post in sorted(posts.items()):
            if post and (number > last or (isinstance(post, Message) and number >= self.place["first"])):
                batch.add([post])
        batch.messages = self.unseen(batch.messages, _REMEMBERED)
        self.place["last"] = max([last, *posts])
        return batch

    async def _page(self, before: int | None = None) -> Preview:
        url = httpx.URL(self.address)
        reply = await self.network.get(url.copy_set_param("before", before) if before else url)
        if b"tgme_channel_history" not in reply.body:
            if not self.place and url.host != "t.me":
                raise OtherKind
            raise UserError("there is no such channel, or it has no public preview", code="source_channel")
        return await parsed(read_page, reply.body.decode(errors="replace"))


def read_page(html: str) -> Preview:
    _, *parts = _POST.split(html)
    posts = {
        int(number): None if "service_message" in classes else _post(channel.lower(), number, post)
        for classes, channel, number, post in zip(*[iter(parts)] * 4, strict=True)
    }
    return Preview(posts, "data-before=" in html)


def _post(channel: str, number: str, html: str) -> Message | Rejected:
    # The post that it replies to is in js-message_reply_text.
    text = _text_of(html, "js-message_text", "div") or _text_of(
        html, "tgme_widget_message_poll_question", "div"
    )
    values = {
        "id": f"{channel}/{number}",
        "text": text or _text_of(html, "link_preview_title", "div"),
        "ts": (_TIME.findall(html) or [None])[-1],
        "author": _text_of(html, "tgme_widget_message_owner_name", "a"),
        "source": f"t.me/{channel}",
        "url": f"https://t.me/{channel}/{number}",
        "reach": read_count(_text_of(html, "tgme_widget_message_views", "span")),
    }
    return outcome(values, stamp_if_readable)


def _text_of(html: str, css_class: str, tag: str) -> str:
    """The text of the first element with this CSS class, up to the next closing `tag`."""
    found = re.search(rf'class="(?:[^"<>]* )?{css_class}[ "][^<>]{{0,500}}>', html)
    inner = html[found.end() :].partition(f"</{tag}>")[0] if found else ""
    return html_text(" ".join(inner.split()))
