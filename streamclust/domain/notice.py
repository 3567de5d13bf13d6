"""An alert as programs get it: in a webhook, from the API, or as a line of `--json`."""

import hashlib
from urllib.parse import quote, urlencode

from msgspec.structs import asdict

from streamclust.config import HOUR
from streamclust.domain.alert import Alert
from streamclust.domain.alert_words import AlertWords


class Notice(Alert, kw_only=True):
    """
    Attributes:
        id: The same at every try, and for every destination.
        at: When it was committed, by the wall clock. In a backtest it is `ts`.
        why: What fired it, as an English sentence.
        link: To its posts on the page, if the page's address is known.
    """

    id: str
    type: str = "spiked"
    subscription: str
    at: float | None
    why: str
    link: str | None = None


def notice_of(
    alert: Alert, subscription: str, public_url: str | None = None, id: str = "", at: float | None = None
) -> Notice:
    return Notice(
        **asdict(alert),
        id=id or notice_id(subscription, f"{alert.number}:{alert.ts}"),
        subscription=subscription,
        at=at or alert.ts,
        why=AlertWords(alert).why(),
        link=public_url and f"{public_url.rstrip('/')}/#/{quote(subscription, safe='')}?{_view(alert)}",
    )


def notice_id(subscription: str, mark: str) -> str:
    return hashlib.sha256(f"{subscription}:{mark}".encode()).hexdigest()[:32]


def _view(alert: Alert) -> str:
    """A surge lies in many stories, so its link also selects its time, and the hour that followed."""
    view: dict[str, int | str] = {"story": alert.story}
    if alert.reason in ("volume", "negative") and alert.since and alert.ts:
        view |= {"since": int(alert.since), "until": int(alert.ts + HOUR)}
    return urlencode(view | ({"tone": "negative"} if alert.reason == "negative" else {}))
