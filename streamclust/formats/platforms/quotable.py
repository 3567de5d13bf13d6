"""Quotes and reposts that give only the id of their original, as in Jetstream."""

from collections import OrderedDict

from streamclust.formats.messages import FieldValues

_REMEMBERED = 50_000  # posts
_MOST_KEPT = 300  # characters of each, which is all of a Bluesky post


class QuotablePosts:
    """Remembers recent posts, to fill in later quotes of them. A reader marks those with `quotable_as`."""

    def __init__(self) -> None:
        # By id: its author, its text, and the id of what it quotes.
        self._known: OrderedDict[str, tuple[str, str, str]] = OrderedDict()

    def complete(self, values: FieldValues) -> None:
        """Give a post the words that it quotes or reposts, if they were seen, and note its own."""
        if original := self._known.get(values.get("reposted_id", "")):
            _, values["text"], values["quoted_id"] = original
        if (quoted := values.get("quoted_id")) and not values.get("quoted") and quoted in self._known:
            values["quoted_author"], values["quoted"], _ = self._known[quoted]
        if type(id := values.get("id")) is not str:
            return
        if values.get("deleted"):
            self._known.pop(id, None)
        elif (author := values.get("quotable_as")) is not None and len(id) <= _MOST_KEPT:
            text = values["text"]
            text = text if len(text) <= _MOST_KEPT else text[:_MOST_KEPT] + "…"
            self._known[id] = author, text, quoted or ""
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
