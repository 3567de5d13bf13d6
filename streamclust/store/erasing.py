"""Erasing posts from every subscription and every key."""

import time

from streamclust.config import Settings
from streamclust.domain.story import Erased
from streamclust.engine.facts.marks import author_mark, id_mark
from streamclust.errors import UserError
from streamclust.store import commits, dead_letters, edits, erasures, models, reader, subscriptions
from streamclust.store.claimed import Claimed
from streamclust.store.connection import Client
from streamclust.store.erasures import ErasureList
from streamclust.store.stream import chunks
from streamclust.store.stream import erasing as stream_erasing
from streamclust.store.subscriptions import Subscription, UnknownSubscription
from streamclust.text.analyzer import Analyzer

PATIENCE = 10.0  # seconds without a worker's progress, after which the rest is done here


def erase(
    client: Client,
    settings: Settings,
    *,
    id: str | None = None,
    source: str | None = None,
    author: str | None = None,
) -> Erased:
    """Erase the posts, and return once they are gone.

    Each worker erases from its own subscriptions. This process does it for those that have no worker.
    """
    mark, before = mark_for(id, source, author), reader.statuses(client)
    entry, erased = erasures.record(client, mark), ErasureList()
    erased.refresh(client)
    letters = dead_letters.blank(client, erased.all)
    has_stream = chunks.exists(client)
    from_stream = stream_erasing.erase(client) if has_stream else 0
    attended = {status.name for status in before if status.state != "no worker"}
    deadline, left, analyzer = time.monotonic() + PATIENCE, subscriptions.listed(client), None
    while waiting := _waiting(client, left, entry):
        if len(waiting) < len(left):
            deadline, left = time.monotonic() + PATIENCE, waiting
        for subscription in waiting:
            if subscription.name not in attended or time.monotonic() > deadline:
                analyzer = analyzer or models.analyzer(client, settings)
                _erase_here(client, subscription, analyzer, settings, erased)
        time.sleep(0.05)
    if has_stream:
        stream_erasing.rewrite_file(client)
    counts = {status.name: status.removed for status in before}
    after = {status.name: status.removed - counts.get(status.name, 0) for status in reader.statuses(client)}
    return Erased({name: count for name, count in after.items() if count > 0}, letters, from_stream)


def mark_for(id: str | None, source: str | None, author: str | None) -> int:
    if (id is None) == (author is None) or (source is not None and id is None):
        raise UserError(
            "name either an id, with its source if others use the same id, or an author", code="erasure_empty"
        )
    if not (author_mark(author) if id is None else id_mark(id, None)) or source == "":  # type: ignore[arg-type]
        raise UserError("the id, source or author to erase is empty", code="erasure_empty")
    return author_mark(author or "") if id is None else id_mark(id, source)


def _waiting(client: Client, listed: list[Subscription], entry: str) -> list[Subscription]:
    """The subscriptions that have yet to apply this erasure.

    One that has never read anything has nothing to erase, and its first worker will keep the posts out.
    """
    pairs = zip(listed, commits.checkpoints(client, listed), strict=True)
    return [
        one
        for one, at in pairs
        if at and at.cursors and erasures.order(at.erased_until) < erasures.order(entry)
    ]


def _erase_here(
    client: Client, subscription: Subscription, analyzer: Analyzer, settings: Settings, erased: ErasureList
) -> None:
    try:
        claimed = Claimed(client, subscription, analyzer, settings)
    except UnknownSubscription:
        return
    except UserError as error:
        raise UserError(f"cannot erase from {subscription.name!r}: {error}; then erase again") from None
    claimed.apply(edits.waiting(client, [subscription.name]).get(subscription.name, []), erased)
    page, last = claimed.page(), claimed.checkpoint.report
    report = claimed.report(lag=last.lag, catching_up=last.catching_up, committed=last.committed)
    commits.send(client, [claimed.seal(claimed.checkpoint.cursors, report, page)])
    claimed.committed()
