"""The JSON that social platforms write, recognised by its shape."""

import re
from collections.abc import Iterator
from typing import Any

from streamclust.entities import unescape
from streamclust.formats.fields import MAX_NAME, MAX_TEXT, FieldValues
from streamclust.formats.markup import plain_text
from streamclust.formats.spellings import read_count, read_flag

JsonObject = dict[str, Any]

# Where API pages and exports keep their posts.
ENVELOPES = (
    "messages", "statuses", "data", "response", "items", "children", "chats", "left_chats", "list",
    "posts", "tweets", "results", "records", "articles", "object",
)  # fmt: skip

# A record that has a text, but none of these keys, is no platform's.
MARKS = frozenset(
    {"id_str", "author_id", "edit_history_tweet_ids", "owner_id", "account", "did", "subreddit", "date"}
)

# The only key of a notice in X's streams.
_X_NOTICES = frozenset({
    "delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "withheld", "drop", "undrop",
    "tweet_edit",
})  # fmt: skip
_REDDIT_GONE = ("[deleted]", "[removed]", "[deleted by user]")

_VK_LINK = re.compile(r"\[(?:id|club|public)\d+(?::[\w-]+)?\|([^\[\]]*)\]")


class Page:
    """What the envelopes around a post say of it: its chat, and the users, tweets and places it refers to."""

    def __init__(self, envelope: JsonObject | None = None, outer: "Page | None" = None) -> None:
        self.envelope = envelope or {}
        self._outer = outer
        self._indexes: dict[tuple[str, ...], dict[str, JsonObject]] = {}

    def find(self, id: str, *path: str) -> JsonObject:
        """The entry with this id in the list at `path`, or an empty one."""
        if path not in self._indexes:
            self._indexes[path] = {_word(entry, "id"): entry for entry in _each(dig(self.envelope, *path))}
        return self._indexes[path].get(id) or (self._outer.find(id, *path) if self._outer else {})


def dig(value: Any, *path: str) -> Any:
    """Follow keys and list positions. None where they lead nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def read_post(record: JsonObject, page: Page) -> list[FieldValues] | None:
    """One item for a platform's post or delete, and none for a like or a notice. None for other records."""
    if "ts" in record:
        return None
    if "id_str" in record and ("text" in record or "full_text" in record):
        return [_tweet_v1(record)]
    if "edit_history_tweet_ids" in record or ("author_id" in record and _is_tweet_v2(record, page)):
        return [_tweet_v2(record, page)]
    if len(record) == 1 and record.keys() <= _X_NOTICES:
        return _x_notice(record)
    if record.get("action") == "delete" and "redacted_at" in record and "text" not in record:
        return [_deleted_tweet(_word(record, "id"), record["redacted_at"])]  # from a batch compliance job
    if "date" in record and record.get("type") in ("message", "service") and "id" in record:
        return [_telegram(record, page)] if record["type"] == "message" else []
    if "owner_id" in record and "date" in record and "from_id" in record:
        return [_vk(record, page)]
    if "content" in record and dig(record, "account", "acct"):
        return [_mastodon(record)]
    if "did" in record and "time_us" in record:
        return _bluesky(_word(record, "did"), record.get("commit"), record["time_us"])
    if record.get("$type") == "message" and isinstance(event := record.get("payload"), dict):
        return _bluesky(_word(event, "did"), event, event.get("time"))  # Jetstream v2
    if is_json_feed(record):
        return list(json_feed_items(record))
    if "subreddit" in record and "created_utc" in record and "text" not in record:
        return [_reddit(record)]
    return None


def _tweet_v1(tweet: JsonObject) -> FieldValues:
    def full_text(post: JsonObject) -> str:
        return (
            _prose(post, "extended_tweet", "full_text") or _prose(post, "full_text") or _prose(post, "text")
        )

    original = tweet.get("retweeted_status")
    text = full_text(tweet)
    if isinstance(original, dict):
        text = _retweet(text, full_text(original))
    author = _word(tweet, "user", "screen_name")
    history = tweet.get("edit_history")
    first_id = _word(history, "initial_tweet_id") or _word(history, "edit_tweet_ids", "0")
    return _tweet(_word(tweet, "id_str"), first_id, text, author) | {
        "ts": tweet.get("created_at"),
        "geo": tweet.get("coordinates") or _word(tweet, "place", "full_name"),
        "reach": _count(dig(tweet, "user", "followers_count")),
    }


def _is_tweet_v2(record: JsonObject, page: Page) -> bool:
    return "includes" in page.envelope or ("conversation_id" in record and "public_metrics" in record)


def _tweet_v2(tweet: JsonObject, page: Page) -> FieldValues:
    def full_text(post: JsonObject) -> str:
        return _prose(post, "note_tweet", "text") or _prose(post, "text")

    text = full_text(tweet)
    for reference in _each(tweet.get("referenced_tweets")):
        if reference.get("type") == "retweeted":
            # twarc's flattened files hold the original in the reference itself.
            original = page.find(_word(reference, "id"), "includes", "tweets") or reference
            text = _retweet(text, full_text(original))
            break
    user = page.find(_word(tweet, "author_id"), "includes", "users") or tweet.get("author")
    place = page.find(_word(tweet, "geo", "place_id"), "includes", "places")
    author, first_id = _word(user, "username"), _word(tweet, "edit_history_tweet_ids", "0")
    views = dig(tweet, "public_metrics", "impression_count")
    return _tweet(_word(tweet, "id"), first_id, text, author) | {
        "ts": tweet.get("created_at"),
        "author": author or _word(tweet, "author_id"),
        "geo": dig(tweet, "geo", "coordinates") or _word(place, "full_name"),
        "reach": _count(views, dig(user, "public_metrics", "followers_count")),
    }


def _retweet(cut: str, original: str) -> str:
    """A retweet's own text is "RT @name: " and as much of the original as fits."""
    lead, colon, _ = cut.partition(": ")
    return lead + colon + original if original and lead.startswith("RT @") else original or cut


def _tweet(id: str, first_id: str, text: str, author: str) -> FieldValues:
    """X gives each version of a post a new id. Here they all go by the first."""
    return {
        "id": first_id or id,
        "text": unescape(text, layers=1),
        "author": author,
        "source": "x.com",
        "url": id and f"https://x.com/{author or 'i'}/status/{id}",
        "edited": first_id not in ("", id),
    }


def _x_notice(notice: JsonObject) -> list[FieldValues]:
    delete = notice.get("delete")
    if post := dig(delete, "status") or dig(delete, "tweet"):
        when = dig(delete, "timestamp_ms") or dig(delete, "event_at")
        return [_deleted_tweet(_word(post, "id_str") or _word(post, "id"), when)]
    return []


def _deleted_tweet(id: str, ts: Any) -> FieldValues:
    return {"id": id, "ts": ts, "source": "x.com", "deleted": True}


def _telegram(post: JsonObject, page: Page) -> FieldValues:
    text = post.get("text")
    if isinstance(text, list):
        text = "".join(part if isinstance(part, str) else _prose(part, "text") for part in text)
    # A message's number is unique only within its chat.
    chat = _word(page.envelope, "id") or _word(post, "from_id")
    return {
        "id": f"{chat}:{_word(post, 'id')}",
        "text": text,
        "ts": post.get("date_unixtime") or post["date"],
        "author": _word(post, "from") or _word(post, "from_id"),
        "source": _word(page.envelope, "name") or "Telegram",
        "reach": _count(post.get("views")),
        "edited": read_flag(post.get("edited_unixtime") or post.get("edited")),
    }


def _vk(post: JsonObject, page: Page) -> FieldValues:
    id, sender = f"{_word(post, 'owner_id')}_{_word(post, 'id')}", _word(post, "from_id")
    if sender.startswith("-"):
        group = page.find(sender[1:], "groups")
        author, followers = _word(group, "name") or f"club{sender[1:]}", group.get("members_count")
    else:
        person = page.find(sender, "profiles")
        author = f"{_word(person, 'first_name')} {_word(person, 'last_name')}".strip() or f"id{sender}"
        followers = person.get("followers_count")
    is_deleted = read_flag(post.get("is_deleted") or post.get("deleted"))
    text = "\n".join(_prose(part, "text") for part in (post, *_each(post.get("copy_history"))))
    return {
        "id": id if "id" in post else None,
        "text": "" if is_deleted else _VK_LINK.sub(r"\1", text).strip(),
        "ts": post["date"],
        "author": author,
        "source": "vk.com",
        "url": f"https://vk.com/wall{id}",
        "geo": _word(post, "geo", "place", "title"),
        "reach": _count(dig(post, "views", "count"), followers),
        "edited": read_flag(post.get("edited")),
        "deleted": is_deleted,
    }


def _mastodon(status: JsonObject) -> FieldValues:
    original = status.get("reblog") or status
    url = dig(original, "url")
    return {
        "id": status.get("uri") or status.get("id"),  # `id` is unique only on one server
        "title": _prose(original, "spoiler_text"),
        "text": plain_text(_prose(original, "content")),
        "ts": status.get("created_at"),
        "author": _word(status, "account", "acct"),
        "source": _word(status, "account", "url").removeprefix("https://").partition("/")[0] or "Mastodon",
        "url": url,
        "reach": _count(dig(status, "account", "followers_count")),
        "edited": bool(status.get("edited_at")),
        "local_id": _word(status, "id"),
    }


def _bluesky(author: str, commit: Any, seen: Any) -> list[FieldValues]:
    operation = dig(commit, "operation")
    if dig(commit, "collection") != "app.bsky.feed.post" or operation not in ("create", "update", "delete"):
        return []
    key = _word(commit, "rkey")
    values = {
        "id": f"at://{author}/app.bsky.feed.post/{key}",
        "text": _prose(commit, "record", "text") or _prose(commit, "record", "embed", "external", "title"),
        "ts": dig(commit, "record", "createdAt") or seen,
        "author": author,
        "source": "bsky.app",
        "url": f"https://bsky.app/profile/{author}/post/{key}",
        "edited": operation == "update",
        "deleted": operation == "delete",
    }
    return [values]


def _reddit(post: JsonObject) -> FieldValues:
    def unless_gone(text: str) -> str:
        return "" if text in _REDDIT_GONE else unescape(text, layers=1)

    id, permalink = _word(post, "id"), _prose(post, "permalink")
    title, body = _prose(post, "title"), _prose(post, "body") or _prose(post, "selftext")
    return {
        "id": id and ("t1_" if "body" in post else "t3_") + id,  # comments and links are numbered apart
        "title": unless_gone(title),
        "text": unless_gone(body),
        "ts": post["created_utc"],
        "author": unless_gone(_word(post, "author")),
        "source": f"r/{_word(post, 'subreddit')}",
        "url": f"https://www.reddit.com{permalink}" if permalink.startswith("/") else None,
        "reach": _count(post.get("view_count"), post.get("subreddit_subscribers")),
        # A link that lost its body still shows its title, which is then all of its text.
        "edited": body in _REDDIT_GONE or read_flag(post.get("edited")),
        "deleted": (title or body) in _REDDIT_GONE,
    }


def is_json_feed(record: JsonObject) -> bool:
    return "jsonfeed.org/version/" in _word(record, "version")


def json_feed_items(feed: JsonObject) -> Iterator[FieldValues]:
    def author(owner: JsonObject) -> str:
        return _word(owner, "authors", "0", "name") or _word(owner, "author", "name")

    for item in _each(feed.get("items")):
        title, url = _prose(item, "title"), _prose(item, "url") or _prose(item, "external_url")
        body = _prose(item, "content_text") or plain_text(_prose(item, "content_html"))
        yield {
            "id": item.get("id") or url,
            "title": title,
            "text": (body or _prose(item, "summary"))[: max(MAX_TEXT - len(title) - 1, 0)],
            "ts": item.get("date_published") or item.get("date_modified"),
            "author": author(item) or author(feed),
            "source": _word(feed, "title"),
            "url": url,
        }


def _each(value: Any) -> Iterator[JsonObject]:
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, dict))


def _word(value: Any, *path: str) -> str:
    """The name or number at `path`, or ""."""
    found = dig(value, *path)
    return str(found)[:MAX_NAME] if type(found) in (str, int) else ""


def _prose(value: Any, *path: str) -> str:
    """The text at `path`, or "". One that is far too long is cut, but stays too long."""
    found = dig(value, *path)
    return found[: 2 * MAX_TEXT] if isinstance(found, str) else ""


def _count(*values: Any) -> int | None:
    """The first that is above zero, since platforms give 0 for views that they did not count."""
    return next(filter(None, map(read_count, values)), None)
