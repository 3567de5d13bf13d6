"""What is sent, and the error of a try that failed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from streamclust.config import DAY
from streamclust.errors import UserError

LONGEST_TRY = 40  # seconds, with the wait for a turn
_CHAT_LIMIT = 4000  # UTF-16 units. Telegram refuses over 4,096, and Slack splits a text over 4,000
_MENTION = re.compile(r"(?<![A-Za-z0-9/])@")  # not in an email address or a link


class Attachment(NamedTuple):
    name: str
    content: bytes


class Letter(NamedTuple):
    id: str  # the same at every try, so that a webhook can drop repeats
    subject: str
    text: str  # plain, whatever it holds
    html: str | None = None  # an email's body in place of `text`
    attachment: Attachment | None = None  # for email and Telegram
    fields: object = None  # a plain webhook's JSON in place of the id, subject and text

    def for_chat(self) -> str:
        # Chats ring whoever is named after an @, unless an invisible joiner follows it.
        whole = _MENTION.sub("@\u2060", f"{self.subject}\n{self.text}".strip())
        cut = whole.encode("utf-16-le")[: 2 * _CHAT_LIMIT - 2].decode("utf-16-le", "ignore")
        return whole if cut == whole else f"{cut}…"


class Undelivered(UserError):
    """Its text is the reason, and is fit for a log."""

    def __init__(self, reason: str, *, permanent: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.permanent = permanent  # the same letter would be refused again
        self.retry_after = min(max(retry_after, 0), DAY)  # seconds, if the receiver asked for a pause


def refuses_for_good(status: int) -> bool:
    """Whether an HTTP status blames the request, and not the moment."""
    return 400 <= status < 500 and status not in (408, 425, 429)


def without_secrets(words: str, secrets: Iterable[str | None]) -> str:
    """A receiver's own words as one short line. It may have quoted its address or password."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        words = words.replace(secret, "***")
    return " ".join(words.split())[:200]
