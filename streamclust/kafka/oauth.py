"""Tokens for OAUTHBEARER, by the client credentials grant (RFC 6749, section 4.4)."""

import threading
import time
from urllib.parse import quote

import httpx
import msgspec
from kafka import errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from streamclust.config import Settings
from streamclust.kafka import tls

_TIMEOUT = 3.0  # seconds; a client's connections all wait meanwhile
_RETRY = 5.0  # seconds between attempts while the old token lasts


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60.0


class NoToken(errors.KafkaConnectionError):
    """To the client, it is a connection that failed and is tried again."""

    def __str__(self) -> str:
        return f"no token from kafka_token_url: {self.args[0]}"


class TokenProvider(AbstractTokenProvider):
    """Renews a token at half its life, so a connection that logs in again never gets one about to end."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._token, self._renew_at, self._ends_at = "", 0.0, 0.0

    def token(self) -> str:
        with self._lock:
            if (now := time.monotonic()) >= self._renew_at:
                try:
                    grant = self._ask()
                except NoToken:
                    if time.monotonic() >= self._ends_at:
                        raise
                    self._renew_at = min(now + _RETRY, self._ends_at)
                else:
                    self._token = grant.access_token
                    self._renew_at, self._ends_at = now + grant.expires_in / 2, now + grant.expires_in
            return self._token

    def extensions(self) -> dict[str, str]:
        return self._settings.kafka_extensions

    def _ask(self) -> _Grant:
        settings = self._settings
        scope = {"scope": settings.kafka_scope} if settings.kafka_scope else {}
        user, secret = (quote(part or "", safe="") for part in (settings.kafka_user, settings.kafka_password))
        try:
            reply = httpx.post(
                str(settings.kafka_token_url),
                data={"grant_type": "client_credentials", **scope},
                auth=(user, secret),
                verify=tls.for_web(settings),
                timeout=_TIMEOUT,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NoToken(str(error) or type(error).__name__) from None
        # The body is never quoted, since it may hold a token.
        if not reply.is_success:
            raise NoToken(f"it answered {reply.status_code} {reply.reason_phrase}")
        try:
            return msgspec.json.decode(reply.content, type=_Grant, strict=False)
        except msgspec.DecodeError:
            raise NoToken("its answer has no access_token") from None
