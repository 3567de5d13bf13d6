"""Sending a letter to a destination of the settings: an email address, a chat or a webhook."""

from streamclust.delivery import through_apprise, webhooks
from streamclust.delivery.addresses import Destination, chosen, destinations, listed, picked
from streamclust.delivery.letter import LONGEST_TRY, Attachment, Letter, Undelivered
from streamclust.store import turns
from streamclust.store.connection import Client

__all__ = [
    "LONGEST_TRY",
    "Attachment",
    "Destination",
    "Letter",
    "Undelivered",
    "chosen",
    "destinations",
    "listed",
    "picked",
    "send",
]


def send(client: Client, destination: Destination, letter: Letter) -> None:
    """Try once, in the destination's turn, or raise `Undelivered`. All workers take the same turns."""
    if busy_for := turns.take(client, destination.tag, LONGEST_TRY):
        raise Undelivered("the destination is busy, or asked for a pause", retry_after=busy_for)
    rest = 0.0
    try:
        if destination.kind in ("webhook", "slack"):
            webhooks.post(destination, letter)
        else:
            through_apprise.notify(destination, letter)
    except Undelivered as error:
        rest = error.retry_after
        raise
    finally:
        turns.end(client, destination.tag, rest)
