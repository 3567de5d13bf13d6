"""Making a `Message` from the values that were found for its fields. Every format ends here."""

import re
from contextlib import suppress
from datetime import UTC, tzinfo
from hashlib import blake2b
from typing import Any, Protocol

from streamclust.domain.message import Message
from streamclust.domain.quoting import with_quote
from streamclust.formats.fields import MAX_NAME, MAX_TEXT, MAX_URL, find_record_fields
from streamclust.formats.rejected import Rejected
from streamclust.formats.times import read_time

# Field -> its raw value. The fields of `extras.READERS` are already parsed, and "zone" is that of "ts".
FieldValues = dict[str, Any]

_NAME_KEYS = (
    "username", "userName", "screen_name", "handle", "login", "uniqueId", "full_name", "name", "displayName",
    "nickname", "title", "city", "id",
)  # fmt: skip
_NO_WORDS = re.compile(r"\s*|\d+|https?://\S+|\{['\"].*|True|False", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


class Stamp(Protocol):
    def __call__(self, message: Message, value: Any, zone: tzinfo | None = None) -> None:
        """Set a message's time from the value found. `zone` is the one that its column names, if any."""


def stamp_if_readable(message: Message, value: Any, zone: tzinfo | None = None) -> None:
    with suppress(ValueError):
        message.ts = read_time(value, zone or UTC)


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
        stamp(message, when, get("zone"))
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
    """Replace lone surrogates, such as half of an emoji that was cut, since they cannot be encoded."""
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
