"""A destination gets one letter a second from all workers together, and none during a pause it asked for."""

import time

from streamclust.store import keys
from streamclust.store.connection import Client

GAP = 1.0  # seconds from the end of one try to the start of the next
PATIENCE = 5  # seconds for which a sender waits for its turn


def take(client: Client, tag: str, seconds: int) -> float:
    """Take the destination's turn for at most `seconds` and return 0, or return how long it stays busy."""
    key, deadline = keys.outbox(tag).turn, time.monotonic() + PATIENCE
    while not client.set(key, "", nx=True, ex=seconds):
        if time.monotonic() > deadline:
            return max(busy_for(client, tag), GAP)
        time.sleep(GAP / 20)
    return 0


def end(client: Client, tag: str, rest: float) -> None:
    client.set(keys.outbox(tag).turn, "", px=round(1000 * max(rest, GAP)))


def busy_for(client: Client, tag: str) -> float:
    return max(client.pttl(keys.outbox(tag).turn), 0) / 1000
