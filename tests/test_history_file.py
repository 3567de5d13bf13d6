import random
import zipfile
import zlib
from pathlib import Path

import pytest
from msgspec import msgpack

from streamclust import History, Message, Settings, history_file
from streamclust.domain.story import ToneSplit
from streamclust.errors import UserError
from tests.engine.streams import analyzer, noise, revised, stream

RELEASED = Path(__file__).with_name("released") / "history-1.zip"


def results(history):
    rows = list(history.assignments())
    return history.top(30), rows, [history.hidden(story) for _, story, _ in rows], history.stats


@pytest.mark.parametrize("has_edits", [False, True])
@pytest.mark.parametrize(("seed", "capacity"), [(0, 150), (1, 150), (2, 400), (3, 10_000)])
def test_a_loaded_history_carries_on_as_the_original_would(tmp_path, seed, capacity, has_edits):
    messages, rng, path = stream(seed, 900), random.Random(seed), tmp_path / "saved"
    messages = revised(messages, seed) if has_edits else messages
    settings = Settings(capacity=capacity, granularity=0.4)
    original, saved, start = History(settings=settings), History(settings=settings), 0
    for stop in [0, *sorted(rng.sample(range(len(messages)), 6)), len(messages)]:
        assert original.add(messages[start:stop]) == saved.add(messages[start:stop])
        saved.save(path)
        if has_edits:  # saving takes the words of replaced posts out of the index a little early
            original.save(tmp_path / "original")
        saved, start = History.load(path) if rng.random() < 0.7 else saved, stop
        assert results(saved) == results(original)


def test_the_first_format_opens_whole():
    """It has 320 messages, of which over half are past its capacity of 150."""
    history = History.load(RELEASED)
    messages = [message for message, _, _ in history.assignments()]
    assert (len(messages), zlib.crc32("\n".join(message.text for message in messages).encode())) == (
        320,
        1251231578,
    )
    assert history.add([Message(messages[-1].text)]) == 1
    assert [story.size for story in history.top(2)] == [40, 21]
    assert all(story.tone.total == story.size == story.whole_size for story in history.top(99))
    assert history.top(1)[0].tone.unknown
    assert history.totals().tone.unknown == sum(row.tone is None for row in history.rows()) > 160


def test_the_second_format_opens_with_its_tones():
    history = History.load(RELEASED.with_name("history-2.zip"))
    totals, rows = history.totals(), list(history.rows())
    assert (totals.tone, totals.reach) == (ToneSplit(positive=109, neutral=108, negative=103), 75_503)
    assert len(rows) == 320 and all(row.tone == row.message.tone for row in rows)


def test_any_damage_is_named_or_does_no_harm(tmp_path):
    whole, path, rng = RELEASED.read_bytes(), tmp_path / "saved", random.Random(0)
    expected, refused = results(History.load(RELEASED)), 0
    for at in [*rng.sample(range(len(whole)), 30), *range(len(whole) - 220, len(whole), 3)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert results(History.load(path)) == expected
            except UserError as error:
                refused += "is damaged" in str(error)
    assert refused > 150


@pytest.mark.parametrize(
    "change",
    [
        {"blocks": [[0, 2**63]]},
        {"blocks": [[1, 50]]},
        {"merged": {1: 2, 2: 1}},
        {"judged": b"\x09\0\0\0\0"},
        {"engine": {"progress": b"{}"}},
    ],
    ids=["past the end", "no block", "a circle of merges", "no verdict", "no facts"],
)
def test_damage_under_sound_checksums_is_named(tmp_path, change):
    with zipfile.ZipFile(RELEASED) as source, zipfile.ZipFile(tmp_path / "saved", "w") as target:
        members = {name: source.read(name) for name in source.namelist()}
        members["state.msgpack"] = msgpack.encode(msgpack.decode(members["state.msgpack"]) | change)
        for name, content in members.items():
            target.writestr(name, content)
    with pytest.raises(UserError, match="is damaged, or is not a saved History"):
        results(History.load(tmp_path / "saved"))


def test_a_part_that_claims_gigabytes_is_refused_before_room_is_made_for_it(tmp_path):
    content = bytearray(RELEASED.read_bytes())
    at = content.rindex(b"PK\x01\x02") + 20  # the packed size, in the zip's directory
    content[at : at + 4] = (2**31 - 1).to_bytes(4, "little")
    (tmp_path / "saved").write_bytes(content)
    with pytest.raises(UserError, match="larger than the file"):
        History.load(tmp_path / "saved")


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(history_file, "FORMAT", 3)
        History().save(tmp_path / "saved")
    with pytest.raises(UserError, match=r"has format 3.*upgrade"):
        History.load(tmp_path / "saved")


def test_a_failed_save_keeps_the_old_file_and_loses_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    history, path = History(settings=Settings(redis_password="hunter2")), tmp_path / "saved"
    history.save(path)
    history.add(noise(5))
    with monkeypatch.context() as disk, pytest.raises(UserError, match="No space"):
        disk.setattr("os.fsync", full)
        history.save(path)
    assert (list(tmp_path.iterdir()), History.load(path).stats.matched) == ([path], 0)
    history.save(path)
    assert results(History.load(path)) == results(history)
    with zipfile.ZipFile(path) as archive:
        assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())


def test_an_analyzer_of_ones_own_is_needed_again(tmp_path):
    History(analyzer(("en",))).save(tmp_path / "saved")
    with pytest.raises(UserError, match="analyzer"):
        History.load(tmp_path / "saved")
    assert History.load(tmp_path / "saved", analyzer(("en",))).add(noise(1)) == 1
