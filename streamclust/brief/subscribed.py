"""A brief on subscriptions, for the command, the API and the schedule alike."""

import time
from collections.abc import Sequence
from functools import partial

from streamclust.brief.asking import LAST, Asked, distinct
from streamclust.brief.content import Brief
from streamclust.brief.counting import count_brief, count_coverage
from streamclust.domain.schedule import Bookmark
from streamclust.errors import UserError
from streamclust.store import briefs, reader, subscriptions
from streamclust.store.asking import Ask
from streamclust.store.connection import Client
from streamclust.store.subscriptions import UnknownSubscription


def make_brief(client: Client, ask: Ask, names: Sequence[str], asked: Asked) -> tuple[Brief, Bookmark]:
    """The brief, and the bookmark from which the next one would go on."""
    subject, *others = statuses = [reader.status(client, name) for name in distinct(names)]
    if not (subscription := subscriptions.find(client, subject.name)):
        raise UnknownSubscription(subject.name)
    if asked.bookmark and asked.bookmark.created != subscription.created:
        asked = asked._replace(bookmark=Bookmark(asked.bookmark.until))
    now = time.time()
    brief = ask(subject.name, partial(count_brief, name=subject.name, asked=asked, categories=(), now=now))
    brief.competitors = [
        ask(one.name, partial(count_coverage, name=one.name, period=brief.period, now=now)) for one in others
    ]
    for coverage, status in zip([brief.subject, *brief.competitors], statuses, strict=True):
        coverage.is_behind = status.state != "live"
    return brief, Bookmark(brief.until, brief.serial, subscription.created)


def keep_bookmark(client: Client, name: str, asked: Asked, new: Bookmark) -> None:
    """Call it once the brief is written. Only a `LAST` brief moves a bookmark that is already there."""
    if asked.since == LAST:
        if not briefs.move_bookmark(client, name, asked.bookmark, new):
            raise UserError(
                f"another brief on {name} has just taken these posts; ask again for those after it",
                code="brief_taken",
            )
    elif not asked.until:
        briefs.move_bookmark(client, name, None, new)
