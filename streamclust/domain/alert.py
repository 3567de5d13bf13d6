"""What a subscription alerts on, and what an alert says. Times are Unix seconds."""

from typing import Literal

import msgspec

from streamclust.domain.message import Mark, Message
from streamclust.domain.schedule import Language

KEPT_ALERTS = 100
ALERT_FIELD, LAST_ALERT_FIELD = "alert:{}", "alerts"  # among the facts: a `KeptAlert`, and the last number

Sensitivity = Literal["off", "low", "normal", "high"]
Reason = Literal["story", "volume", "negative", "watch"]


class AlertRules(msgspec.Struct, frozen=True):
    """
    Attributes:
        sensitivity: To spikes and surges. Watch queries alert even if it is `off`.
        watches: Queries, of which one matching post is enough.
        destinations: Names from the settings. None is all of them, and an empty list is none.
        language: Of emails and chat messages, which give the time in `timezone`.
    """

    sensitivity: Sensitivity = "normal"
    watches: tuple[str, ...] = ()
    destinations: tuple[str, ...] | None = None
    language: Language = "en"
    timezone: str = "UTC"


DEFAULT_RULES = AlertRules()


class Alert(msgspec.Struct, kw_only=True):
    """
    Attributes:
        number: A subscription's alerts are numbered from 1.
        story: The one with most of its posts, which had this `headline` and `size` then.
        ts: The stream's time when it fired, and `since` that of the first of its `posts`.
        usual: For a surge, how many such posts are usual in that long at that time of day, if that is known.
        watch: The query that its posts match.
        follows: The number of the last alert on the same incident, which has since grown, turned negative or
            met another rule. If a watch's matches have grown, it is that watch's last alert.
    """

    number: int = 0
    reason: Reason = "story"
    story: int
    headline: str
    size: int
    ts: float | None
    since: float | None = None
    posts: int = 0
    usual: float | None = None
    watch: str | None = None
    follows: int | None = None
    examples: list[Message] = []


class KeptAlert(msgspec.Struct, array_like=True):
    alert: Alert
    marks: tuple[Mark, Mark, Mark]  # of its headline's post


read_kept = msgspec.msgpack.Decoder(KeptAlert).decode
