"""Facebook: the posts and comments in the copy of an account's data."""

from streamclust.formats.json_values import Envelope, JsonObject, each, prose, word
from streamclust.formats.messages import FieldValues
from streamclust.formats.quirks import from_latin1


def read(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if type(record.get("timestamp")) is not int:
        return None
    for part in each(record.get("data")):
        if text := prose(part, "post") or prose(part, "comment", "comment"):
            author = from_latin1(word(part, "comment", "author"))
            return [
                {
                    "text": from_latin1(text),
                    "ts": record["timestamp"],
                    "author": author,
                    "source": "facebook.com",
                }
            ]
    return [{}] if any("update_timestamp" in part for part in each(record.get("data"))) else None
