"""The service's pages of the manual: their examples run, and their tables are complete."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec
import pytest

from streamclust.config import Settings, load_settings
from streamclust.delivery import destinations
from streamclust.delivery.through_apprise import service_of
from streamclust.domain.notice import Notice
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from tests.memory_topic import MemoryTopic
from tests.service.harness import Service, environment, posts, succeeds

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page(name))


def commands(name, program):
    lines = (shlex.split(line, comments=True) for line in "".join(examples(name, "sh")).splitlines())
    return [words[1:] for words in lines if words[0] == program]


def first_lines(count, line, **options):
    """Of a command that may not end by itself."""
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            return "".join(process.stdout.readline() for _ in range(count))
        finally:
            process.kill()


@pytest.mark.skipif(not shutil.which("redis-cli"), reason="needs redis-cli")
def test_the_kafka_and_redis_examples_run(kafka, topic, redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.jsonl").write_text("\n".join(map(json.dumps, posts(300, 600))).replace("acme", "Sberbank"))
    run, subscribe, feed, headlines, status = commands("kafka", "streamclust")
    rejected, front_page, events = commands("kafka", "redis-cli") + commands("redis", "redis-cli")
    settings, redis_cli = Settings(kafka=kafka, topic=topic, redis=redis_url), ["redis-cli", "-u", redis_url]
    with Service(settings, tmp_path) as service:
        service.start(run[0])
        succeeds(settings, *subscribe)
        succeeds(settings, *feed)
        service.send([b"{oops", *map(str.encode, examples("kafka", "json"))])
        service.counts_exactly(51, "Sberbank")
        follow = [sys.executable, "-m", "streamclust", *headlines]
        assert "51 messages" in first_lines(1, follow, env=environment(settings))
        assert re.search(r"Sberbank .* 51 ", succeeds(settings, *status))
        assert "not_json" in first_lines(3, [*redis_cli, *rejected])
        assert json.loads(first_lines(1, [*redis_cli, *front_page]))["matched"] == 51
        assert '"story"' in first_lines(4, [*redis_cli, *events[:-1], "0"])  # from the start, not from now


def test_the_alerts_examples_have_the_real_shapes():
    [settings], [alert] = examples("alerts", "toml"), examples("alerts", "json")
    found = destinations(load_settings(**tomllib.loads(settings))).values()
    assert {one.kind for one in found} == {"email", "telegram", "slack", "webhook"}
    assert all(service_of(one) for one in found if one.kind in ("email", "telegram"))
    assert msgspec.to_builtins(msgspec.json.decode(alert, type=Notice)) == json.loads(alert)


def test_every_setting_is_listed():
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in page("configuration")] == []


def test_the_metrics_listed_are_those_served(redis_client, redis_settings):
    served = Worker(MemoryTopic(), ClusteringJob(redis_client, redis_settings)).probe("metrics")[1].decode()
    section = page("operations").partition("## Metrics")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)", "".join(re.findall(r"(?m)^\|([^|]+)", section)))
    assert set(listed) == set(re.findall(r"# TYPE streamclust_(\w+)", served))
