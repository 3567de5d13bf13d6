"""The JSON that social platforms write, recognised by its shape."""

from streamclust.formats.json_values import Envelope, JsonObject
from streamclust.formats.messages import FieldValues
from streamclust.formats.platforms import (
    bluesky,
    facebook,
    json_feed,
    mastodon,
    reddit,
    telegram,
    vk,
    x,
    youtube,
)

# A record that has a text, but none of these keys, is no platform's.
MARKS = frozenset(
    {"id_str", "author_id", "edit_history_tweet_ids", "edit_history_post_ids", "date", "account"}
)

_WITH_TEXT = (x.read, telegram.read, vk.read, mastodon.read)
_ALL = (*_WITH_TEXT, bluesky.read, reddit.read, youtube.read, facebook.read, json_feed.read)


def read_post(record: JsonObject, page: Envelope) -> list[FieldValues] | None:
    """The values of each post or deletion in a platform's record. None if no platform recognises it.

    The list is empty for a record that is no post, such as a like.
    """
    if "ts" in record or ("text" in record and MARKS.isdisjoint(record)):
        return None
    for read in _WITH_TEXT if "text" in record else _ALL:
        if (posts := read(record, page)) is not None:
            return posts
    return None
