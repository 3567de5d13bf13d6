"""VK: posts on a wall, and their comments."""

import re
from typing import Any

from streamclust.formats.json_values import Envelope, JsonObject, dig, each, first_count, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.formats.spellings import read_flag

_LINK = re.compile(r"\[(?:id|club|public)\d+(?::[\w-]+)?\|([^\[\]]*)\]")


def read(post: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if not ("owner_id" in post and "date" in post and "from_id" in post):
        return None
    replies = each(dig(post, "thread", "items"))  # to a comment
    return [_post(post, page), *(_post({"owner_id": post["owner_id"]} | reply, page) for reply in replies)]


def _post(post: JsonObject, page: Envelope) -> FieldValues:
    id = f"{word(post, 'owner_id')}_{word(post, 'id')}"
    author, followers = _sender(post, page)
    is_deleted = read_flag(post.get("is_deleted") or post.get("deleted"))
    # A repost without a comment is a copy of the first post in its history that says something.
    own, *quoted = [part for part in (post, *each(post.get("copy_history"))) if _text(part)] or [post]
    values = {
        "id": id if "id" in post else None,
        "text": "" if is_deleted else _text(own),
        "ts": post.get("date"),
        "author": author,
        "source": "vk.com",
        "url": f"https://vk.com/wall{id}",
        "geo": word(post, "geo", "place", "title"),
        "reach": first_count(dig(post, "views", "count"), followers),
        "edited": read_flag(post.get("edited")),
        "deleted": is_deleted,
    }
    if quoted and not is_deleted:
        values["quoted"] = "\n".join(map(_text, quoted))
        values["quoted_author"] = ", ".join(_sender(part, page)[0] for part in quoted)
    return values


def _text(post: JsonObject) -> str:
    return _LINK.sub(r"\1", prose(post, "text")).strip()


def _sender(post: JsonObject, page: Envelope) -> tuple[str, Any]:
    """A name, and the number of followers."""
    sender = word(post, "from_id") or word(post, "owner_id")
    if sender.startswith("-"):
        group = page.find(sender[1:], "groups")
        return word(group, "name") or f"club{sender[1:]}", group.get("members_count")
    person = page.find(sender, "profiles")
    name = f"{word(person, 'first_name')} {word(person, 'last_name')}".strip()
    return name or (sender and f"id{sender}"), person.get("followers_count")
