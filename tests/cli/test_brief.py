"""`brief` and `schedule`, as a user runs them."""

import json

import msgspec
import pytest

from streamclust.errors import UserError
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import reader, subscriptions
from tests.brief.streams import DIVIDEND, FERRY, OUTAGE, Stream, eventful
from tests.cli.test_files import run
from tests.memory_topic import MemoryTopic
from tests.servers import until


def saved(stream, path):
    path.write_bytes(msgspec.json.Encoder().encode_lines(stream.messages))
    return path


def counted(*arguments):
    return json.loads(run("brief", *arguments, "--format", "json").stdout)


def test_a_file_needs_no_server(tmp_path):
    file = saved(eventful(), tmp_path / "otterbank.jsonl")
    text = run("brief", file, "--timezone", "Asia/Tokyo").stdout
    assert text.startswith(
        "# Brief: otterbank\n\n11 Mar, 18:00 – 12 Mar 2024, 18:00 (Asia/Tokyo)\n\n- **40 posts"
    )
    run("brief", file, "--language", "ru", "-o", tmp_path / "a.html", "-o", tmp_path / "a.xlsx")
    assert "Негативные сюжеты" in (tmp_path / "a.html").read_text("utf-8")
    assert (tmp_path / "a.xlsx").read_bytes().startswith(b"PK")


def test_competitors_are_other_files_or_queries(tmp_path):
    def posts(brief):
        return [(one["name"], one["totals"]["posts"]) for one in [brief["subject"], *brief["competitors"]]]

    ours, theirs = saved(eventful(), tmp_path / "ours.jsonl"), tmp_path / "theirs.jsonl"
    saved(Stream().post(FERRY, 7, 3).post(FERRY, 2, -5), theirs)
    assert posts(counted(ours, theirs)) == [("ours", 40), ("theirs", 7)]
    assert posts(counted(ours, "--query", "outage", "--query", "dividend")) == [
        ("outage", 9),
        ("dividend", 21),
    ]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--since", "last"], "only a subscription remembers"),
        (["--since", "soon"], "'soon' is not a time"),
        (["--timezone", "Moscow"], "unknown time zone"),
        (["-o", "brief.pdf"], "cannot tell the format"),
        (["--query", "zebra"], "no post with a date"),
        (["missing.csv"], "cannot .*missing.csv"),
        (["Sberbank"], "Sberbank is not"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, reason):
    with pytest.raises(UserError, match=reason):
        run("brief", saved(eventful(), tmp_path / "posts.jsonl"), *arguments)


def test_last_goes_on_from_the_last_brief_that_was_written(
    redis_client, redis_settings, tmp_path, monkeypatch
):
    def arrive(*post):
        before = len(stream.messages)
        for message in stream.post(*post).messages[before:]:
            topic.append(msgspec.json.encode(message))
        until(lambda: worker.step() or reader.status(redis_client, "all").matched == len(stream.messages))

    monkeypatch.setenv("STREAMCLUST_REDIS", redis_settings.redis)
    subscriptions.add(redis_client, "all", "*")
    stream, topic = Stream(), MemoryTopic()
    worker = Worker(topic, ClusteringJob(redis_client, redis_settings))
    arrive(DIVIDEND, 5, 10)
    assert counted("all")["subject"]["totals"]["posts"] == 5

    arrive(OUTAGE, 4, 2)
    arrive(FERRY, 3, 11)
    assert counted("all", "--since", "7d")["subject"]["totals"]["posts"] == 12
    with pytest.raises(UserError, match="No space left"):
        run("brief", "all", "--since", "last", "--format", "md", "-o", "/dev/full")
    second, third = (counted("all", "--since", "last") for _ in range(2))
    assert (second["subject"]["totals"]["posts"], second["late"]["posts"]) == (4, 3)
    assert (third["subject"]["totals"]["posts"], third["late"]) == (0, None)


def test_schedules_are_added_once_listed_and_removed(redis_client, redis_url, monkeypatch):
    monkeypatch.setenv("STREAMCLUST_REDIS", redis_url)
    monkeypatch.setenv("STREAMCLUST_DESTINATIONS", "press=http://127.0.0.1:9/a,board=http://127.0.0.1:9/b")
    subscriptions.add(redis_client, "acme")
    add = ["schedule", "add", "acme", "--on", "Mon", "--timezone", "Europe/Moscow"]
    run(*add, "--at", "8:00", "--to", "press")
    said = run(*add, "--at", "08:00", "--to", "board").stdout
    assert "acme: every Mon at 08:00 Europe/Moscow" in said
    [one] = json.loads(run("schedule", "list", "--json").stdout)
    assert (one["id"], list(one["deliveries"])) == (said.split()[0], ["board"])

    for wrong, reason in (
        (["--at", "25:00", "--to", "press"], "not a time of day"),
        (["--at", "8:00", "--to", "nobody"], "the settings have press, board"),
        (["globex", "--at", "8:00", "--to", "press"], "no subscription 'globex'"),
    ):
        with pytest.raises(UserError, match=reason):
            run(*add, *wrong)
    run("schedule", "remove", one["id"])
    assert run("schedule", "list").stdout.startswith("No schedules")
