"""The events of Mastodon's streaming API, as its WebSocket sends them."""

import json
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from streamclust.formats.fields import MAX_NAME
from streamclust.formats.json_values import Envelope, JsonObject
from streamclust.formats.messages import FieldValues
from streamclust.formats.platforms import read_post
from streamclust.formats.rejected import Rejected

_REMEMBERED = 50_000  # statuses
_NOTICES = ("notification", "conversation", "filters_changed", "announcement", "notifications_merged")


class MastodonEvents:
    """A delete names a status only by its number on one server, so the latest numbers are remembered."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, tuple[Any, Any]] = OrderedDict()

    def read(self, record: JsonObject) -> list[FieldValues] | None:
        """As `read_post`."""
        if "payload" not in record or not record.keys() <= {"stream", "event", "payload"}:
            return None
        event, payload = record.get("event"), record["payload"]
        if event == "delete" and type(payload) in (str, int):
            return [{"local_id": str(payload), "deleted": True}]
        if event not in ("update", "status.update"):
            return [] if event in _NOTICES else None
        with suppress(TypeError, ValueError):
            payload = json.loads(payload)
        posts = read_post(payload, Envelope()) if isinstance(payload, dict) else None
        return [post | {"edited": True} for post in posts] if posts and event == "status.update" else posts

    def identified(self, values: FieldValues) -> FieldValues:
        """Remember a status's number, or give a deletion its status's id and source.

        Other posts are unchanged.
        """
        if not (number := values.get("local_id")):
            return values
        if "id" not in values:
            if number not in self._known:
                raise Rejected("unknown_post")
            id, source = self._known[number]
            return values | {"id": id, "source": source}
        if len(f"{values['id']}{values['source']}") <= 2 * MAX_NAME:
            self._known[number] = values["id"], values["source"]
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return values
