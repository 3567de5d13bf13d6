"""Email and Telegram. Apprise tells why a try failed only in its log, so the reason is read from there."""

import logging
import mimetypes
import re
from typing import TYPE_CHECKING

from streamclust.delivery.addresses import Destination
from streamclust.delivery.letter import Letter, Undelivered, refuses_for_good, without_secrets

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT = 30  # seconds for the whole try

_TELEGRAM_REFUSAL = re.compile(r"Failed to send Telegram [^:]*(?::\d+)?: (.*?),? ?error=(\d+)")
_TELEGRAM_PAUSE = re.compile(r"(?s)Response Details:.*retry_after\W+(\d+)")
_SMTP_REFUSAL = re.compile(r"""(?:Socket Exception: .*?\(|SMTP recipient .* )([45]\d\d),? b['"](.*?)['"]""")
_SOCKET_ERROR = re.compile(r"Socket Exception: (.*)")

# Its lines quote addresses and letters, so they stay out of our log.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)


def notify(destination: Destination, letter: Letter) -> None:
    from apprise import Apprise
    from apprise.attachment.memory import AttachMemory

    service, attached = service_of(destination), None
    if file := letter.attachment:
        attached = AttachMemory(file.content, file.name, mimetypes.guess_type(file.name)[0])
    if destination.kind == "telegram":
        title, body, form = "", letter.for_chat(), "text"
    else:
        # A mail reader would decode =?...?= in a subject, unless an invisible joiner parts it.
        title = letter.subject.replace("=?", "=\u2060?")
        body, form = (letter.html, "html") if letter.html else (letter.text, "text")
    with Apprise(service).notify(
        body, title, body_format=form, attach=attached, timeout=TIMEOUT, log_level=logging.DEBUG
    ) as result:
        if not result:
            secrets = [service.password, getattr(service, "bot_token", "").partition(":")[2]]
            raise _failure([entry.message for entry in result.logs()], secrets)


def service_of(destination: Destination) -> "NotifyBase":
    from apprise import Apprise

    service = Apprise.instantiate(destination.url)
    # With no chat named, Apprise would write to whoever wrote to the bot first.
    if service is None or not getattr(service, "targets", None):
        like = "mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS"
        like = like if destination.kind == "email" else "tgram://BOT_TOKEN/CHAT_ID"
        raise Undelivered(f"the address of {destination.name} must be like {like}", permanent=True)
    return service


def _failure(lines: list[str], secrets: list[str | None]) -> Undelivered:
    def found(pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next(filter(None, map(pattern.match, lines)), None)

    if refusal := found(_TELEGRAM_REFUSAL):
        words, status = refusal.groups()
        pause = found(_TELEGRAM_PAUSE)
        return Undelivered(
            without_secrets(f"HTTP {status} {words}", secrets),
            permanent=refuses_for_good(int(status)),
            retry_after=float(pause[1]) if pause else 0,
        )
    if refusal := found(_SMTP_REFUSAL):
        code, words = refusal.groups()
        return Undelivered(without_secrets(f"SMTP {code} {words}", secrets), permanent=code >= "500")
    error = found(_SOCKET_ERROR)
    return Undelivered(without_secrets(error[1], secrets) if error else "no answer")
