"""Reading the alerts that the engine keeps among a subscription's facts."""

from streamclust.domain.alert import ALERT_FIELD, KEPT_ALERTS, LAST_ALERT_FIELD, Alert, read_kept
from streamclust.store import keys, subscriptions
from streamclust.store.connection import Client


def listed(client: Client, name: str) -> list[Alert]:
    """Newest first."""
    subscriptions.require(client, name)
    facts = keys.of(name).facts
    last = int(client.hget(facts, LAST_ALERT_FIELD) or 0)
    stored = client.hmget(facts, [ALERT_FIELD.format(n) for n in range(last, last - KEPT_ALERTS, -1)])
    return [read_kept(one).alert for one in stored if one]


def find(client: Client, name: str, number: int) -> Alert | None:
    stored = client.hget(keys.of(name).facts, ALERT_FIELD.format(number))
    return read_kept(stored).alert if stored else None
