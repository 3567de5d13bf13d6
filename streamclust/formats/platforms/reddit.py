"""Reddit: the lines of dumps, and the listings and threads of its API."""

from streamclust.domain.entities import unescape
from streamclust.formats.json_values import Envelope, JsonObject, dig, each, first_count, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.formats.spellings import read_flag

_GONE = ("[deleted]", "[removed]", "[deleted by user]")


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if record.get("kind") == "more" and "data" in record:
        return []  # only the ids of comments that were not loaded
    if "subreddit" not in record or "created_utc" not in record:
        return None
    posts = [record]
    for post in posts:
        for below in filter(None, (post.get("replies"), post.get("comments"))):
            for reply in each(dig(below, "data", "children") or below):
                if reply.get("kind") != "more":
                    posts += each([reply.get("data", reply)])
    return [_post(post, word(record, "subreddit")) for post in posts]


def _post(post: JsonObject, subreddit: str) -> FieldValues:
    id, permalink = word(post, "id"), prose(post, "permalink")
    title, body = prose(post, "title"), prose(post, "body") or prose(post, "selftext")
    values = {
        "id": id and ("t1_" if "body" in post else "t3_") + id,  # comments and links are numbered apart
        "title": _unless_gone(title),
        "text": _unless_gone(body),
        "ts": post.get("created_utc"),
        "author": _unless_gone(word(post, "author")),
        "source": f"r/{subreddit}",
        "url": f"https://www.reddit.com{permalink}" if permalink.startswith("/") else None,
        "reach": first_count(post.get("view_count"), post.get("subreddit_subscribers")),
        # A link that lost its body still shows its title, which is then all of its text.
        "edited": body in _GONE or read_flag(post.get("edited")),
        "deleted": (title or body) in _GONE,
    }
    original = dig(post, "crosspost_parent_list", "0")
    if original and prose(original, "title") != title:
        values["quoted"] = "\n".join(_unless_gone(prose(original, key)) for key in ("title", "selftext"))
        values["quoted_author"] = _unless_gone(word(original, "author"))
    return values


def _unless_gone(text: str) -> str:
    return "" if text in _GONE else unescape(text, layers=1)
