"""Damaged class model files, one of each kind."""

import struct
import tracemalloc
import zipfile

import pytest

from streamclust.errors import UserError
from streamclust.lab.classes import ClassMaker
from streamclust.lab.stems import Stems
from streamclust.text.classes import ClassModel
from tests.lab import made


@pytest.fixture
def rewritten(tmp_path):
    def rewrite(member, change, compression=zipfile.ZIP_DEFLATED):
        ClassMaker(Stems.of(*made.word_vectors())).model(4).save(tmp_path / "sound")
        with zipfile.ZipFile(tmp_path / "sound") as source, zipfile.ZipFile(tmp_path / "bad", "w") as target:
            for name in source.namelist():
                content = source.read(name)
                target.writestr(name, change(content) if name == member else content, compression)
        return tmp_path / "bad"

    return rewrite


@pytest.mark.parametrize(
    ("member", "change", "reason"),
    [
        ("header.json", lambda _: b'{"format": 99}', "format 99"),
        ("header.json", lambda _: b'{"x":' + b"[" * 100_000, "cannot read"),
        ("key", lambda old: old[8:] + old[:8], "damaged"),
        ("group", lambda old: struct.pack("<i", 4) + old[4:], "damaged"),
        ("group", lambda old: struct.pack("<i", -1) + old[4:], "damaged"),
        ("weight", lambda old: struct.pack("<f", float("nan")) + old[4:], "damaged"),
        ("kept", lambda old: old[1:], "damaged"),
        ("term", lambda old: old[8:], "damaged"),
        ("centres", lambda old: old[1:], "cannot read"),
        ("words.txt", lambda old: old + b"\nextra", "damaged"),
    ],
)
def test_a_damaged_table_is_refused(rewritten, member, change, reason):
    with pytest.raises(UserError, match=reason):
        ClassModel.load(rewritten(member, change))


def test_a_cut_off_model_is_refused(rewritten):
    path = rewritten("", None)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(UserError, match="cannot read the class model"):
        ClassModel.load(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_member_larger_than_it_claims_is_not_unpacked(rewritten, compression):
    path = rewritten("header.json", lambda _: bytes(40 << 20), compression)
    path.write_bytes(path.read_bytes().replace(struct.pack("<i", 40 << 20), struct.pack("<i", 40)))
    tracemalloc.start()
    try:
        with pytest.raises(UserError):
            ClassModel.load(path)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_a_refusal_does_not_quote_half_the_file(rewritten):
    path = rewritten("centres", lambda old: old, zipfile.ZIP_STORED)
    content = bytearray(path.read_bytes())
    struct.pack_into("<H", content, 26, 2000)  # the length of the first member's name
    path.write_bytes(content)
    with pytest.raises(UserError, match="cannot read") as refusal:
        ClassModel.load(path)
    assert len(str(refusal.value)) < len(str(path)) + 400
