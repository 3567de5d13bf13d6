"""A subscription's categories and the comparison, through the API and the commands."""

import csv
import io
import json
from collections import Counter

import httpx
import msgspec
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.errors import UserError
from streamclust.store import subscriptions
from tests.categories.posts import CATEGORIES, DAY, NOON
from tests.web.categorised import STREAM, filled

BODY = {"categories": msgspec.to_builtins(CATEGORIES)}


@pytest.fixture
def run(site):
    def run(*words):
        return CliRunner().invoke(app, [*words, "--redis", site.redis.url], catch_exceptions=False).stdout

    return run


def counts(breakdown):
    return {one["name"]: one["count"] for one in breakdown["categories"]}


def test_a_category_has_one_count_wherever_it_is_shown(airline, run):
    period = {"since": NOON + 9 * DAY, "until": NOON + 12 * DAY}
    expected = Counter(post.label for post in STREAM if period["since"] <= post.ts <= period["until"])
    found = airline.get("breakdown", **period, timezone="Asia/Tokyo")
    assert counts(found) == expected
    assert found["earlier_is_whole"]
    flags = [f"--{end}={time}" for end, time in period.items()]
    assert (
        json.loads(run("categories", "show", airline.name, *flags, "--timezone=Asia/Tokyo", "--json"))
        == found
    )
    for one in found["categories"]:
        chosen = period | {"category": one["name"]}
        listed, chart = airline.get("stories", top=1000, **chosen), airline.get("volume", **chosen)
        assert sum(story["size"] for story in listed["stories"]) == sum(chart["others"]) == one["count"]
        assert listed["totals"]["tone"] == one["tone"]
        export = airline.http.get("export", params=chosen | {"what": "messages"}).content.decode("utf-8-sig")
        assert [row["category"] for row in csv.DictReader(export.splitlines())] == [one["name"]] * one[
            "count"
        ]
    exported = run("export", airline.name, "--messages=-", "--format=jsonl", "--category=bags", *flags)
    assert len(exported.splitlines()) == expected["Bags"]
    assert airline.http.get("stories", params={"category": "Gone"}).json()["code"] == "unknown_category"


def test_share_of_voice(site, airline, rival, run):
    names = [airline.name, rival.name]
    found = httpx.get(f"{site.url}/api/share", params={"name": names}, timeout=120).json()
    assert json.loads(run("share", *names, "--timezone=UTC", "--json")) == found
    first, second = found["subscriptions"]
    assert [(one["count"], one["share"]) for one in (first, second)] == [(240, 0.8), (60, 0.2)]
    assert (first["daily"][10], second["daily"][10], second["daily_share"][10]) == (
        16,
        8,
        pytest.approx(1 / 3),
    )
    assert (second["starts_on"], second["categories_of"]) == ("2023-11-23", airline.name)
    assert (first["starts_on"], first["categories_of"]) == (None, None)
    assert counts(second["breakdown"]) == Counter(post.label for post in STREAM[120::2])
    shown = " ".join(run("share", *names, "--timezone=UTC").split())
    assert "Heron & Co 60 20.0%" in shown
    assert "Heron & Co has no messages before 2023-11-23." in shown
    file = httpx.get(f"{site.url}/api/share", params={"name": names, "format": "xlsx"}).content
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(file)).get_sheet_by_index(0, load_merged_cells=False)
    assert [row[1:3] for row in sheet.to_python()[1:]] == [[240, 0.8], [60, 0.2]]
    assert httpx.get(f"{site.url}/api/share", params={"name": [airline.name, "Nobody"]}).status_code == 404


def test_expired_messages_are_counted_but_in_no_category(site):
    watch = site.watch().fill().post("My luggage is lost", 40, NOON).settle()  # years later
    watch.http.put("categories", json=BODY).raise_for_status()
    found = watch.get("breakdown")
    assert (found["total"], found["expired"], counts(found)["Bags"]) == (40, 26, 40)
    assert found["tone"] == watch.get("totals")["tone"]
    assert sum(sum(day.values()) for day in found["daily"]) + found["undated"] == 66
    assert watch.get("totals", category="other")["messages"] == 0


def test_two_editors_do_not_overwrite_each_other(site):
    watch = site.watch()
    seen = watch.get("categories")["version"]

    def put(name, version=None):
        body = {"categories": [{"name": name, "examples": "bag"}]}
        return watch.http.put(
            "categories", json=body, headers={"if-match": f'"{version}"'} if version else {}
        )

    assert put("First", seen).status_code == put("First", seen).status_code == 200  # a retry is harmless
    assert put("Second", seen).status_code == put("Second").status_code == 412
    assert counts(watch.get("breakdown")) == {"First": 0, "other": 0}
    assert (
        put("Second", watch.get("categories")["version"]).status_code == put("Third", "*").status_code == 200
    )
    assert counts(watch.get("breakdown")) == {"Third": 0, "other": 0}
    subscriptions.remove(site.redis.client, watch.name)
    assert put("Fourth", "*").status_code == 404
    subscriptions.add(site.redis.client, watch.name)
    assert watch.get("categories")["categories"] == []


def test_the_commands_lose_no_category_unasked(site, run, tmp_path):
    name = filled(site, STREAM[:100], defined=()).name
    run("categories", "set", name, "auto")
    proposed = run("categories", "propose", name)
    assert run("categories", "list", name) == proposed
    run("categories", "add", name, "Food", "meal", "snack")
    (file := tmp_path / "ours.toml").write_text(proposed)
    for change in (["set", name, str(file)], ["add", name, "food", "coffee"]):
        with pytest.raises(UserError, match="would change or drop 'Food'"):
            run("categories", *change)
    assert run("categories", "add", name, "Food", "coffee", "--replace").startswith(
        '- "Food" = "meal snack"\n+ "Food" = "coffee"\n'
    )
    run("categories", "remove", name, "FOOD")
    assert run("categories", "list", name) == proposed
