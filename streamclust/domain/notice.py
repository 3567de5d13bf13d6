"""An alert as people and programs get it: in a webhook, an email, a chat, the API or the terminal."""

import hashlib
import time
from urllib.parse import quote

from msgspec.structs import asdict

from streamclust.config import HOUR
from streamclust.domain.alert import Alert
from streamclust.domain.entities import unescape
from streamclust.domain.message import Message

_TITLES = {"story": "Spike", "volume": "Surge", "negative": "Negative surge", "watch": "Watched post"}
_LONGEST_QUOTE = 280  # characters, so that five fit one chat message


class Notice(Alert, kw_only=True):
    """
    Attributes:
        id: The same at every try, and for every destination.
        at: When it was committed, by the wall clock. In a backtest it is `ts`.
        why: What fired it, as a sentence.
        link: To its story on the page, if `public_url` is set.
    """

    id: str
    type: str = "spiked"
    subscription: str
    at: float | None
    why: str
    link: str | None = None

    @property
    def subject(self) -> str:
        count = self.size if self.reason == "story" else self.posts
        return f"{_TITLES[self.reason]} in {self.subscription}: {self.headline} ({_count(count, 'message')})"

    @property
    def text(self) -> str:
        when = time.strftime("It fired at %H:%M UTC on %Y-%m-%d.", time.gmtime(self.ts)) if self.ts else ""
        head = "\n".join(filter(None, [self.why, when, self.link]))
        return "\n\n".join([head, *map(quoted, self.examples)])


def notice_of(
    alert: Alert, subscription: str, public_url: str | None = None, id: str = "", at: float | None = None
) -> Notice:
    return Notice(
        **asdict(alert),
        id=id or notice_id(subscription, f"{alert.number}:{alert.ts}"),
        subscription=subscription,
        at=at or alert.ts,
        why=_why(alert),
        link=public_url and f"{public_url.rstrip('/')}/#/{quote(subscription, safe='')}?story={alert.story}",
    )


def notice_id(subscription: str, mark: str) -> str:
    return hashlib.sha256(f"{subscription}:{mark}".encode()).hexdigest()[:32]


def quoted(post: Message) -> str:
    """On one line, so that a post cannot pass for a line of the alert."""
    text = " ".join(unescape(post.text).split())
    text = text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
    return " ".join(filter(None, ["•", post.author and f"{post.author}:", text, post.url])).replace("\n", " ")


def _why(alert: Alert) -> str:
    if not alert.posts:
        return ""  # it was queued by a release that did not say
    posts = _count(alert.posts, "negative post" if alert.reason == "negative" else "post")
    span = f" in {_duration(alert.ts - alert.since)}" if alert.ts and alert.since and alert.posts > 1 else ""
    if alert.reason == "watch":
        found = f"{posts}{span} matched the watch query “{alert.watch}”."
    elif alert.reason == "story":
        found = f"One story had {posts}{span}."
    elif alert.usual is None:
        found = f"{posts}{span}."
    else:
        usual = f"about {alert.usual:,.0f}" if alert.usual >= 1 else "fewer than 1"
        found = f"{posts}{span}, where the usual for this time of day is {usual}."
    change = "worse" if alert.reason == "negative" else "bigger"
    return f"It has got {change} since alert {alert.follows}. {found}" if alert.follows else found


def _duration(seconds: float) -> str:
    return (
        _count(round(seconds / HOUR), "hour")
        if seconds >= 2 * HOUR
        else _count(-(-seconds // 60) or 1, "minute")
    )


def _count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
