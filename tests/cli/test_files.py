"""`cluster`, `feed` and `export`, as a user runs them."""

import csv
import gzip
import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from kafka import KafkaConsumer, TopicPartition
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from streamclust.cli import app, progress
from streamclust.config import Settings
from streamclust.errors import UserError
from tests.files.packing import zipped
from tests.files.test_files import workbook
from tests.servers import make_topic, until
from tests.service.harness import Service

FERRY = "Ferry runs aground near Tallinn harbour"
RATES = "Барсукбанк снизил ставки по ипотеке"
TEXTS = [FERRY, RATES, f"{FERRY} today", f"{RATES} с марта", f"{FERRY} in fog"]
RECORDS = [{"id": f"m{n}", "ts": 1_700_000_000 + 60 * n, "text": text} for n, text in enumerate(TEXTS)]
COMMAND = [sys.executable, "-m", "streamclust"]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text(lines(RECORDS))
    return path


def test_cluster_prints_a_table_or_the_front_page(posts):
    assert "Tallinn" in run("cluster", posts).stdout
    page = json.loads(run("cluster", posts, "--json", "--top", 1).stdout)
    assert (page["matched"], [story["size"] for story in page["stories"]]) == (5, [3])


def test_cluster_reads_a_gzipped_table_from_a_pipe():
    table = "Текст;Дата\n" + "".join(f"{text};31.07.2015\n" for text in TEXTS) + ";31.07.2015\n"
    packed = gzip.compress(table.encode("cp1251"))
    done = subprocess.run([*COMMAND, "cluster", "-", "--json"], input=packed, capture_output=True, check=True)
    assert [story["size"] for story in json.loads(done.stdout)["stories"]] == [3, 2]
    assert b"standard input: skipped 1 row: no text (line 7)" in done.stderr


def test_assignments_have_a_line_for_each_message_in_the_files_order(posts, tmp_path):
    posts.write_text(lines([*RECORDS[::-1], RECORDS[0]]))
    result = run("cluster", posts, "--query", "ferry", "--assignments", tmp_path / "out.jsonl", "--json")
    [story] = json.loads(result.stdout)["stories"]
    found = read_lines(tmp_path / "out.jsonl")
    assert [line["id"] for line in found] == ["m4", "m3", "m2", "m1", "m0", "m0"]
    assert [line["story"] for line in found] == [story["id"], None, story["id"], None, *[story["id"]] * 2]
    assert "left out 1 with the id and the text" in result.stderr


@pytest.mark.parametrize("method", [[], ["--method", "kmeans", "--k", 3]], ids=["stream", "batch"])
def test_assignments_say_what_the_front_page_hides(posts, tmp_path, method):
    bait = [{"id": n, "text": f"cheap payday loans online https://example.org/{n}"} for n in range(6)]
    posts.write_text(lines([{"id": one["id"], "text": one["text"]} for one in RECORDS] + bait))
    result = run("cluster", posts, *method, "--assignments", tmp_path / "out.jsonl", "--json")
    found = read_lines(tmp_path / "out.jsonl")
    assert [line["hidden"] for line in found] == [None] * 5 + ["spam"] * 6
    shown = {story["id"] for story in json.loads(result.stdout)["stories"]}
    assert shown == {line["story"] for line in found if not line["hidden"]}


def test_cluster_gives_tones_and_reach_and_can_take_one_tone(posts, tmp_path):
    angry, out = f"{FERRY}. Awful service, I hate it", tmp_path / "out.jsonl"
    given = [
        {"tone": "negative", "reach": 1200},
        {"tone": "positive", "text": angry},
        {"text": angry, "reach": 34},
    ]
    posts.write_text(lines([RECORDS[0] | {"id": n} | fields for n, fields in enumerate(given)]))
    table = run("cluster", posts, "--assignments", out).stdout
    assert all(part in table for part in ("1 positive, 2 negative", "2 neg", "1,234"))
    assert [line["tone"] for line in read_lines(out)] == ["negative", "positive", "negative"]
    run("cluster", posts, "--query", "ferry tone:negative", "--assignments", out)
    assert [line["tone"] for line in read_lines(out)] == ["negative", None, "negative"]


def test_a_file_with_reused_ids_edits_and_deletions(posts, tmp_path):
    ferry, tea = RECORDS[0], RECORDS[1] | {"id": RECORDS[0]["id"]}
    fixed = RECORDS[2] | {"text": RECORDS[2]["text"] + " tonight", "edited": True}
    posts.write_text(
        lines([ferry, tea, RECORDS[2], RECORDS[3], fixed, {"id": RECORDS[3]["id"], "deleted": True}])
    )
    result = run("cluster", posts, "--assignments", tmp_path / "out.jsonl", "--json")
    assert json.loads(result.stdout)["matched"] == 3
    assert [line["story"] for line in read_lines(tmp_path / "out.jsonl")] == [1, 2, None, None, 1]
    assert "left out 1 that had been deleted" in result.stderr
    assert "took 1 as edits" in result.stderr


def test_several_files_are_merged_by_time_and_each_line_says_its_row(tmp_path):
    first, second, out = tmp_path / "a.csv", tmp_path / "b.jsonl", tmp_path / "out.jsonl"
    rows = [{"ts": record["ts"], "text": record["text"]} for record in RECORDS]
    first.write_text("ts,text\n1,\n" + "".join(f"{row['ts']},{row['text']}\n" for row in rows[::-2]))
    second.write_text(lines([rows[1], rows[3], rows[4]]))
    result = run("cluster", first, second, "--assignments", out, "--messages", tmp_path / "all.jsonl")
    assert [line["text"] for line in read_lines(tmp_path / "all.jsonl")] == TEXTS
    assert [(Path(line["file"]).name, line["row"], line["story"]) for line in read_lines(out)] == [
        *(("a.csv", row, 1) for row in (2, 3, 4)),
        *(("b.jsonl", row, story) for row, story in ((1, 2), (2, 2), (3, 1))),
    ]
    assert f"{first}: columns: text=text, ts=ts; no author, no source" in result.stderr
    assert "left out 1 with the id and the text" in result.stderr
    with pytest.raises(UserError, match="is the input"):
        run("cluster", first, second, "--assignments", second)


def test_assignments_keep_each_id_as_it_was_written(posts, tmp_path):
    ids = [7, "007", "7.0", 2**62 + 1, "ид"]
    posts.write_text(lines(record | {"id": id} for record, id in zip(RECORDS, ids, strict=True)))
    run("cluster", posts, "--assignments", tmp_path / "out.jsonl")
    found = read_lines(tmp_path / "out.jsonl")
    assert [line["id"] for line in found] == ids
    assert found[0]["story"] == found[2]["story"] != found[1]["story"] == found[3]["story"]


def test_a_batch_method_gives_headlines_and_memberships(posts, tmp_path):
    out = tmp_path / "out.jsonl"
    result = run("cluster", posts, "--method", "fcm", "--k", 2, "--json", "--assignments", out)
    assert sorted(story["size"] for story in json.loads(result.stdout)["stories"]) == [2, 3]
    for line in read_lines(out):
        assert max(line["memberships"], key=line["memberships"].get) == str(line["story"])


def test_cluster_saves_several_files_in_one_run(posts, tmp_path):
    report, table = tmp_path / "report.html", tmp_path / "messages.csv"
    run("cluster", posts, "-o", report, "--messages", table)
    assert f"{FERRY} in fog" in report.read_text(encoding="utf-8")
    rows = list(csv.DictReader(io.StringIO(table.read_text(encoding="utf-8-sig"))))
    assert [row["text"] for row in rows] == TEXTS
    assert rows[0]["story"] == rows[2]["story"] != rows[1]["story"]
    assert "Tallinn" in rows[0]["story_headline"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--assignments", "posts.jsonl"], "is the input"),
        (["-o", "link.jsonl"], "is the input"),
        (["-o", "old.csv", "--messages", "./old.csv"], "two outputs"),
        (["-o", "old.csv", "--messages", "nowhere/a.csv"], "no folder"),
        (["-o", "old.csv", "-o", "a.pdf"], "cannot tell the format"),
        (["-o", "old.csv", "--query", "(ferry"], "ferry"),
        (["-o", "old.csv", "--encoding", "rot13"], "unknown encoding"),
        (["-o", "old.csv", "--timezone", "Mars/Base"], "unknown time zone"),
        (["-o", "old.csv", "--field", "text"], "FIELD=NAME"),
        (["-o", "old.csv", "--k", "3"], "batch --method"),
    ],
)
def test_a_run_that_fails_changes_no_file(posts, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("last week's report")
    (tmp_path / "link.jsonl").symlink_to(posts)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UserError, match=cause):
        run("cluster", posts, *options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_progress_shows_on_a_terminal_only(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda is_terminal=is_terminal: is_terminal)
        with progress.progress("Sorting", 10) as advance:
            advance(5)
        assert ("Sorting" in capsys.readouterr().err) == is_terminal


def consume(kafka, topic, count):
    with closing(KafkaConsumer(bootstrap_servers=kafka, auto_offset_reset="earliest")) as consumer:
        consumer.assign([TopicPartition(topic, 0)])
        found = []

        def has_all():
            found.extend(json.loads(record.value) for part in consumer.poll(200).values() for record in part)
            return len(found) >= count

        until(has_all)
        return found


def test_feed_sends_oldest_first_to_one_partition(posts, kafka):
    topic = make_topic(kafka, 3)
    posts.write_text(lines(RECORDS[::-1]))
    assert "Sent 5 messages" in run("feed", posts, "--kafka", kafka, "--topic", topic).stdout
    assert consume(kafka, topic, 5) == RECORDS


def test_feed_merges_several_files_by_time(posts, tmp_path, kafka, topic):
    posts.write_text(lines(RECORDS[::2]))
    (tmp_path / "more.json").write_text(json.dumps(RECORDS[1::2]))
    run("feed", posts, tmp_path / "more.json", "--kafka", kafka, "--topic", topic)
    assert consume(kafka, topic, 5) == RECORDS


def test_made_up_ids_differ_between_files_and_repeat_when_a_file_grows(tmp_path, kafka, topic):
    for text in ("first\nthanks", "second\nthanks", "first\nthanks\nagain"):
        (tmp_path / "a.txt").write_text(text)
        run("feed", tmp_path / "a.txt", "--kafka", kafka, "--topic", topic)
    ids = [record["id"] for record in consume(kafka, topic, 7)]
    assert len(set(ids)) == 5
    assert ids[4:6] == ids[:2]


@pytest.mark.parametrize(("header", "line"), [("", '{"text": "hello"}'), ("id,text\n", "7,hello")])
def test_feed_sends_from_a_pipe_that_stays_open(kafka, topic, header, line):
    command = [*COMMAND, "feed", "-", "--kafka", kafka, "--topic", topic]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as feed:
        for count, text in enumerate((header + line, line), 1):
            print(text, file=feed.stdin, flush=True)
            assert [record["text"] for record in consume(kafka, topic, count)] == ["hello"] * count
    assert feed.returncode == 0


def test_the_manuals_examples_run(tmp_path, monkeypatch, kafka, topic, redis_url):
    monkeypatch.chdir(tmp_path)
    for name, value in {"KAFKA": kafka, "TOPIC": topic, "REDIS": redis_url}.items():
        monkeypatch.setenv(f"STREAMCLUST_{name}", value)
    texts = [
        "Sberbank opens a bank in Kazan",
        "Sberbank opens its bank in Kazan",
        "A bank loan from Sberbank",
    ]
    Path("posts.csv").write_text("\n".join(["text", *texts]))
    for name in ("june.xlsx", "july.xlsx"):
        Path(name).write_bytes(workbook(Posts=[["text"], [f"Rain in {name}"]]))
    Path("twitter-archive.zip").write_bytes(zipped({"posts.jsonl": '{"text": "More rain"}'}))
    pages = (Path(__file__).parents[2] / "docs" / page for page in ("queries.md", "files.md"))
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    *commands, export = (
        shlex.split(line, comments=True) for line in re.findall(r"^streamclust (.+)$", manual, re.MULTILINE)
    )
    with Service(Settings(redis=redis_url, kafka=kafka, topic=topic), tmp_path) as service:
        run("subscribe", "Sberbank", "--since", "earliest")
        for command in commands:
            run(*command)
        service.start()
        until(lambda: "Kazan" in run("export", "Sberbank").stdout)
        run(*export)
    assert "Kazan" in Path("report.html").read_text(encoding="utf-8")
    for book in ("messages.xlsx", "overnight.xlsx"):
        sheet = CalamineWorkbook.from_path(book).get_sheet_by_index(0, load_merged_cells=False)
        assert "Kazan" in str(sheet.to_python())


def test_export_saves_what_a_worker_has_clustered(posts, tmp_path, kafka, topic, redis_url):
    def export(*options):
        return run("export", "all", "--redis", redis_url, *options).stdout

    with Service(Settings(redis=redis_url, kafka=kafka, topic=topic), tmp_path) as service:
        service.subscribe()
        run("feed", posts, "--kafka", kafka, "--topic", topic)
        service.start()
        service.counts_exactly(5)
    stories = list(csv.DictReader(io.StringIO(export().removeprefix("\ufeff"))))
    [ferry] = [story for story in stories if "Tallinn" in story["headline"]]
    assert (len(stories), ferry["size"]) == (2, "3")

    export("--messages", tmp_path / "all.jsonl", "-o", tmp_path / "report.html")
    assert [line["text"] for line in read_lines(tmp_path / "all.jsonl")] == TEXTS
    assert f"{FERRY} in fog" in (tmp_path / "report.html").read_text(encoding="utf-8")

    late = export(
        "--story", ferry["id"], "--since", "2023-11-14T22:14", "--messages", "-", "--format", "json"
    )
    assert [message["id"] for message in json.loads(late)] == ["m2", "m4"]
    found = json.loads(export("--query", "fog", "--format", "json"))
    assert [(story["size"], story["whole_size"]) for story in found["stories"]] == [(1, 3)]
    with pytest.raises(UserError, match="no story 999"):
        export("--story", 999)
