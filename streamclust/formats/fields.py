"""A message's fields: the names they go by in columns and records, and the values they may hold."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from streamclust.domain.message import Message
from streamclust.domain.quoting import with_quote
from streamclust.errors import UserError
from streamclust.formats.times import read_time

MAX_TEXT = 100_000  # characters
MAX_NAME = 256  # of an id, author, source, place or label
MAX_URL = 2048
MAX_KEYS = 64  # of a record whose shape is remembered

FieldValues = dict[str, Any]  # field -> its value as found; those that `extras` gives are already read
Stamp = Callable[[Message, Any], None]  # sets a message's time from the value found

# Best first. `title` and `opening` are put before the text, and `clock` is a time that completes a date.
_USUAL_NAMES = {
    "text": "extended_tweet.full_text, full_text, text, raw_content, message, content, body, message_text,"
    "post_text, tweet_text, tweet_content, tweet, post, msg, comment, comment_text, review, review_text,"
    "review_body, selftext, hit_sentence, caption, description, summary, текст, текст_сообщения, сообщение,"
    "текст_поста, текст_публикации, текст_упоминания, текст_отзыва, текст_новости, содержание, пост, твит,"
    "комментарий, отзыв, новость, описание",
    "title": "title, headline, review_title, заголовок, заголовок_сообщения, titel, titre, titulo, título",
    "opening": "opening_text",
    "id": "id, message_id, msg_id, post_id, tweet_id, status_id, id_str, uuid, guid, comment_id, review_id,"
    "document_id, идентификатор, ид, id_сообщения, id_поста",
    "ts": "ts, timestamp, created_at, created_utc, timestamp_utc, datetime, published_at, published,"
    "posted_at, pub_date, publish_date, publication_date, created, created_time, tweet_created, date, time,"
    "дата_и_время, дата_время, дата_публикации, дата_создания, дата_сообщения, опубликовано, дата,"
    "время_публикации, время",
    "clock": "time, время, время_публикации",
    "author": "author, author_username, user_screen_name, screen_name, username, author_handle, author_name,"
    "user, from, from_user, sender, influencer, автор, имя_автора, кто_пишет, пользователь, отправитель,"
    "author_id, user_id, sender_id, from_id",
    "source": "source, source_name, channel, channel_title, channel_name, publisher, site, domain,"
    "domain_url, platform, источник, название_источника, канал, площадка, сми, издание, сайт, где_пишет",
    "url": "url, link, permalink, ссылка, ссылка_на_сообщение, ссылка_на_публикацию, url_сообщения",
    "geo": "geo, location, place, city, гео, место, местоположение, город, регион",
    "label": "label, метка",
    "tone": "tone, sentiment, tonality, sentiment_label, тональность, тональность_сообщения, тон",
    "reach": "reach, potential_reach, estimated_reach, audience, impressions, views, view_count, views_count,"
    "followers, followers_count, follower_count, user_followers, subscribers, охват, потенциальный_охват,"
    "аудитория, просмотры, просмотров, количество_просмотров, подписчики, подписчиков",
    "quoted": "quoted_text, quoted_tweet, quoted_status, quoted_post",
    "quoted_author": "quoted_author, quoted_screen_name",
    "edited": "edited, is_edited, edited_at, edit_date, edit_time, отредактировано,дата_редактирования",
    "deleted": "deleted, is_deleted, deleted_at, удалено, удалён, удален",
}
# What a table has in a cell with no value.
NOTHING = frozenset({"", "-", "—", "null", "NULL", "None", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "\\N"})
NOTHING |= {"[deleted]", "[removed]"}  # in tables from Reddit
_NAME_KEYS = (
    "username", "userName", "screen_name", "handle", "login", "uniqueId", "full_name", "name", "displayName",
    "nickname", "title", "city", "id",
)  # fmt: skip
_NO_WORDS = re.compile(r"\s*|\d+|https?://\S+|\{['\"].*|True|False", re.DOTALL)
_NOISE = re.compile(r"\([^()]*\)|[\W_]")
_SURROGATE = re.compile("[\ud800-\udfff]")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


class Rejected(Exception):
    """A record or row that gives no message. `reason` is a key of `REASONS`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


REASONS = {
    "empty": "empty",
    "not_json": "not JSON",
    "not_utf8": "not UTF-8 (try --encoding)",
    "no_text": "no text",
    "too_large": "too large",
    "too_deep": "nested too deeply",
    "no_id": "a delete without an id",
    "unknown_post": "a delete of a Mastodon status that was not seen",
    "bare_repost": "a repost whose original was not seen",
    "private": "a direct message",
    "extra_cells": "more cells than the header has",
}


def bare(name: str) -> str:
    """`Created At (UTC)`, `createdAt` and `created_at` are one name."""
    return _NOISE.sub("", name[:MAX_NAME]).casefold() or name


USUAL_RANKS = {field: [bare(name) for name in names.split(",")] for field, names in _USUAL_NAMES.items()}


def find_fields(names: Iterable[str]) -> dict[str, str]:
    """For each field, the best of `names` that it usually goes by."""
    spelled: dict[str, str] = {}
    for name in names:
        spelled.setdefault(bare(name), name)
    found = {}
    for field, usual in USUAL_RANKS.items():
        if best := next(filter(spelled.__contains__, usual), None):
            found[field] = spelled[best]
    return found


_remembered_fields = lru_cache(256)(find_fields)


def find_record_fields(keys: tuple[str, ...]) -> dict[str, str]:
    """For records, which mostly have the keys of those before them."""
    return _remembered_fields(keys) if is_small(keys) else find_fields(keys)


def is_small(keys: tuple[str, ...]) -> bool:
    return len(keys) <= MAX_KEYS and len("".join(keys)) <= MAX_KEYS * MAX_KEYS


def check_mapping(fields: Mapping[str, str]) -> None:
    for field, name in fields.items():
        if field not in _USUAL_NAMES or not name:
            known = ", ".join(_USUAL_NAMES)
            raise UserError(f"wrong field {field}={name}: write FIELD=NAME, where FIELD is one of {known}")


def stamp_if_readable(message: Message, value: Any) -> None:
    with suppress(ValueError):
        message.ts = read_time(value)


def to_message(values: FieldValues, stamp: Stamp) -> Message:
    """Make a message whose fields are bounded and can be encoded.

    Raises:
        Rejected: A post's text is missing or too long, or a delete has no id.
    """
    get = values.get
    text, id, source = get("text"), _key(get("id")), name_in(get("source"))
    if "opening" in values:
        text = _text(values["opening"], text)
    text = _text(get("title"), text)
    if "quoted" in values:
        text = _quoting(text, values["quoted"], get("quoted_author"))
    if get("deleted"):
        if id is None:
            raise Rejected("no_id")
        text = text if len(text) <= MAX_TEXT else ""
        message = Message(text, id, source=source, deleted=True, near=get("near"))
    elif not text or len(text) > MAX_TEXT:
        raise Rejected("too_large" if text else get("rejected", "no_text"))
    else:
        url = get("url")
        message = Message(
            text,
            id,
            None,
            name_in(get("author")),
            source,
            encodable(url.strip()) or None if isinstance(url, str) and len(url) <= MAX_URL else None,
            _place(get("geo")),
            _key(get("label")),
            get("tone"),
            get("reach"),
            get("extra"),
            bool(get("edited")),
            near=get("near"),
        )
    when, clock = get("ts"), get("clock")
    if when is not None and when != "":
        is_day = isinstance(when, str) and ":" not in when and not when.isdigit()
        if is_day and isinstance(clock, str) and TIME_OF_DAY.match(clock):
            when = f"{when} {clock}"
        stamp(message, when)
    return message


def outcome(values: FieldValues, stamp: Stamp) -> Message | Rejected:
    try:
        return to_message(values, stamp)
    except Rejected as rejected:
        return rejected.with_traceback(None)


def _text(title: Any, body: Any) -> str:
    text = body if isinstance(body, str) else ""
    if isinstance(title, str) and not text.startswith(title.rstrip(".… ")):
        is_excerpt = len(text) > 20 and text.strip(".… ") in title
        text = title if is_excerpt else f"{title}\n{text}".strip()
    return "" if text.isspace() else encodable(text)


def _quoting(comment: str, quoted: Any, author: Any) -> str:
    if isinstance(quoted, dict):
        keys = find_record_fields(tuple(quoted))
        quoted, author = quoted.get(keys.get("text")), quoted.get(keys.get("author"))
    if not isinstance(quoted, str) or _NO_WORDS.fullmatch(quoted):
        return comment
    return with_quote(comment, name_in(author), encodable(quoted))


def shortened(article: str, title: str) -> str:
    """As much of a feed's article as fits in a message with its title."""
    return article[: max(MAX_TEXT - len(title) - 1, 0)]


def encodable(text: str) -> str:
    """Mend what is left of an emoji that was cut in half, which no encoder takes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def _key(value: Any) -> str | int | None:
    """An id or a label. One that is too long to keep becomes its hash, so it stays distinct."""
    if value is None:
        return None
    if type(value) is float and value.is_integer():
        # Past 15 digits a float has lost the last ones, and different posts would share the id.
        return int(value) if abs(value) < 1e15 else None
    if type(value) is int and -(2**63) <= value < 2**63:
        return value
    if type(value) not in (str, int, float) or value != value:
        return None
    text = str(value)
    if len(text) > MAX_NAME or encodable(text) is not text:
        return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
    return text or None


def name_in(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, _NAME_KEYS)), None)
    if type(value) is int:
        value = str(value)
    return encodable(value[:MAX_NAME]) or None if isinstance(value, str) else None


def _place(value: Any) -> str | None:
    """A name, a [latitude, longitude] pair, an object with those two, or a GeoJSON point."""
    point = value
    if isinstance(value, dict):
        if isinstance(point := value.get("coordinates"), list):
            point = point[1::-1]
        else:
            longitude = value.get("lon", value.get("lng", value.get("longitude")))
            point = [value.get("lat", value.get("latitude")), longitude]
    if isinstance(point, list):
        with suppress(TypeError, ValueError, OverflowError):
            latitude, longitude = map(float, point)
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return f"{latitude},{longitude}"
    return name_in(value)
