"""Mastodon: the statuses of its API, and the ActivityPub activities of an account's archive."""

import re
from typing import Any

from streamclust.formats.json_values import Envelope, JsonObject, dig, first_count, handle, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.text.cleaning import html_text

# A link to the quoted post, for clients that cannot show the post itself.
_QUOTE_LINK = re.compile(r'<(p|span) class="quote-inline">.{0,2000}?</\1>(?:[^<>]*</\w+>)*')
_ACTOR = re.compile(r"https?://([^/]+)/(?:.*/)?@?([^/]+)/?")
_POSTS = ("Note", "Article", "Question", "Page")


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if "content" in record and dig(record, "account", "acct"):
        return [{"rejected": "private"} if record.get("visibility") == "direct" else _status(record)]
    kind = record.get("type")
    if kind in _POSTS and "attributedTo" in record:
        return [_note(record)]
    if "actor" not in record or "object" not in record:
        return None
    post = record["object"]
    if kind == "Delete":
        return [{"id": word(post, "id") or word(post), "ts": record.get("published"), "deleted": True}]
    if kind == "Announce" and not isinstance(post, dict):
        return [{"rejected": "bare_repost"}]
    if kind == "Announce":
        return [_note(post) | _origin(record, record["actor"])]
    if kind in ("Create", "Update") and isinstance(post, dict):
        return [_note({"attributedTo": record["actor"], "published": record.get("published")} | post)]
    return [] if kind in ("Like", "Follow", "Undo") else None


def _status(status: JsonObject) -> FieldValues:
    original = status.get("reblog") or status
    quoted = dig(original, "quote", "quoted_status") or dig(original, "quote")
    content, quoted_text = prose(original, "content"), _text(prose(quoted, "content"))
    return {
        "id": status.get("uri") or status.get("id"),  # `id` is unique only on one server
        "title": prose(original, "spoiler_text"),
        "text": _text(content) if quoted_text else html_text(content),
        "quoted": quoted_text,
        "quoted_author": handle(word(quoted, "account", "acct")),
        "ts": status.get("created_at"),
        "author": word(status, "account", "acct"),
        "source": word(status, "account", "url").partition("://")[2].partition("/")[0] or "Mastodon",
        "url": dig(original, "url"),
        "reach": first_count(dig(status, "account", "followers_count")),
        "edited": bool(status.get("edited_at")),
        "local_id": word(status, "id"),
    }


def _text(content: str) -> str:
    return html_text(_QUOTE_LINK.sub("", content, count=1))


def _note(note: JsonObject) -> FieldValues:
    readers = f"{note.get('to')} {note.get('cc')}"
    if "to" in note and "Public" not in readers and "/followers" not in readers:
        return {"rejected": "private"}
    return _origin(note, note.get("attributedTo")) | {
        "title": prose(note, "name") or html_text(prose(note, "summary")),
        "text": html_text(prose(note, "content")),
        "url": note.get("url"),
        "edited": bool(note.get("updated")),
        "quoted_id": word(note, "quote") or word(note, "quoteUrl") or word(note, "quoteUri"),
        "quotable_as": "",
    }


def _origin(activity: JsonObject, actor: Any) -> FieldValues:
    found = _ACTOR.fullmatch(word(actor, "id") or word(actor))
    return {
        "id": activity.get("id"),
        "ts": activity.get("published"),
        "author": found and f"{found[2]}@{found[1]}",
        "source": found[1] if found else "Mastodon",
    }
