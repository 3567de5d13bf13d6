"""Counts a scheduled brief in a process of its own, so that it takes no time or memory of a worker's."""

import os
import sys

from msgspec import msgpack

from streamclust.brief.asking import LAST, Asked
from streamclust.brief.content import Brief
from streamclust.config import Settings
from streamclust.domain.schedule import Bookmark
from streamclust.errors import UserError
from streamclust.store import subscriptions
from streamclust.store.connection import connected

Question = tuple[Settings, tuple[str, ...], Bookmark, float]  # the names, where to begin and where to end
Answer = tuple[Brief, Bookmark] | str  # or why there is no brief


def answer(settings: Settings, names: tuple[str, ...], bookmark: Bookmark, until: float) -> Answer:
    from streamclust.brief.subscribed import make_brief
    from streamclust.store.asking import asking_redis

    try:
        with connected(settings) as client:
            removed = [name for name in names[1:] if not subscriptions.find(client, name)]
            left = [name for name in names if name not in removed]
            asked = Asked(LAST, repr(until), bookmark=bookmark)
            brief, end = make_brief(client, asking_redis(client, settings, held=0), left, asked)
    except UserError as error:
        return str(error)
    brief.removed = removed
    return brief, end


if __name__ == "__main__":
    os.nice(5)
    sys.stdout.buffer.write(msgpack.encode(answer(*msgpack.decode(sys.stdin.buffer.read(), type=Question))))
