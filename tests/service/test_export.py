"""`export` reads a period as the page and the API do."""

import json

import pytest
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.config import HOUR
from streamclust.errors import UserError
from tests.service.harness import succeeds

NOON = 1_709_294_400  # on 1 March 2024, in UTC


def test_a_period_counts_back_from_the_newest_message(bench):
    def ids(*options):
        line = [
            "export",
            "all",
            "--messages",
            "-",
            "--format",
            "json",
            "--redis",
            bench.settings.redis,
            *options,
        ]
        return [one["id"] for one in json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)]

    bench.send([{"id": hour, "text": "Ferry runs aground", "ts": NOON + hour * HOUR} for hour in range(4)])
    with bench.working():
        bench.counts(4)
    assert ids("--since", "90m") == [2, 3]
    assert ids("--since", "2024-03-01 15:30", "--timezone", "Europe/Moscow") == [1, 2, 3]
    with pytest.raises(UserError, match="since must be earlier than until"):
        ids("--since", "2024-03-02", "--until", "2024-03-01")


def test_every_command_reads_a_date_in_the_machines_zone(bench, monkeypatch):
    def answer(*line):
        return json.loads(succeeds(bench.settings, *line, "--since", "2024-03-01 15:30"))

    bench.send([{"id": hour, "text": "Ferry runs aground", "ts": NOON + hour * HOUR} for hour in range(6)])
    with bench.working():
        bench.counts(6)
    monkeypatch.setenv("TZ", "Europe/Moscow")
    assert answer("export", "all", "--format", "json")["totals"]["messages"] == 5
    assert answer("brief", "all", "--format", "json")["subject"]["totals"]["posts"] == 5
    assert answer("share", "all", "--json")["subscriptions"][0]["breakdown"]["total"] == 5
    assert answer("export", "all", "--format", "json", "--timezone", "UTC")["totals"]["messages"] == 2
