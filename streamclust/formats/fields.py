"""A message's fields: the names they go by in columns and records, and their limits."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from streamclust.errors import UserError

MAX_TEXT = 100_000  # characters
MAX_NAME = 256  # of an id, author, source, place or label
MAX_URL = 2048
MAX_KEYS = 64  # the most keys in a record whose fields are cached

# The names of each field, best first. `title` and `opening` are put before the text, and `clock` is a time of
# day that completes a date.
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
_NOISE = re.compile(r"\([^()]*\)|[\W_]")
_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")
_UTC = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z]| ?[-+−] ?\d)", re.IGNORECASE)  # but not UTC+3


def bare(name: str) -> str:
    """`Created At (UTC)`, `createdAt` and `created_at` are one name."""
    return _NOISE.sub("", name[:MAX_NAME]).casefold() or name


@lru_cache(256)
def says_utc(name: str) -> bool:
    """The dates under such a name are in UTC, whatever zone the file's other dates are in."""
    return bool(_UTC.search(_WORD_START.sub("_", name)))


USUAL_RANKS = {field: [bare(name) for name in names.split(",")] for field, names in _USUAL_NAMES.items()}


def find_fields(names: Iterable[str]) -> dict[str, str]:
    """For each field, the best of `names` that is one of its usual names."""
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
    """As `find_fields`, but cached, since most records have the same keys as the one before."""
    return _remembered_fields(keys) if is_small(keys) else find_fields(keys)


def is_small(keys: tuple[str, ...]) -> bool:
    return len(keys) <= MAX_KEYS and len("".join(keys)) <= MAX_KEYS * MAX_KEYS


def check_mapping(fields: Mapping[str, str]) -> None:
    for field, name in fields.items():
        if field not in _USUAL_NAMES or not name:
            known = ", ".join(_USUAL_NAMES)
            raise UserError(f"wrong field {field}={name}: write FIELD=NAME, where FIELD is one of {known}")
