"""Bluesky: both versions of Jetstream, and the posts, feeds and threads of its API."""

from typing import Any

from streamclust.formats.json_values import Envelope, JsonObject, dig, each, handle, prose, word
from streamclust.formats.messages import FieldValues

POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if "did" in record and "time_us" in record:
        return _commit(word(record, "did"), record.get("commit"), record["time_us"])
    if record.get("$type") == "message" and isinstance(event := record.get("payload"), dict):
        return _commit(word(event, "did"), event, event.get("time"))
    if _is_view(record):
        return [_view(record)]
    if _is_view(record.get("post")):
        return _thread(record)
    if f"/{REPOST}/" in word(record, "uri") and "value" in record:
        return [_bare_repost(word(record, "uri"), record["value"], None)]
    return None


def _commit(did: str, commit: Any, seen: Any) -> list[FieldValues]:
    operation, collection = dig(commit, "operation"), dig(commit, "collection")
    if collection not in (POST, REPOST) or operation not in ("create", "update", "delete"):
        return []
    uri, record = f"at://{did}/{collection}/{word(commit, 'rkey')}", commit.get("record")
    values = _post(uri, record, "", seen) if collection == POST else _bare_repost(uri, record, seen)
    return [values | {"edited": operation == "update", "deleted": operation == "delete"}]


def _bare_repost(uri: str, record: Any, seen: Any) -> FieldValues:
    """It has only the id of its original."""
    original = word(record, "subject", "uri")
    return {
        "id": uri,
        "ts": dig(record, "createdAt") or seen,
        "author": _did(uri),
        "source": "bsky.app",
        "url": _link(original),
        "reposted_id": original,
        "rejected": "bare_repost",
    }


def _did(uri: str) -> str:
    return uri.removeprefix("at://").partition("/")[0]


def _link(uri: str) -> str:
    return "https://bsky.app/profile/" + uri.removeprefix("at://").replace(f"/{POST}/", "/post/")


def _is_view(value: Any) -> bool:
    return f"/{POST}/" in word(value, "uri") and isinstance(value.get("record") or value.get("value"), dict)


def _view(view: JsonObject) -> FieldValues:
    record, author = view.get("record") or view["value"], word(view, "author", "handle")
    # With pictures of its own, a post has what it quotes one level further down.
    quoted = dig(view, "embed", "record", "record") or dig(view, "embed", "record")
    return _post(word(view, "uri"), record, author, view.get("indexedAt")) | {
        "quoted": _text(dig(quoted, "value")),
        "quoted_author": handle(word(quoted, "author", "handle")),
    }


def _thread(item: JsonObject) -> list[FieldValues]:
    """An item of a feed, or a post with its parents and replies."""
    posts, items = [], [item]
    for item in items:
        if _is_view(item.get("post")):
            posts.append(_view(item["post"]) | _repost(item["post"], item.get("reason")))
        items += each([item.get("parent")])
        items += each(item.get("replies"))
    return posts


def _repost(view: JsonObject, reason: Any) -> FieldValues:
    if not (by := dig(reason, "by")):
        return {}
    return {
        "id": word(reason, "uri") or f"{view['uri']}#repost-{word(by, 'did')}",
        "ts": reason.get("indexedAt") or reason.get("indexed_at"),
        "author": word(by, "handle") or word(by, "did"),
        "quotable_as": None,
    }


def _post(uri: str, record: Any, author: str, seen: Any) -> FieldValues:
    did, embedded = _did(uri), dig(record, "embed", "record")
    return {
        "id": uri,
        "text": _text(record),
        "ts": dig(record, "createdAt") or dig(record, "created_at") or seen,  # the Python client renames it
        "author": author or did,
        "source": "bsky.app",
        "url": _link(uri),
        "quoted_id": embedded and (word(embedded, "uri") or word(embedded, "record", "uri")),
        "quotable_as": handle(author) or did,
    }


def _text(record: Any) -> str:
    return prose(record, "text") or prose(record, "embed", "external", "title")
