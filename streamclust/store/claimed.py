"""A subscription that this process owns, with its engine. The engine is only a cache of what Redis holds."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import msgspec

from streamclust.config import Settings, seconds
from streamclust.domain.story import FrontPage
from streamclust.engine import Engine
from streamclust.store import alerts, commits, edits, erasures, events, facts, keys, models
from streamclust.store.commits import Claim, Commit, Cursor
from streamclust.store.connection import Client
from streamclust.store.erasures import ErasureList
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import Subscription, UnknownSubscription
from streamclust.text.analyzer import Analyzer

log = logging.getLogger(__name__)


class Claimed:
    """Making one takes the subscription from its former owner, and upgrades state in an older format.

    Raises:
        UnknownSubscription: It is gone.
    """

    def __init__(
        self,
        client: Client,
        subscription: Subscription,
        analyzer: Analyzer,
        settings: Settings,
        upkeep_timer: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._client, self._name = client, subscription.name
        self._claim = Claim(subscription, seconds(settings.retention))
        if not (checkpoint := self._claim.take(client)):
            raise UnknownSubscription(self._name)
        stored = facts.read(client, self._name, analyzer, settings)
        self.is_upgraded = stored.is_upgraded
        if stored.is_upgraded:
            # In one commit, so that a kill leaves the old format whole or the new one.
            commits.send(client, [self._claim.seal_upgrade(stored.fields)])
        self.checkpoint, self._erased_until = checkpoint, checkpoint.erased_until
        self._models = models.version(client)
        self.has_new_models = checkpoint.report.models != self._models
        self.engine = Engine(
            analyzer, settings, stored.fields, alerts=subscription.alerts, upkeep_timer=upkeep_timer
        )
        if self.engine.query is None and (query := client.hget(keys.of(self._name).state, "first_query")):
            self.engine.change_query(query.decode())
        self._settled, self._retracted = list[edits.Settled](), set[str]()
        self.is_awaited = False  # an edit or an erasure waits for its next commit

    def apply(self, waiting: Sequence[bytes], erased: ErasureList) -> bool:
        """Give the engine the waiting edits and the new erasures. True if there were any edits."""
        for entry in (new := waiting[len(self._settled) :]):
            self._settled.append(edits.settle(entry, self.engine.edit))
            if reason := self._settled[-1].receipt.detail:
                log.warning("An edit was refused: %s", reason, extra={"subscription": self._name})
        if erased.last != self._erased_until and erasures.order(erased.last) > erasures.order(
            self._erased_until
        ):
            if not self.engine.is_empty:
                self.engine.erase(erased.after(self._erased_until))
            self._erased_until, self.is_awaited = erased.last, True
        self.is_awaited |= bool(new)
        return bool(new)

    def page(self, *, regroup: bool = False, hurried: bool = False) -> FrontPage:
        stories = self.engine.publish(regroup=regroup, hurried=hurried)
        return FrontPage(
            subscription=self._name,
            updated=time.time(),
            matched=self.engine.matched,
            stories=stories,
            incomplete=self.engine.incomplete(),
        )

    def report(self, **worker: Any) -> WorkerReport:
        stats = self.engine.stats()._asdict()
        skipped = msgspec.structs.asdict(stats.pop("skipped"))
        return WorkerReport(**skipped, **stats, **worker, models=self._models)

    def seal(
        self,
        cursors: Mapping[str, Cursor],
        report: WorkerReport,
        page: FrontPage | None,
        *,
        with_facts: bool = True,
    ) -> list[Any]:
        """The request for the next commit. Call `committed` once Redis has taken it."""
        commit = Commit(cursors, report, self._erased_until, page=page, edits=self._settled)
        if with_facts:
            # The calls to Redis come first. They may fail, and `changes` gives each change only once.
            if retraction := self.engine.retraction:
                rewritten, headlines = events.retracted(self._client, self._name, retraction)
                self._retracted = headlines | retraction.sentences
                commit = commit._replace(rewritten=rewritten)
                alerts.retract(self._client, self._name, self._retracted)
            fields, new_events = self.engine.changes()
            commit = commit._replace(fields=fields, events=new_events)
        self._settled, self.is_awaited = [], False
        return self._claim.seal(commit)

    def committed(self) -> None:
        """Retract erased headlines from the outboxes once more.

        Until the commit, another worker could still queue an alert from an event that quoted them.
        """
        alerts.retract(self._client, self._name, self._retracted)
        self._retracted = set()
