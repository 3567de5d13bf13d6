"""JSON Feed."""

from streamclust.formats.json_values import Envelope, JsonObject, each, prose, word
from streamclust.formats.messages import FieldValues, shortened
from streamclust.text.cleaning import html_text


def read(feed: JsonObject, page: Envelope) -> list[FieldValues] | None:
    if "jsonfeed.org/version/" not in word(feed, "version"):
        return None
    return [_item(item, feed) for item in each(feed.get("items"))]


def _item(item: JsonObject, feed: JsonObject) -> FieldValues:
    title, url = prose(item, "title"), prose(item, "url") or prose(item, "external_url")
    body = prose(item, "content_text") or html_text(prose(item, "content_html")) or prose(item, "summary")
    return {
        "id": item.get("id") or url,
        "title": title,
        "text": shortened(body, title),
        "ts": item.get("date_published") or item.get("date_modified"),
        "author": _author(item) or _author(feed),
        "source": word(feed, "title"),
        "url": url,
    }


def _author(owner: JsonObject) -> str:
    return word(owner, "authors", "0", "name") or word(owner, "author", "name")
