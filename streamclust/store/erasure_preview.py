"""What an erasure would remove. It changes nothing, and reads texts without analysing them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress

from streamclust.config import Settings
from streamclust.domain.message import Message, version
from streamclust.domain.story import ErasurePreview
from streamclust.engine.facts.marks import Erasure, Erasures, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.facts.stored import stored_messages
from streamclust.store import facts, models, subscriptions
from streamclust.store.connection import Client
from streamclust.store.stream import erasing as stream_erasing
from streamclust.store.subscriptions import UnknownSubscription
from streamclust.text.analyzer import Analyzer

EXAMPLES = 5


def preview(client: Client, settings: Settings, mark: int) -> ErasurePreview:
    erasures, analyzer = Erasures([Erasure(mark, time.time())]), models.analyzer(client, settings)
    found = ErasurePreview({}, 0, [])
    for messages in stream_erasing.covered(client, erasures):
        found.stream += len(messages)
        found.examples = _newest([*found.examples, *messages])
    for subscription in subscriptions.listed(client):
        for kept in _kept(client, subscription.name, analyzer, settings):
            if messages := list(compress(kept, erasures.cover(marks_of(rows_of(kept))))):
                found.removed[subscription.name] = found.removed.get(subscription.name, 0) + len(messages)
                found.examples = _newest([*found.examples, *messages])
    return found


def _kept(client: Client, name: str, analyzer: Analyzer, settings: Settings) -> Iterator[list[Message]]:
    with suppress(UnknownSubscription):  # it has just been removed
        yield from stored_messages(facts.read(client, name, analyzer, settings, for_view=True).fields)


def _newest(messages: Sequence[Message]) -> list[Message]:
    distinct = {version(message): message for message in messages if not message.deleted}
    return sorted(distinct.values(), key=lambda message: -(message.ts or 0))[:EXAMPLES]
