"""The commands as a user runs them, also with wrong settings."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec
import pytest
from rich.console import Console
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.cli.tables import stories_table
from streamclust.config import Settings, load_settings
from streamclust.domain.message import Message
from streamclust.domain.story import FrontPage, Story
from streamclust.errors import UserError
from streamclust.store import reader, subscriptions
from streamclust.store.connection import connected
from tests.servers import RedisServer, free_port
from tests.service.harness import Service, environment, fails, posts, succeeds

ROOT = Path(__file__).parents[2]


def test_from_a_file_through_kafka_to_headlines(kafka, redis_url, tmp_path):
    file = tmp_path / "posts.jsonl"
    file.write_text("\n".join(map(json.dumps, posts(1200))))
    settings = Settings(kafka=kafka, topic=f"not-there-yet-{free_port()}", redis=redis_url)
    with Service(settings, tmp_path) as service:
        succeeds(settings, "subscribe", "acme")
        assert "no worker" in succeeds(settings, "status")
        worker = service.start()
        worker.logged("does not exist yet")
        succeeds(settings, "feed", str(file))
        service.counts_exactly(200, "acme")

        service.subscribe("late", since="latest")
        line = [sys.executable, "-m", "streamclust", "headlines", "late", "--json", "--follow"]
        with subprocess.Popen(line, env=environment(settings), stdout=subprocess.PIPE) as following:
            assert json.loads(following.stdout.readline())["matched"] == 0
            with worker.frozen():  # or the first page may count only some of them
                service.send(posts(30, 1200))
            assert (
                next(page for page in map(json.loads, following.stdout) if page["matched"])["matched"] == 30
            )
            following.kill()

        service.counts_exactly(205, "acme")
        page = json.loads(succeeds(settings, "headlines", "acme", "--json"))
        assert page == json.loads(service.client.get("streamclust:{acme}:headlines"))
        assert page["stories"][0]["headline"].split()[1] in succeeds(
            settings, "headlines", "acme", "--top", "1"
        )
        [acme, _] = json.loads(succeeds(settings, "status", "--json"))["subscriptions"]
        assert (acme["name"], acme["matched"], acme["lag"]) == ("acme", 205, 0)
        assert all("time" in json.loads(line) for line in worker.log().splitlines())
        for name in ("acme", "late"):
            succeeds(settings, "unsubscribe", name)
        assert set(service.client.keys()) == {b"streamclust:working", b"streamclust:models"}


@pytest.mark.parametrize(
    ("wrong", "arguments", "says"),
    [
        ({"redis": "redis://:secret@127.0.0.1:{port}"}, ["status"], "cannot reach Redis"),
        ({"redis": "localhost:secret"}, ["status"], "write redis://"),
        ({"redis": "redis+sentinel://:secret@127.0.0.1:{port}/main"}, ["status"], "cannot reach Redis"),
        ({"redis": "redis://127.0.0.1:{port}?password=my@secret"}, ["status"], "cannot reach Redis"),
        ({"kafka": "127.0.0.1:{port}"}, ["run"], "cannot reach Kafka"),
        ({"kafka": "127.0.0.1:port"}, ["run"], "HOST:PORT"),
        ({}, ["run", "--topic", "two words"], "topic"),
        ({}, ["route"], "--routed-topic"),
        ({}, ["headlines", "nobody"], "no subscription 'nobody'"),
        ({}, ["unsubscribe", "nobody"], "no subscription 'nobody'"),
    ],
)
def test_a_mistake_gets_one_line(redis_url, wrong, arguments, says):
    given = {name: text.format(port=free_port()) for name, text in wrong.items()}
    line = fails(Settings(**{"redis": redis_url} | given), *arguments)
    assert says in line
    assert "secret" not in line


@pytest.mark.parametrize("setting", ["kafka_ca", "kafka_cert", "kafka_key"])
def test_a_certificate_without_tls_is_refused_before_a_password_goes_out_in_the_clear(setting):
    with pytest.raises(UserError, match=setting):
        load_settings(**{setting: "some.pem"})


@pytest.mark.parametrize(
    "wrong", [{"failover": "10"}, {"retention": 30}, {"kafka_sasl": "x"}, {"retension": "3d"}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        load_settings(**wrong)


def test_a_redis_that_may_evict_is_refused_with_the_fix(kafka, tmp_path):
    with RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server:
        assert "maxmemory-policy noeviction" in fails(Settings(kafka=kafka, redis=server.url), "run")


def test_the_example_lists_every_setting_with_its_default():
    example = ROOT / "config" / "streamclust.toml"
    assert load_settings(example) == Settings()
    uncommented = tomllib.loads(re.sub(r"(?m)^# (\w+ = )", r"\1", example.read_text()))
    assert msgspec.convert(uncommented | {"kafka_tls": True}, Settings)
    assert set(uncommented) == set(Settings.__struct_fields__)


def test_a_flag_wins_over_a_variable_and_that_over_the_file(tmp_path, monkeypatch):
    file = tmp_path / "settings.toml"
    file.write_text('topic = "file"\ngroup = "file"\nkafka = "file"')
    monkeypatch.setenv("STREAMCLUST_TOPIC", "variable")
    monkeypatch.setenv("STREAMCLUST_KAFKA", "variable")
    settings = load_settings(file, kafka="flag", topic=None)
    assert (settings.kafka, settings.topic, settings.group) == ("flag", "variable", "file")


def test_a_headline_stays_text_in_the_terminal():
    text = "[red]a[/red] \x1b]0;title\x07 :smile:"
    counts = {
        "size": 1,
        "texts": 1,
        "authors": 0,
        "activity": [],
        "score": 1,
        "first_seen": 0,
        "last_seen": 0,
    }
    story = Story(
        id=1,
        macro=1,
        headline=text,
        macro_headline=text,
        keywords=[text],
        first_message=Message(text),
        **counts,
    )
    console = Console(width=200, color_system=None)
    with console.capture() as shown:
        console.print(stories_table(FrontPage(subscription="[b]", updated=0, matched=1, stories=[story])))
    assert shown.get().count("[red]a[/red] ]0;title :smile:") == 2
    assert "\x1b" not in shown.get()


def test_headlines_says_when_the_topic_has_not_been_read_yet(redis_url):
    with connected(Settings(redis=redis_url)) as client:
        subscriptions.add(client, "acme")
        reader.note_worker(client, is_stalled=False, is_leaving=False)
    assert (
        "still reading the topic"
        in CliRunner().invoke(app, ["headlines", "acme", "--redis", redis_url]).stderr
    )
