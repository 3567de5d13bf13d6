"""The destinations of the settings. Their names may be shown, and their addresses are secrets."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import httpx

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store.alerts import DestinationReport, reports
from streamclust.store.connection import Client

T = TypeVar("T")
Kind = Literal["email", "telegram", "slack", "webhook"]

_KINDS: dict[str, Kind] = {
    "mailto": "email",
    "mailtos": "email",
    "tgram": "telegram",
    "slack+http": "slack",
    "slack+https": "slack",
    "http": "webhook",
    "https": "webhook",
}


@dataclass(frozen=True)
class Destination:
    name: str
    kind: Kind
    url: str = field(repr=False)

    @property
    def tag(self) -> str:
        """What stands for it in Redis."""
        return hashlib.sha256(self.url.encode()).hexdigest()[:16]


def destinations(settings: Settings) -> dict[str, Destination]:
    """By name. Those of `webhooks` and `slack_webhooks` are named by their place in the list."""
    found = [Destination(f"webhook-{n}", "webhook", url) for n, url in enumerate(settings.webhooks, 1)]
    found += [Destination(f"slack-{n}", "slack", url) for n, url in enumerate(settings.slack_webhooks, 1)]
    if taken := settings.destinations.keys() & {one.name for one in found}:
        raise UserError(f"{min(taken)} already names one of webhooks or slack_webhooks; choose another name")
    found += [_named(name, url.strip()) for name, url in settings.destinations.items()]
    for one in found:
        if one.kind in ("webhook", "slack") and not _is_whole(one.url):
            raise UserError(f"the address of {one.name} must be a whole http:// or https:// URL")
    return {one.name: one for one in found}


def chosen(settings: Settings, names: Iterable[str]) -> list[Destination]:
    return picked(destinations(settings), names)


def listed(client: Client, settings: Settings) -> dict[str, DestinationReport]:
    """Those of these settings and of the running workers, which may have been started with others."""
    own = [DestinationReport(one.name, one.kind) for one in destinations(settings).values()]
    return {one.name: one for one in own + reports(client)}


def picked(known: Mapping[str, T], names: Iterable[str]) -> list[T]:
    try:
        return [known[name] for name in dict.fromkeys(names)]
    except KeyError as error:
        name, have = error.args[0][:64], ", ".join(known) or "none"
        text = f"no destination is named {name!r}; the settings have {have}"
        raise UserError(text, code="unknown_destination", name=name) from None


def _named(name: str, url: str) -> Destination:
    kind = "slack" if url.startswith("https://hooks.slack.com/") else _KINDS.get(url.partition("://")[0])
    if not kind:
        starts = ", ".join(f"{scheme}://" for scheme in _KINDS)
        raise UserError(f"the address of {name} must begin with one of {starts}")
    return Destination(name, kind, url.removeprefix("slack+"))


def _is_whole(url: str) -> bool:
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        return parsed.scheme in ("http", "https") and bool(parsed.host)
    return False
