"""Posting a letter as JSON, plain or in Slack's shape."""

import html
import re

import httpx
import msgspec

from streamclust.delivery.addresses import Destination
from streamclust.delivery.letter import Letter, Undelivered, refuses_for_good
from streamclust.formats.times import seconds_to_wait

TIMEOUT = 10  # seconds for each of connecting, sending and waiting
_SLACK_ERROR = re.compile(rb"[a-z_]{1,60}")  # such as channel_is_archived. A longer answer may quote the URL


def post(destination: Destination, letter: Letter) -> None:
    slack = destination.kind == "slack"
    headers = {"Content-Type": "application/json", "Idempotency-Key": letter.id}
    body = msgspec.json.encode(_for_slack(letter) if slack else _plain(letter))
    try:
        with httpx.stream("POST", destination.url, content=body, headers=headers, timeout=TIMEOUT) as reply:
            if reply.is_success:
                return
            words = _SLACK_ERROR.fullmatch(next(reply.iter_bytes(), b"")) if slack else None
    except httpx.HTTPError as error:
        raise Undelivered(type(error).__name__) from None
    raise Undelivered(
        f"HTTP {reply.status_code}" + (f" {words[0].decode()}" if words else ""),
        permanent=refuses_for_good(reply.status_code),
        retry_after=seconds_to_wait(reply.headers.get("Retry-After", "")),
    )


def _plain(letter: Letter) -> object:
    return letter.fields or {"id": letter.id, "subject": letter.subject, "text": letter.text}


def _for_slack(letter: Letter) -> object:
    # Escaped, or a post that holds <!channel> would ring everybody.
    return {"text": html.escape(letter.for_chat(), quote=False), "mrkdwn": False, "unfurl_links": False}
