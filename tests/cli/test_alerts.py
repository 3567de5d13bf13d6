"""`alerts`, `alert-rules`, `past-alerts` and `destinations`, as a user runs them."""

import json

import msgspec
import pytest

from streamclust.errors import UserError
from streamclust.store import subscriptions
from streamclust.store.alerts import Outbox
from tests.cli.test_files import run
from tests.engine.test_alerts import outage, raised, usual


def test_alerts_prints_what_the_engine_raises_on_a_file_in_any_order(tmp_path):
    posts = [msgspec.structs.replace(post, id=n) for n, post in enumerate(usual(outage()))]
    (path := tmp_path / "posts.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(posts[::-1]))
    [expected], [line] = raised(posts), run("alerts", path, "--json").stdout.splitlines()
    alert = json.loads(line)
    assert alert.items() >= json.loads(msgspec.json.encode(expected)).items()
    assert alert.keys() >= {"id", "type", "subscription", "at"}
    assert alert["why"].startswith(
        f"{expected.posts} posts in 3 minutes, where the usual for this time of day"
    )
    assert expected.headline[:12] in run("alerts", path).stdout
    for flags in (["--sensitivity", "off"], ["--query", "-source:outage"]):
        assert run("alerts", path, "--json", *flags).stdout == ""


def test_a_file_with_no_times_says_so_and_can_be_watched(tmp_path):
    (path := tmp_path / "posts.txt").write_text("Клиент умер в отделении\nВсё хорошо\n", encoding="utf-8")
    result = run("alerts", path, "--watch", "умер")
    assert "1 post matched the watch query" in result.stdout and "need times" in result.stderr


def test_rules_change_only_where_they_are_named(redis_client, redis_url, receiver, monkeypatch):
    def rules(*flags):
        return json.loads(run("alert-rules", "банк", "--json", *flags).stdout)

    monkeypatch.setenv("STREAMCLUST_REDIS", redis_url)
    monkeypatch.setenv("STREAMCLUST_DESTINATIONS", f"desk={receiver.url}")
    subscriptions.add(redis_client, "банк")
    rules(
        "--watch", "умер", "--watch", "author:rbc", "--to", "desk", "--language", "ru", "--timezone", "+03:00"
    )
    subscriptions.add(redis_client, "банк", "другой")
    wanted = {"sensitivity": "high", "watches": ["author:rbc"], "destinations": ["desk"]}
    wanted |= {"language": "ru", "timezone": "+03:00"}
    assert rules("--sensitivity", "high", "--unwatch", "умер") == wanted
    for *flags, reason in [
        ("--to", "press", "no destination"),
        ("--watch", "(a", "bracket|parenthes"),
        ("--timezone", "Mars", "time zone"),
    ]:
        with pytest.raises(UserError, match=reason):
            rules(*flags)
    assert rules() == wanted
    assert (rules("--to-none")["destinations"], rules("--to-all")["destinations"]) == ([], None)
    assert "Sent to: desk" in run("alert-rules", "банк").stdout
    assert "No alerts" in run("past-alerts", "банк").stdout

    assert run("destinations").stdout == "desk: webhook\n"
    run("destinations", "--test", "desk")
    assert [letter["text"] for letter in receiver.taken] == ["The destination desk works."]


def test_commands_know_the_destinations_of_a_worker_with_other_settings(redis_client, redis_url, monkeypatch):
    monkeypatch.setenv("STREAMCLUST_REDIS", redis_url)
    subscriptions.add(redis_client, "банк")
    outbox = Outbox(redis_client, "tag")
    outbox.keep(["press"], "email")
    outbox.note_failure("SMTP 535 bad password")
    assert "Sent to: press\n" in run("alert-rules", "банк", "--to", "press").stdout
    assert run("destinations").stdout == "press: email. Its last alert failed: SMTP 535 bad password\n"
    with pytest.raises(UserError, match="--config"):
        run("destinations", "--test", "press")
