"""How the brief and the comparison reach a view, whether a command, the server or a file holds it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from streamclust.config import Settings
from streamclust.store import models
from streamclust.store.connection import Client
from streamclust.store.mirror import Mirror

Ask = Callable[..., Any]
"""`ask(name, question, *arguments)` calls the question with the view of that name and the arguments."""


def asking_redis(client: Client, settings: Settings, *, held: int) -> Ask:
    """For a command. It opens each subscription when it is asked, and keeps the last `held` in memory."""
    analyzer = models.analyzer(client, settings)
    view = lru_cache(held)(lambda name: Mirror(client, name, analyzer, settings).view())
    return lambda name, question, *arguments: question(view(name), *arguments)
