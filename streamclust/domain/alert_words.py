"""An alert in English or Russian sentences."""

import math
from datetime import datetime, tzinfo

from streamclust.config import HOUR
from streamclust.domain.alert import Alert
from streamclust.domain.entities import unescape
from streamclust.domain.message import Message
from streamclust.domain.one_line import one_line
from streamclust.domain.phrases import fill_line
from streamclust.domain.quoting import cut_short
from streamclust.domain.schedule import Language

_LONGEST_QUOTE = 280  # characters, so that five fit one chat message

# ICU message patterns, in English and in Russian.
_PHRASES = {
    "story_subject": (
        "Spike in {name}: {headline} ({size, plural, one {# message} other {# messages}})",
        "Всплеск, {name}: {headline}"
        " ({size, plural, one {# сообщение} few {# сообщения} other {# сообщений}})",
    ),
    "volume_subject": (
        "Surge in {name}: {posts}, such as “{headline}”",
        "Наплыв, {name}: {posts}, например «{headline}»",
    ),
    "negative_subject": (
        "Negative surge in {name}: {posts}, such as “{headline}”",
        "Наплыв негатива, {name}: {posts}, например «{headline}»",
    ),
    "watch_subject": ("Watched post in {name}: {headline}", "На контроле, {name}: {headline}"),
    "posts": (
        "{n, plural, one {# post} other {# posts}}",
        "{n, plural, one {# сообщение} few {# сообщения} other {# сообщений}}",
    ),
    "negative_posts": (
        "{n, plural, one {# negative post} other {# negative posts}}",
        "{n, plural, one {# негативное сообщение} few {# негативных сообщения}"
        " other {# негативных сообщений}}",
    ),
    "in_minutes": (
        "{posts} in {n, plural, one {# minute} other {# minutes}}",
        "{posts} за {n, plural, one {# минуту} few {# минуты} other {# минут}}",
    ),
    "in_hours": (
        "{posts} in {n, plural, one {# hour} other {# hours}}",
        "{posts} за {n, plural, one {# час} few {# часа} other {# часов}}",
    ),
    "story": ("One story had {posts}.", "В одном сюжете {posts}."),
    "watch": ("{posts} matched the watch query “{watch}”.", "{posts} по запросу «{watch}»."),
    "usual": (
        "{posts}, where the usual for this time of day is about {n, number}.",
        "{posts}, а обычно в это время суток около {n, number}.",
    ),
    "rare": (
        "{posts}, where the usual for this time of day is fewer than 1.",
        "{posts}, а обычно в это время суток меньше одного.",
    ),
    "bigger": ("It has got bigger since alert {n}.", "После оповещения № {n} сообщений стало больше."),
    "worse": ("It has got worse since alert {n}.", "После оповещения № {n} стало больше негатива."),
    "follows": ("This follows on from alert {n}.", "Это продолжение оповещения № {n}."),
    "number": ("Alert {n}", "Оповещение № {n}"),
}


class AlertWords:
    def __init__(self, alert: Alert, language: Language = "en") -> None:
        self._alert, self._language = alert, language

    def subject(self, subscription: str) -> str:
        alert = self._alert
        return self._say(
            f"{alert.reason}_subject",
            name=subscription,
            headline=alert.headline,
            size=alert.size,
            posts=self._posts(),
        )

    def why(self) -> str:
        alert, posts = self._alert, self._posts()
        if not alert.posts:
            return ""  # only its event is left, which does not say
        if alert.reason in ("story", "watch"):
            found = self._say(alert.reason, posts=posts, watch=alert.watch or "")
        elif alert.usual is None:
            found = f"{posts}."
        else:
            found = self._say("usual" if alert.usual >= 1 else "rare", posts=posts, n=round(alert.usual))
        if not alert.follows:
            return found
        # A watch follows an alert on the same story, or its own last one, which may be on another.
        change = {"negative": "worse", "watch": "follows"}.get(alert.reason, "bigger")
        return f"{self._say(change, n=alert.follows)} {found}"

    def text(self, link: str | None, zone: tzinfo) -> str:
        """Why it fired, its number and time, the link, and its example posts."""
        alert = self._alert
        number = self._say("number", n=alert.number) if alert.number else ""
        time = f"{datetime.fromtimestamp(alert.ts, zone):%Y-%m-%d %H:%M} {zone}" if alert.ts else ""
        head = [self.why(), ", ".join(filter(None, [number, time])), link]
        return "\n\n".join(["\n".join(filter(None, head)), *map(quoted, alert.examples)])

    def _posts(self) -> str:
        """Their count, and the time that they took. Posts with equal times may be dated only to the day."""
        alert = self._alert
        posts = self._say("negative_posts" if alert.reason == "negative" else "posts", n=alert.posts)
        if alert.posts < 2 or not (alert.ts and alert.since) or (seconds := alert.ts - alert.since) <= 0:
            return posts
        if seconds >= 2 * HOUR:
            return self._say("in_hours", posts=posts, n=round(seconds / HOUR))
        return self._say("in_minutes", posts=posts, n=math.ceil(seconds / 60))

    def _say(self, key: str, **values: str | int) -> str:
        return fill_line(_PHRASES[key], self._language, **values)


def quoted(post: Message) -> str:
    """On one line, so that a post cannot pass for a line of the alert."""
    return one_line(" ".join(filter(None, ["•", post.author and f"{post.author}:", excerpt(post), post.url])))


def excerpt(post: Message) -> str:
    return cut_short(one_line(unescape(post.text)), _LONGEST_QUOTE)
