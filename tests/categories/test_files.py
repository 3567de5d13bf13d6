"""Files of categories as people save them, and `cluster --categories`."""

import csv
import json

import msgspec
import pytest
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.domain.category import Category
from streamclust.errors import UserError
from streamclust.files.category_file import as_toml, read_categories
from tests.categories.posts import CATEGORIES, posts

CLEAN = '# Ours\n"Lost bag" = "lost luggage"\n"Очереди в отделениях" = "очередь долго стоять отделение"\n'
EXPECTED = (
    Category("Lost bag", "lost luggage"),
    Category("Очереди в отделениях", "очередь долго стоять отделение"),
)


def read(tmp_path, content):
    (path := tmp_path / "ours.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_categories(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1251"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace('"', ""),
        "[categories]\n" + CLEAN,
        "“Lost bag” = “lost luggage”  # a note\n\n«Очереди в отделениях»=«очередь долго стоять отделение»",
        'Lost bag = "lost luggage"\n"Очереди в отделениях" = ["очередь", "долго стоять", "отделение"]',
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("written", "query"),
    [
        ('""lost bag" OR luggage"', '"lost bag" OR luggage'),
        ('"lost bag" OR "no bag"', '"lost bag" OR "no bag"'),
        ("“bag -“paper bag””", "bag -“paper bag”"),
        ("'\"lost bag\" OR luggage'", '"lost bag" OR luggage'),
    ],
)
def test_the_quotes_of_a_phrase_are_kept(tmp_path, written, query):
    found = read(tmp_path, f"Bags = {written}")
    assert found == (Category("Bags", query),) == read(tmp_path, as_toml(found))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no categories"),
        ("# only a note\n", "has no categories"),
        ('Bags = "bag"\nBags = "luggage"', "two categories are named 'Bags'"),
        ('Bags = ""', "needs some example words"),
        ("Bags = 5", "its words in quotes"),
        ('Bags = "bag"\nDelays: late', "cannot read line 2"),
        ('Bags = "bag', "quotation mark has no pair"),
        ("Bags = " + "[" * 5000, "cannot read line 1"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "not plain text"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_file_says_why(tmp_path, content, cause):
    with pytest.raises(UserError, match=f"ours.toml: .*{cause}"):
        read(tmp_path, content)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"id": one.id, "text": one.text, "ts": one.ts, "category": "theirs"} for one in posts(200)]
    (tmp_path / "posts.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
    (tmp_path / "ours.toml").write_text(as_toml(CATEGORIES))
    return lambda flags: CliRunner().invoke(app, ["cluster", *flags.split()], catch_exceptions=False).stdout


def assigned(path):
    return [json.loads(line)["category"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("method", ["", "--method kmeans --k 3"])
def test_assignments_exports_and_the_table_agree(run, tmp_path, method):
    labels = [post.label for post in posts(200)]
    shown = run(
        f"posts.jsonl --categories ours.toml --assignments a.jsonl {method} "
        "--messages m.csv --messages m.jsonl"
    )
    exported = list(csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines()))
    assert assigned(tmp_path / "a.jsonl") == assigned(tmp_path / "m.jsonl") == labels
    assert [(row["category"], row["extra.category"]) for row in exported] == [
        (name, "theirs") for name in labels
    ]
    assert f"Bags {labels.count('Bags')} {labels.count('Bags') / 200:.1%}" in " ".join(shown.split())


@pytest.mark.parametrize("export", ["m.csv", "m.jsonl"])
def test_an_export_that_is_read_again_keeps_the_users_own_column(run, tmp_path, export):
    run(f"posts.jsonl --categories ours.toml --messages {export}")
    run(f"{export} --messages again.jsonl")
    lines = (tmp_path / "again.jsonl").read_text().splitlines()
    assert ["theirs" in json.loads(line)["extra"].values() for line in lines] == [True] * 200


def test_a_saved_proposal_gives_the_same_again(run):
    first = json.loads(
        run("posts.jsonl --categories auto --save-categories new.toml --json --timezone +14:00")
    )
    again = json.loads(run("posts.jsonl --categories new.toml --json --timezone +14:00"))
    assert first["breakdown"] == again["breakdown"]
    assert first["breakdown"]["days"] == ["2023-11-16", "2023-11-17"]
    assert len(first["breakdown"]["categories"]) > 3


def test_the_file_of_categories_is_never_overwritten(run):
    with pytest.raises(UserError, match="is the input"):
        run("posts.jsonl --categories ours.toml --save-categories ours.toml")
