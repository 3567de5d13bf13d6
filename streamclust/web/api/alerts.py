"""A subscription's alert rules, its past alerts and a backtest."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from streamclust.delivery import listed, picked
from streamclust.domain.alert import AlertRules, Sensitivity
from streamclust.domain.notice import Notice, notice_of
from streamclust.domain.schedule import Language
from streamclust.export import Pace
from streamclust.formats.times import read_zone
from streamclust.store import past_alerts, subscriptions
from streamclust.web.api.common import Source, json
from streamclust.web.api.schema import answers
from streamclust.web.exporting import export
from streamclust.web.snapshot import Snapshot

router = APIRouter(tags=["alerts"])

Limit = Annotated[int, Query(ge=1, le=1000, description="Alerts, at most.")]


class RulesChange(BaseModel, extra="forbid"):
    sensitivity: Sensitivity = Field("normal", description="To spikes and surges.")
    watches: list[str] = Field([], description="Queries, of which one matching post alerts.")
    destinations: list[str] | None = Field(None, description="Names from the settings; null is all of them.")
    language: Language = Field("en", description="Of emails and chat messages.")
    timezone: str = Field("UTC", min_length=1, max_length=64, description="Of the time in them.")

    def rules(self) -> AlertRules:
        from streamclust.text.watch_queries import checked_watches  # its parser is slow to import

        read_zone(self.timezone)
        names = None if self.destinations is None else tuple(dict.fromkeys(self.destinations))
        return AlertRules(
            self.sensitivity, checked_watches(self.watches), names, self.language, self.timezone
        )


class AlertPage(msgspec.Struct):
    """The newest of `total` alerts, newest first."""

    total: int
    alerts: list[Notice]


@router.get("/subscriptions/{name}/alerts", **answers(AlertPage))
def list_alerts(backend: Source, name: str, limit: Limit = 100) -> Response:
    """The last 100 alerts, whether or not they were sent anywhere."""
    found = past_alerts.listed(backend.client, name)
    notices = [notice_of(alert, name, backend.settings.public_url) for alert in found[:limit]]
    return json(AlertPage(len(found), notices))


@router.get("/subscriptions/{name}/alerts/rules", **answers(AlertRules))
def get_alert_rules(backend: Source, name: str) -> Response:
    """What a subscription alerts on, and where to."""
    return json(subscriptions.require(backend.client, name).alerts)


@router.put("/subscriptions/{name}/alerts/rules", **answers(AlertRules))
def set_alert_rules(backend: Source, name: str, change: RulesChange) -> Response:
    """Replace the rules. They hold for the posts that come from now on."""
    rules = change.rules()
    picked(listed(backend.client, backend.settings), rules.destinations or ())
    return json(subscriptions.change_alerts(backend.client, name, lambda _: rules))


@router.post("/subscriptions/{name}/alerts/backtest", **answers(AlertPage))
async def backtest_alerts(
    backend: Source, request: Request, name: str, change: RulesChange, limit: Limit = 100
) -> Response:
    """What these rules would have raised on the kept posts. Nothing is saved or sent."""
    rules = change.rules()

    def run(_: object, snapshot: Snapshot, pace: Pace) -> AlertPage:
        from streamclust.engine.backtest import backtest, replayed

        facts = snapshot.view.facts
        found = backtest(pace(replayed(facts)), rules, facts.window.analyzer, backend.settings)
        return AlertPage(len(found), [notice_of(alert, name) for alert in found[::-1][:limit]])

    if not (done := await export(backend.views, name, run, request.is_disconnected)):
        return Response(status_code=204)  # the reader has left
    done[0].close()
    return json(done[1])
