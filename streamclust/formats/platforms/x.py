"""X: versions 1.1 and 2 of its API, its web client's answers, and an account's archive."""

from typing import Any

from streamclust.domain.entities import unescape
from streamclust.formats.fields import find_record_fields
from streamclust.formats.json_values import Envelope, JsonObject, dig, each, first_count, handle, prose, word
from streamclust.formats.messages import FieldValues

# The only key of a notice in a stream.
_NOTICES = frozenset({
    "delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "withheld", "drop", "undrop",
    "tweet_edit",
})  # fmt: skip
_ONLY_IN_V2 = frozenset({"referenced_tweets", "referenced_posts", "note_tweet", "note_post"})


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if "id_str" in record and ("text" in record or "full_text" in record):
        # One that a tool has flattened names its author in a key of its own, as any plain record does.
        is_flat = type(record.get("user")) is not dict and "author" in find_record_fields(tuple(record))
        return None if is_flat else [_v1(record)]
    if _is_v2(record, page):
        return [_v2(record, page)]
    if "rest_id" in record and prose(record, "legacy", "full_text"):
        return [_v1(_as_v1(record))]
    if len(record) == 1 and record.keys() <= _NOTICES:
        return _notice(record)
    if record.get("action") == "delete" and "redacted_at" in record and "text" not in record:
        return [_deleted(word(record, "id"), record["redacted_at"])]  # from a batch compliance job
    return None


def _v1(tweet: JsonObject) -> FieldValues:
    def full_text(post: Any) -> str:
        return prose(post, "extended_tweet", "full_text") or prose(post, "full_text") or prose(post, "text")

    text, quoted = full_text(tweet), tweet.get("quoted_status")
    if original := tweet.get("retweeted_status"):
        text, quoted = _retweet(text, full_text(original)), dig(original, "quoted_status")
    first_id = ""
    if history := tweet.get("edit_history") or tweet.get("edit_info"):
        first_id = (
            word(history, "initial_tweet_id")
            or word(history, "edit_tweet_ids", "0")
            or word(history, "edit", "initialTweetId")
        )
    values = _tweet(word(tweet, "id_str"), first_id, text, word(tweet, "user", "screen_name")) | {
        "ts": tweet.get("created_at"),
        "geo": tweet.get("coordinates") or word(tweet, "place", "full_name"),
        "reach": first_count(dig(tweet, "user", "followers_count")),
    }
    return values | _quote(full_text(quoted), word(quoted, "user", "screen_name")) if quoted else values


def _as_v1(result: Any) -> JsonObject:
    """The web client wraps a tweet of version 1.1, and keeps its author and its long text beside it."""
    result = dig(result, "tweet") or result
    if not isinstance(tweet := dig(result, "legacy"), dict):
        return {}
    user = dig(result, "core", "user_results", "result")
    return tweet | {
        "extended_tweet": {"full_text": dig(result, "note_tweet", "note_tweet_results", "result", "text")},
        "user": {
            "screen_name": word(user, "core", "screen_name") or word(user, "legacy", "screen_name"),
            "followers_count": dig(user, "legacy", "followers_count"),
        },
        "retweeted_status": _as_v1(dig(tweet, "retweeted_status_result", "result")),
        "quoted_status": _as_v1(dig(result, "quoted_status_result", "result")),
    }


def _is_v2(record: JsonObject, page: Envelope) -> bool:
    if "edit_history_tweet_ids" in record or "edit_history_post_ids" in record:
        return True
    return "author_id" in record and (
        "includes" in page.envelope
        or not _ONLY_IN_V2.isdisjoint(record)
        or ("conversation_id" in record and "public_metrics" in record)
    )


def _v2(tweet: JsonObject, page: Envelope) -> FieldValues:
    """X has renamed "tweet" to "post" in the names of fields, and both are in use."""

    def full_text(post: JsonObject) -> str:
        return prose(post, "note_post", "text") or prose(post, "note_tweet", "text") or prose(post, "text")

    def user_of(post: JsonObject) -> Any:
        return page.find(word(post, "author_id"), "includes", "users") or post.get("author") or post

    def referenced(post: JsonObject, kinds: tuple[str, ...]) -> JsonObject:
        for reference in each(post.get("referenced_posts") or post.get("referenced_tweets")):
            if reference.get("type") in kinds:
                id = word(reference, "id")
                # twarc's flattened files hold the post in the reference itself.
                return page.find(id, "includes", "posts") or page.find(id, "includes", "tweets") or reference
        return {}

    text = full_text(tweet)
    if original := referenced(tweet, ("retweeted", "reposted")):
        text = _retweet(text, full_text(original))
    user, place = user_of(tweet), page.find(word(tweet, "geo", "place_id"), "includes", "places")
    first_id = word(tweet, "edit_history_post_ids", "0") or word(tweet, "edit_history_tweet_ids", "0")
    author, views = word(user, "username"), dig(tweet, "public_metrics", "impression_count")
    values = _tweet(word(tweet, "id"), first_id, text, author) | {
        "ts": tweet.get("created_at"),
        "author": author or word(tweet, "author_id"),
        "geo": dig(tweet, "geo", "coordinates") or word(place, "full_name"),
        "reach": first_count(views, dig(user, "public_metrics", "followers_count")),
        "quotable_as": None if original else handle(author),
    }
    if quoted := referenced(original or tweet, ("quoted",)):
        values |= _quote(full_text(quoted), word(user_of(quoted), "username"))
        values["quoted_id"] = word(quoted, "id")
    return values


def _retweet(cut: str, original: str) -> str:
    """A retweet's own text is "RT @name: " and as much of the original as fits."""
    lead, colon, _ = cut.partition(": ")
    return lead + colon + original if original and lead.startswith("RT @") else original or cut


def _quote(text: str, author: str) -> FieldValues:
    return {"quoted": unescape(text, layers=1), "quoted_author": handle(author)}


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


def _notice(notice: JsonObject) -> list[FieldValues]:
    delete = notice.get("delete")
    if post := dig(delete, "status") or dig(delete, "tweet") or dig(delete, "post"):
        when = dig(delete, "timestamp_ms") or dig(delete, "event_at")
        return [_deleted(word(post, "id_str") or word(post, "id"), when)]
    return []


def _deleted(id: str, ts: Any) -> FieldValues:
    return {"id": id, "ts": ts, "source": "x.com", "deleted": True}
