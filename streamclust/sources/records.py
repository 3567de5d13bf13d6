"""One JSON record to messages."""

from collections.abc import Mapping

import msgspec

from streamclust.message import Message


class Rejected(Exception):
    """A record that gives no message."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Decoder:
    def __init__(self, fields: Mapping[str, str] | None = None) -> None:
        self._plain = msgspec.json.Decoder(Message)

    def decode(self, value: bytes | None) -> list[Message]:
        if not value:
            raise Rejected("empty")
        if len(value) > 4 << 20:
            raise Rejected("too_large")
        try:
            message = self._plain.decode(value)
        except msgspec.ValidationError:
            raise Rejected("no_text") from None
        except msgspec.DecodeError:
            raise Rejected("not_json") from None
        except UnicodeDecodeError:
            raise Rejected("not_utf8") from None
        except RecursionError:
            raise Rejected("too_deep") from None
        if not message.text.strip():
            raise Rejected("no_text")
        while message.ts is not None and message.ts > 1e11:
            message.ts /= 1000
        return [message]
