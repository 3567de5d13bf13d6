"""`share` on files, and its workbook."""

import json
from collections import Counter

import pytest
from python_calamine import CalamineWorkbook

from streamclust.errors import UserError
from tests.brief.streams import FERRY, Stream, eventful
from tests.cli.test_brief import counted, saved
from tests.cli.test_files import run


@pytest.fixture
def ours(tmp_path):
    return saved(eventful(), tmp_path / "ours.jsonl")


@pytest.fixture
def categories(tmp_path):
    (path := tmp_path / "ours.toml").write_text('"=Cards" = "card payments"\nShips = "ferry passengers"')
    return path


def shared(*arguments):
    return json.loads(run("share", *arguments, "--timezone", "UTC", "--json").stdout)


def sheet(path, name):
    header, *rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_name(name, load_merged_cells=False).to_python()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_each_file_or_query_is_a_name(ours, tmp_path):
    def counts(found):
        return [(one["name"], one["count"]) for one in found["subscriptions"]]

    theirs = saved(Stream().post(FERRY, 7, 3), tmp_path / "theirs.jsonl")
    assert counts(shared(ours, theirs, "--since", "24h")) == [("ours", 40), ("theirs", 7)]
    assert counts(shared(ours, theirs, "--query", "ferry", "--query", "zebra")) == [
        ("ferry", 10),
        ("zebra", 0),
    ]


def test_a_competitor_whose_posts_are_undated_or_older_is_pointed_out(ours, tmp_path):
    undated = saved(Stream().post(FERRY, 7, 0, ts=None), tmp_path / "undated.jsonl")
    older = saved(Stream().post(FERRY, 7, 100), tmp_path / "older.jsonl")
    assert "undated: 7 messages have no date" in run("share", ours, undated, "--since", "24h").stdout
    brief = run("brief", ours, undated, older, "--timezone", "UTC").stdout
    assert "7 posts of undated have no date, and are not counted." in brief
    assert "older has had no post since 8 Mar 2024, 05:00, which is a gap of 4 days." in brief


def test_the_title_does_not_claim_a_last_day_that_is_left_out(ours):
    printed = run("share", ours, "--since", "2024-03-10", "--until", "2024-03-12", "--timezone", "Asia/Tokyo")
    assert "2024-03-10 00:00 to 2024-03-12 00:00" in printed.stdout


def test_it_agrees_with_cluster_and_with_the_brief(ours, categories):
    [whole] = shared(ours, "--categories", categories)["subscriptions"]
    clustered = run("cluster", ours, "--categories", categories, "--timezone", "UTC", "--json").stdout
    assert whole["breakdown"] == json.loads(clustered)["breakdown"]

    [day] = shared(ours, "--categories", categories, "--since", "24h")["subscriptions"]
    assert {one["name"]: one["count"] for one in day["breakdown"]["categories"]} == {
        one["name"]: one["posts"] for one in counted(ours, "--categories", categories)["categories"]
    }


def test_every_sheet_of_the_workbook_adds_up_to_the_same_counts(ours, categories, tmp_path):
    queries = ["--query", "otterbank", "--query", "ferry"]
    found = shared(ours, *queries, "--categories", categories, "-o", book := tmp_path / "share.xlsx")
    for name in ("Share of voice", "By day", "Categories", "Categories by day"):
        sums = Counter()
        for row in sheet(book, name):
            sums[row["name"]] += row["messages"]
        assert (
            sums
            == {one["name"]: one["count"] for one in found["subscriptions"]}
            == {"otterbank": 10, "ferry": 3}
        )
    first = sheet(book, "Categories")[0]
    assert (first["category"], first["negative"], first["share"]) == ("=Cards", 9, 0.9)
    assert {"note": "ferry has no messages before 2024-03-12."} in sheet(book, "Notes")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["-o", "share.pdf"], "end its name with .xlsx"), (["Sberbank"], "Sberbank is not")],
)
def test_mistakes_are_named(ours, arguments, reason):
    with pytest.raises(UserError, match=reason):
        run("share", ours, *arguments)
