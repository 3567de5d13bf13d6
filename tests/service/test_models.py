"""Readers count with the workers' models, whatever their own settings say."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.store import models
from streamclust.text.classes import ClassModel
from streamclust.text.tone_model import ToneModel
from tests.servers import until

POSTS = [{"text": "The ferry leaves the harbour at nine", "ts": 1_700_000_000 + n} for n in range(3)]


@pytest.fixture
def gloomy(tmp_path):
    """A tone model that calls everything negative."""
    replace(ToneModel.load(), leanings=np.array([[0, 99]] * 2, np.float32)).save(tmp_path / "gloomy.tone")
    return tmp_path / "gloomy.tone"


def ask(bench, *arguments):
    result = CliRunner().invoke(app, [*arguments, "--redis", bench.settings.redis], catch_exceptions=False)
    return json.loads(result.stdout)


def negative_posts(bench):
    return [
        bench.page()["stories"][0]["tone"]["negative"],
        ask(bench, "export", "all", "--format", "json")["stories"][0]["tone"]["negative"],
        ask(bench, "categories", "show", "all", "--json")["tone"]["negative"],
        ask(bench, "brief", "all", "--format", "json")["subject"]["totals"]["tone"]["negative"],
    ]


def test_commands_and_the_front_page_follow_a_change_of_tone_model(bench, gloomy, monkeypatch):
    bench.send(POSTS)
    with bench.working(tone_model=str(gloomy)):
        bench.counts(3)
    assert negative_posts(bench) == [3] * 4

    monkeypatch.setenv("STREAMCLUST_TONE_MODEL", str(gloomy))
    with bench.working():
        until(lambda: not bench.page()["stories"][0]["tone"]["negative"])
    assert negative_posts(bench) == [0] * 4


def test_a_reader_needs_none_of_the_workers_files(bench, tmp_path):
    path = tmp_path / "own.classes"
    replace(ClassModel.load("en").only(np.arange(500)), source="own").save(path)
    bench.send(POSTS)
    with bench.working(models=(str(path), "ru")):
        bench.counts(3)
    path.unlink()
    found = models.analyzer(bench.client, bench.settings).models
    assert [model.source for model in found] == ["own", ClassModel.load("ru").source]
