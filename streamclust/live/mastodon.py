"""A hashtag's or a public timeline on a Mastodon server: polled, or with a token also streamed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

import httpx

from streamclust.config import Settings
from streamclust.domain.message import Message, text_sums
from streamclust.errors import UserError
from streamclust.formats.json_values import dig
from streamclust.formats.records import Decoder, parse
from streamclust.formats.rejected import Rejected
from streamclust.live.addresses import MASTODON_PATH
from streamclust.live.memory import Memory
from streamclust.live.network import Network, Refused
from streamclust.live.source import Batch, Batches, OtherKind, Source

LONGEST_PAUSE = 60  # seconds
RECHECKED = 80  # the latest statuses, which each poll reads again to find edits and deletes
REMEMBERED = 20_000  # statuses, since a delete names only a number

_PAGE = 40  # statuses, which is the most that Mastodon gives


class Mastodon(Source):
    """`seen` has each status by its number on this server: its id, its source and its text's checksum."""

    kind = "mastodon"
    retries = (5, 300)

    def __init__(self, address: str, network: Network, memory: Memory, settings: Settings) -> None:
        super().__init__(address, network, memory, settings)
        self._url, self._decoder = httpx.URL(address), Decoder()
        token = self._url.params.get("access_token")
        self._login = {"Authorization": f"Bearer {token}"} if token else {}
        self.pause = 0 if token else min(self.pause, LONGEST_PAUSE)
        path = MASTODON_PATH.fullmatch(urlsplit(address).path)
        assert path
        self._tag, self._reach = path["tag"] and unquote(path["tag"]), path["reach"]
        self._unlisted: set[str] = set()  # statuses that have left the timeline, but still exist

    @staticmethod
    def claims(url: SplitResult) -> bool:
        return url.scheme in ("http", "https") and bool(MASTODON_PATH.fullmatch(url.path))

    async def read(self) -> Batches:
        async for batch in self._poll():
            yield batch
        if not self._login:  # Mastodon streams only to its users
            return
        async with self.network.stream(await self._stream_url(), self._login) as stream:
            async for batch in self._poll():  # for what came before the stream opened
                yield batch
            async for frames in stream:
                yield self._events(frames)

    async def _poll(self) -> Batches:
        """Page forwards, from a little before the last status seen."""
        if "first" not in self.place:
            statuses = await self._first_page()
            self.place["first"] = _number(statuses[0]) if statuses else "0"
            yield self._take(statuses)
            return
        first = _order(self.place["first"])
        latest = sorted((number for number in self.seen if _order(number) >= first), key=_order)[-RECHECKED:]
        start = latest[0] if latest else self.place["first"]
        after, missing = str(max(int(start) - 1, 0)) if start.isdecimal() else start, set(latest)
        while (statuses := await self._timeline({"min_id": after})) and _order(
            _number(statuses[-1])
        ) > _order(after):
            missing -= set(map(_number, statuses))
            after = _number(statuses[-1])
            yield self._take(statuses)
        batch = Batch()
        self._unlisted &= missing
        for number in sorted(missing - self._unlisted, key=_order):
            if self.seen.get(number):
                await self._look_up(number, batch)
        yield batch

    async def _first_page(self) -> list[Any]:
        """The newest statuses.

        Raises `OtherKind` if this is no Mastodon server, as a blog's /tags/NAME is not.
        """
        try:
            return await self._timeline({})
        except Refused as refusal:
            is_other = refusal.status in (400, 403, 404, 405, 410) and b'"error"' not in refusal.body
            raise OtherKind if is_other and not self._login else refusal from None
        except _NoTimeline as error:
            raise error if self._login else OtherKind from None

    async def _timeline(self, params: Mapping[str, str]) -> list[Any]:
        path = f"timelines/tag/{quote(self._tag, safe='')}" if self._tag else "timelines/public"
        reach = {self._reach: "true"} if self._reach else {}
        statuses = await self._get(f"v1/{path}", {"limit": str(_PAGE), **reach, **params})
        if not isinstance(statuses, list) or not all(map(_number, statuses)):
            raise _NoTimeline(f"{self._url.host} did not answer with a Mastodon timeline")
        return sorted(statuses, key=lambda status: _order(_number(status)))

    async def _look_up(self, number: str, batch: Batch) -> None:
        """Ask for a status that has left the timeline, since that alone does not mean that it was deleted."""
        try:
            self._add(await self._get(f"v1/statuses/{quote(number, safe='')}", {}), batch)
        except Refused as refusal:
            if refusal.status in (404, 410):
                self._delete(number, batch)
            elif refusal.status not in (401, 403):
                raise
        self._unlisted.add(number)

    async def _stream_url(self) -> httpx.URL:
        """Large servers stream from another host."""
        named = None
        with suppress(Refused):
            named = dig(await self._get("v2/instance", {}), "configuration", "urls", "streaming")
        url = self._url
        with suppress(httpx.InvalidURL):
            url = httpx.URL(named) if isinstance(named, str) and named else url
        is_secure = self._url.scheme == "https" or url.scheme in ("wss", "https")
        stream = {"stream": "hashtag", "tag": self._tag} if self._tag else {"stream": "public"}
        if self._reach:
            stream["stream"] += f":{self._reach}"
        return url.copy_with(scheme="wss" if is_secure else "ws", path="/api/v1/streaming", params=stream)

    async def _get(self, path: str, params: Mapping[str, str]) -> Any:
        try:
            reply = await self.network.get(
                self._url.copy_with(path=f"/api/{path}", params=params), self._login
            )
        except Refused as refusal:
            if refusal.status in (401, 422):
                refusal.args = (f"{refusal}; it needs a valid token, as ?access_token=TOKEN",)
            raise
        return _json(reply.body)

    def _events(self, frames: list[bytes]) -> Batch:
        batch = Batch()
        for event in map(_json, frames):
            name, payload = dig(event, "event"), dig(event, "payload")
            if name == "delete":
                self._delete(str(payload), batch)
            elif name in ("update", "status.update"):
                self._add(
                    _json(payload.encode(errors="replace")) if isinstance(payload, str) else payload, batch
                )
            elif error := dig(event, "error"):
                raise UserError(f"{self._url.host} refused the stream: {error}")
            elif name is None:
                batch.skipped += 1
        self.seen.keep_latest(REMEMBERED)
        return batch

    def _take(self, statuses: list[Any]) -> Batch:
        batch = Batch()
        for status in statuses:
            self._add(status, batch)
        self.seen.keep_latest(REMEMBERED)
        return batch

    def _add(self, status: Any, batch: Batch) -> None:
        number = _number(status)
        message = next(iter(self._decoder.read(status)), None) if number else None
        old = self.seen.get(number, ...)
        if isinstance(message, Message):
            new = [message.id, message.source, *text_sums([message.text])]
            # The stream may bring a first version after the timeline has given its edit.
            if old in (..., None) or (old and old != new and message.edited):
                batch.messages.append(message)
                self.seen[number] = new
        elif old is ...:
            batch.skipped += 1
            if number:
                self.seen[number] = None

    def _delete(self, number: str, batch: Batch) -> None:
        """Add a deletion. The status stays in `seen` as False, so that a late copy of it is not taken."""
        if known := self.seen.get(number):
            batch.messages.append(Message("", known[0], source=known[1], deleted=True))
            self.seen[number] = False


class _NoTimeline(UserError):
    pass


def _json(data: bytes) -> Any:
    try:
        return parse(data)
    except Rejected:
        return None


def _number(status: Any) -> str:
    number = dig(status, "id")
    return str(number) if type(number) in (str, int) and len(str(number)) <= 64 else ""


def _order(number: str) -> tuple[int, str]:
    """The sort key of an id. Mastodon's manual prescribes it, since other servers' ids are not numbers."""
    return len(number), number
