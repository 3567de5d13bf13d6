"""YouTube: the comments and comment threads of its API."""

from streamclust.formats.json_values import Envelope, JsonObject, dig, each, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.text.cleaning import html_text


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    first = dig(record, "snippet", "topLevelComment") or record
    if dig(first, "snippet", "textDisplay") is None:
        return None
    return list(map(_comment, [first, *each(dig(record, "replies", "comments"))]))


def _comment(comment: JsonObject) -> FieldValues:
    id, facts = word(comment, "id"), comment.get("snippet")
    video, written = word(facts, "videoId"), word(facts, "publishedAt")
    return {
        "id": id,
        "text": prose(facts, "textOriginal") or html_text(prose(facts, "textDisplay")),
        "ts": written,
        "author": word(facts, "authorDisplayName"),
        "source": "youtube.com",
        "url": video and f"https://www.youtube.com/watch?v={video}&lc={id}",
        "edited": word(facts, "updatedAt") > written,
    }
