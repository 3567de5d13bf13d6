import gzip
import json
import sys

import pytest

from streamclust.files import ordering
from streamclust.live import folder


def lines(*numbers):
    return "".join(
        json.dumps({"text": f"Post {number}", "ts": 1_780_000_000 + number}) + "\n" for number in numbers
    )


def texts(messages):
    return [int(message.text.split()[1]) for message in messages]


@pytest.fixture
def inbox(rig, tmp_path):
    rig.add(tmp_path)
    return tmp_path


def test_each_file_is_taken_once_under_whatever_name(rig, inbox):
    (inbox / "май").mkdir()
    (inbox / "май/a.jsonl").write_text(lines(2, 1))
    with rig.running():
        rig.takes(2)
    (inbox / "май/a.jsonl").rename(inbox / "renamed.jsonl")
    for name in ("b.jsonl.part", ".hidden", "~$b.xlsx", "b.crdownload", "README.txt"):
        (inbox / name).write_text(lines(9))
    (inbox / "odd\udcff.csv").write_bytes("Текст;Автор\nПост 3 о погоде в городе;Анна\n".encode("cp1251"))
    with rig.running():
        rig.takes(3)
        (inbox / "b.jsonl.part").rename(inbox / "b.jsonl")
        assert texts(rig.takes(4)) == [1, 2, 3, 9]
    assert (rig.status().kind, rig.status().errors) == ("folder", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's leases")
def test_a_file_waits_for_as_long_as_it_is_open_for_writing(rig, inbox):
    with rig.running(), (inbox / "a.txt").open("w") as slow:
        print("Post 1 is half", end="", file=slow, flush=True)
        (inbox / "b.jsonl").write_text(lines(2))
        rig.takes(1)
        print(" written", file=slow)
        slow.close()
        assert rig.takes(2)[1].text == "Post 1 is half written"


def test_a_file_that_has_just_changed_waits(rig, inbox, monkeypatch):
    monkeypatch.setattr(folder, "STILL_FOR", 3600)
    (inbox / "a.jsonl").write_text(lines(1))
    with rig.running():
        rig.until(lambda: rig.status().state == "ok")
        assert not rig.written
        monkeypatch.setattr(folder, "STILL_FOR", 0)
        rig.takes(1)


def test_a_long_file_resumes_in_its_middle(rig, inbox, monkeypatch):
    monkeypatch.setattr(ordering, "BATCH", 10)
    (inbox / "a.jsonl").write_text(lines(*range(35)))
    rig.writes_left = 2
    with rig.running():
        rig.error()
    rig.writes_left = 100
    with rig.running():
        assert texts(rig.takes(35)) == list(range(35))


def test_bad_files_and_rows_are_told_and_hold_up_no_others(rig, inbox, tmp_path_factory):
    packed = gzip.compress(lines(*range(50)).encode())
    (outside := tmp_path_factory.mktemp("outside") / "private.txt").write_text("Post 99")
    with rig.running():
        (inbox / "a.jsonl.gz").write_bytes(packed[:-20])
        assert "a.jsonl.gz" in rig.error()
        (inbox / "link.txt").symlink_to(outside)
        rig.until(lambda: "links are not followed" in rig.error())
        (inbox / "b.jsonl").write_text(lines(70) + "{oops\n")
        rig.until(lambda: "b.jsonl: skipped 1 row: not JSON (line 2)" in rig.error())
        (inbox / "a.jsonl.gz").write_bytes(packed)
        assert texts(rig.takes(51)) == [70, *range(50)]
    assert (rig.status().errors, rig.status().skipped) == (3, 1)


def test_a_folder_that_is_not_there_yet_fails_until_it_is(rig, tmp_path):
    rig.add(tmp_path / "later")
    with rig.running():
        assert "No such file" in rig.error()
        (tmp_path / "later").mkdir()
        rig.until(lambda: rig.status().state == "ok")
