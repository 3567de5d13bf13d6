"""The archive of an X account. Its posts name no author and are cut short, so other files complete them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from streamclust.formats.json_values import dig, prose, word
from streamclust.formats.times import read_time

# Direct messages, likes and deleted posts have files of their own, and those are never read.
X_POSTS = re.compile(r"(?:^|/)(?:community-)?tweets?(?:-part\d+)?\.js$")
X_FILE = re.compile(rf"{X_POSTS.pattern}|(?:^|/)(?:account|note-tweet)\.js$")


class XArchive:
    def __init__(self) -> None:
        self._author = ""
        self._long_texts: dict[int, str] = {}  # by the second in which they were posted

    def posts(self, records: Iterable[Any]) -> Iterator[Any]:
        """Take note of the records that describe the account or a long post, and complete the others."""
        for record in chain.from_iterable(part if type(part) is list else [part] for part in records):
            if account := dig(record, "account", "username"):
                self._author = word(account)
            elif note := dig(record, "noteTweet"):
                self._long_texts[_second(dig(note, "createdAt"))] = prose(note, "core", "text")
            else:
                if isinstance(tweet := dig(record, "tweet") or record, dict) and "id_str" in tweet:
                    self._complete(tweet)
                yield record

    def _complete(self, tweet: dict[str, Any]) -> None:
        if self._author:
            tweet.setdefault("user", {"screen_name": self._author})
        if self._long_texts and "…" in (cut := prose(tweet, "full_text")):
            second, words = _second(tweet.get("created_at")), re.findall(r"(?<![@\w])\w+", cut)[:1]
            for text in filter(None, map(self._long_texts.get, (second, second - 1, second + 1))):
                if words and words[0] in text:
                    tweet["full_text"] = text
                    return


def _second(time: Any) -> int:
    with suppress(ValueError):
        return int(read_time(time))
    return 0
