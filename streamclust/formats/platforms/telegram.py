"""Telegram: the desktop client's exports, the Bot API, and what Telethon and Pyrogram print."""

from typing import Any

from streamclust.formats.json_values import Envelope, JsonObject, dig, first_count, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.formats.spellings import read_flag

_UPDATES = ("message", "edited_message", "channel_post", "edited_channel_post")
_NO_POSTS = ("MessageService", "MessageEmpty", "Channel", "ChannelForbidden", "Chat", "ChatForbidden")


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if "text" not in record:
        if "update_id" in record:
            return [_bot(record[key]) for key in _UPDATES if isinstance(record.get(key), dict)]
        if record.get("_") in _NO_POSTS:
            return []
    if "date" not in record:
        return None
    if record.get("type") in ("message", "service") and "id" in record:
        return [_desktop(record, page)] if record["type"] == "message" else []
    if "message" in record and isinstance(record.get("peer_id") or record.get("to_id"), dict):
        return [_telethon(record, page)]
    if ("message_id" in record or record.get("_") == "Message") and word(record, "chat", "id"):
        return [_bot(record)]
    return None


def _desktop(post: JsonObject, page: Envelope) -> FieldValues:
    text = post.get("text")
    if isinstance(text, list):
        text = "".join(part if isinstance(part, str) else prose(part, "text") for part in text)
    # A message's number is unique only within its chat.
    chat = word(page.envelope, "id") or word(post, "from_id")
    return {
        "id": f"{chat}:{word(post, 'id')}",
        "text": text,
        "ts": post.get("date_unixtime") or post["date"],
        "author": word(post, "from") or word(post, "from_id"),
        "source": word(page.envelope, "name") or "Telegram",
        "reach": first_count(post.get("views")),
        "edited": read_flag(post.get("edited_unixtime") or post.get("edited")),
    }


def _telethon(post: JsonObject, page: Envelope) -> FieldValues:
    def peer(value: Any) -> str:
        return word(value, "channel_id") or word(value, "chat_id") or word(value, "user_id") or word(value)

    chat_id, sender_id = peer(post.get("peer_id") or post.get("to_id")), peer(post.get("from_id"))
    chat = page.find(chat_id, "chats")
    sender = _name(page.find(sender_id, "users") or page.find(sender_id, "chats")) or sender_id
    return _in_chat(post, chat or {"id": chat_id}, word(post, "id"), word(post, "post_author") or sender) | {
        "text": post["message"],
        "quoted": prose(post, "reply_to", "quote_text"),
    }


def _bot(post: JsonObject) -> FieldValues:
    sender = post.get("sender_chat") or post.get("from") or post.get("from_user")
    number, author = word(post, "message_id") or word(post, "id"), word(post, "author_signature")
    return _in_chat(post, post.get("chat"), number, author or _name(sender)) | {
        "text": prose(post, "text") or prose(post, "caption"),
        "quoted": prose(post, "quote", "text"),
        "quoted_author": _name(dig(post, "reply_to_message", "from") or dig(post, "external_reply", "chat")),
    }


def _in_chat(post: JsonObject, chat: Any, number: str, author: str) -> FieldValues:
    """The Bot API puts -100 before a channel's number. Without it, a post has one id in all three forms."""
    chat_id, address = word(chat, "id").removeprefix("-100").removeprefix("-"), word(chat, "username")
    return {
        "id": f"{chat_id}:{number}",
        "ts": post.get("date"),
        "author": author or _name(chat) or chat_id,
        "source": word(chat, "title") or "Telegram",
        "url": address and f"https://t.me/{address}/{number}",
        "reach": first_count(post.get("views")),
        "edited": read_flag(post.get("edit_date")),
    }


def _name(who: Any) -> str:
    person = f"{word(who, 'first_name')} {word(who, 'last_name')}".strip()
    return word(who, "title") or word(who, "username") or person
