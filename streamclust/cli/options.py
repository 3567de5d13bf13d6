"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamclust.errors import UserError

Config = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML file of settings.")]
Kafka = Annotated[str | None, Option("--kafka", metavar="HOST:PORT", help="Brokers, comma-separated.")]
Topic = Annotated[str | None, Option("--topic", metavar="T", help="The Kafka topic of messages.")]
Redis = Annotated[str | None, Option("--redis", metavar="URL", help="Such as redis://127.0.0.1:6379.")]
Listen = Annotated[str | None, Option("--listen", metavar="HOST:PORT", help="Where to serve HTTP.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Top = Annotated[int, Option("--top", min=1, metavar="N", help="How many to show.")]


def own_zone() -> str:
    """This machine's time zone. It is the default of --timezone where that sets how times are shown."""
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (KeyError, ValueError):
        text = "cannot tell this machine's time zone; give --timezone, such as Europe/Moscow"
        raise UserError(text) from None
