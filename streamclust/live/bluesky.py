"""Bluesky's posts, reposts, updates and deletes, from Jetstream v2 or v1."""

import time
from contextlib import aclosing
from typing import Any
from urllib.parse import SplitResult

import httpx

from streamclust.config import HOUR
from streamclust.errors import UserError
from streamclust.formats.json_values import dig
from streamclust.formats.platforms.bluesky import POST, REPOST
from streamclust.formats.records import Decoder, parse
from streamclust.formats.rejected import Rejected
from streamclust.live.network import Refused
from streamclust.live.source import Batch, Batches, Source

V1, V2 = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
REPLAYED = 36 * HOUR  # how far back Bluesky's own servers replay

# The lowest cursor that the server reads as a time. Given this, it replays from its oldest event.
_OLDEST = 10**15
_GAP = "the break was longer than the server replays, so some posts are missing"


class Bluesky(Source):
    kind = "bluesky"
    retries = (1, 300)

    @staticmethod
    def claims(url: SplitResult) -> bool:
        return url.scheme in ("ws", "wss")

    async def read(self) -> Batches:
        """Follow the stream. It returns only to connect again with another cursor or another version."""
        self.pause, url = 0, self._url()
        try:
            async with aclosing(self._follow(url)) as batches:
                async for batch in batches:
                    yield batch
        except Refused as refusal:
            if b"CursorTooOld" in refusal.body and self.place.get("cursor") != _OLDEST:
                self.place["cursor"] = _OLDEST
                yield Batch(warning=_GAP)
            elif refusal.status == 404 and httpx.URL(self.address).path == "/" and not self.place:
                self.place["path"] = V1
            else:
                raise

    def _url(self) -> httpx.URL:
        url = httpx.URL(self.address)
        if url.path == "/":
            url = url.copy_with(path=self.place.get("path", V2))
        wanted = [POST, REPOST]
        is_v2 = url.path.endswith(V2)
        filters = {"kinds": ["commit"], "collections": wanted} if is_v2 else {"wantedCollections": wanted}
        params = httpx.QueryParams(filters).merge(url.params)
        for name in ("compress", "zstdDictionary"):
            params = params.remove(name)
        return url.copy_with(
            params=params.set("cursor", self.place["cursor"]) if "cursor" in self.place else params
        )

    async def _follow(self, url: httpx.URL) -> Batches:
        decoder, taken, began = Decoder(), self.place.get("cursor"), time.time()
        async with self.network.stream(url) as stream:
            # Jetstream v1 does not report that a cursor is too old, so the gap is worked out from the time.
            has_gap = not url.path.endswith(V2) and began - self.place.get("heard", began) > REPLAYED
            if "cursor" not in url.params:  # in case it breaks before the first event
                self.place["cursor"] = int(began * 1e6)
            self.place["heard"] = began
            yield Batch(warning=_GAP if has_gap else None)
            async for frames in stream:
                batch, error = Batch(), None
                for frame in frames:
                    try:
                        event = parse(frame)
                    except Rejected as rejected:
                        batch.add([rejected])
                        continue
                    if (cursor := _cursor(event)) is not None:
                        if cursor != taken:  # a replay starts with the last event taken
                            batch.add(decoder.read(event))
                        self.place["cursor"], taken = cursor, None
                    elif dig(event, "$type") == "error":
                        error = dig(event, "error")
                    elif dig(event, "payload", "$type") is None:
                        batch.skipped += 1
                    elif dig(event, "payload", "name") == "OutdatedCursor" and taken != _OLDEST:
                        batch.warning = _GAP
                self.place["heard"] = time.time()
                yield batch
                if error:
                    raise UserError(f"{url.host} ended the stream with {error}")


def _cursor(event: Any) -> int | None:
    if not isinstance(event, dict):
        return None
    cursor = dig(event, "payload", "seq") or event.get("cursor") or event.get("time_us")
    return cursor if type(cursor) is int and 0 <= cursor < 2**63 else None
