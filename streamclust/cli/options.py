"""Options that several commands share."""

from datetime import tzinfo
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
Zone = Annotated[
    str | None,
    Option("--timezone", metavar="ZONE", help="Of days and dates: Europe/Moscow. [default: this machine's]"),
]


def zone(timezone: str | None) -> tzinfo:
    """The zone in which a command reads the dates of --since and --until, and shows times and days."""
    from streamclust.formats.times import read_zone

    return read_zone(zone_name(timezone))


def zone_name(timezone: str | None) -> str:
    """That of --timezone, or else this machine's."""
    from tzlocal import get_localzone_name

    try:
        return timezone or get_localzone_name() or "UTC"
    except (KeyError, ValueError):
        text = "cannot tell this machine's time zone; give --timezone, such as Europe/Moscow"
        raise UserError(text) from None
