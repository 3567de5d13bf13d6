"""Logs as one JSON object a line, with the secrets of the settings masked."""

import json
import logging
import re
from datetime import UTC, datetime
from urllib.parse import unquote

from streamclust.config import Settings

_STANDARD = vars(logging.makeLogRecord({})).keys() | {"message", "asctime"}
_URL_PASSWORD = re.compile(r"://[^:/]*:(.+)@|password=([^&]+)")


class JsonLines(logging.Formatter):
    """What a call passes as `extra` becomes fields."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        addresses = [*settings.destinations.values(), *settings.webhooks, *settings.slack_webhooks]
        urls = filter(None, [settings.redis, settings.schema_registry, settings.kafka_token_url, *addresses])
        in_url = [part for url in urls for found in _URL_PASSWORD.findall(url) for part in found]
        passwords = [settings.kafka_password, settings.redis_password, settings.schema_registry_password]
        secrets = [settings.token, *passwords, *in_url]
        secrets += [*map(unquote, in_url), *addresses]
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": self._masked(record.getMessage()),
        }
        for name, value in vars(record).items():
            if name not in _STANDARD:
                line[name] = self._masked(value) if isinstance(value, str) else value
        if record.exc_info:
            line["traceback"] = self._masked(self.formatException(record.exc_info))
        return json.dumps(line, ensure_ascii=False, default=lambda value: self._masked(str(value)))

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("streamclust").setLevel(logging.INFO)
