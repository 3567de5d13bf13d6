import bz2
import gzip
import hashlib
import json
import lzma
import os
import pickle
import struct
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import numpy as np
import pytest
from gensim import downloader
from gensim.models.fasttext import load_facebook_vectors

from streamclust.errors import UserError
from streamclust.lab.geometry import unit
from streamclust.lab.vectors import load_vectors
from tests.lab import made
from tests.servers import WebServer

WORDS, VECTORS = made.word_vectors()
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


@pytest.fixture
def load(tmp_path):
    def from_bytes(content, limit=1000, ending=""):
        path = tmp_path / f"vectors{ending}"
        path.write_bytes(PACKERS[ending](content))
        return load_vectors(str(path), limit)

    return from_bytes


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.txt", "glove.txt"])
def test_formats_are_known_by_their_content(load, vector_files, name, ending):
    content = vector_files[name].read_bytes()
    assert load(content, ending=ending).words == WORDS
    assert load(content, ending=ending).vectors == pytest.approx(VECTORS)
    assert load(content, 5, ending).words == WORDS[:5]


def test_a_repeated_word_keeps_its_first_vector(load):
    entries = (word + b" " + struct.pack("<2f", n, n) for n, word in enumerate([b"a", b"a", b"b"]))
    found = load(b"3 2\n" + b"".join(entries))
    assert found.words == ["a", "b"] and found.vectors.tolist() == [[0, 0], [2, 2]]


def test_a_gzipped_fasttext_model(load, vector_files):
    theirs = load_facebook_vectors(vector_files["fasttext.bin"])
    ours = load(vector_files["fasttext.bin"].read_bytes(), 20, ".gz")
    assert ours.words == theirs.index_to_key[:20] and "ёжик" in ours.words
    assert unit(ours.vectors) == pytest.approx(unit(theirs.vectors[:20]), abs=1e-5)


def test_text_as_windows_and_fasttext_save_it(load):
    found = load("\ufeff2 2\r\nбанк 1 2e-1 \r\n\r\nbank\t-3\t4 \r\n\r\n".encode())
    assert found.words == ["банк", "bank"]
    assert found.vectors == pytest.approx(np.array([[1, 0.2], [-3, 4]]))


def test_only_words_are_kept(load):
    entries = ["the", "</s>", ". . .", "New_York", "банк_NOUN", "don't", "3.5", ","]
    assert load("".join(f"{entry} 1 2\n" for entry in entries).encode()).words == [
        "the",
        "банк",
        "don't",
        "3.5",
    ]


@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.txt", "glove.txt", "fasttext.bin"])
def test_a_cut_off_file_is_refused(load, vector_files, name, tmp_path):
    content = vector_files[name].read_bytes()
    for damaged in (content[:120], content[:1001]):
        with pytest.raises(UserError, match="cut off"):
            load(damaged)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(content)[:200])
    with pytest.raises(UserError, match=r"cut off|ended before"):
        load_vectors(str(tmp_path / "cut.gz"), 1000)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is empty"),
        (b"3 2\na 1 2\nb 3 4\n", "cut off: its header says 3 words, and 2 follow"),
        (b"1 2\na 1 2\nb 3 4\n", "damaged: its header says 1 words, and 2 follow"),
        (b"a 1 2\nb 3\n", "line 2 is cut off or damaged"),
        (b"a 1 2\nb 0.3 0.4 0.5\n", "line 2 is cut off or damaged"),
        (b"a 1 2\nb 3 x\n", "line 2 is cut off or damaged"),
        (b"a 1 2\nb nan 1e999\n", "not numbers"),
        (b"999999999999 4096\na ", "cut off"),
        (b"5 999999999\na \0\0", "must have 2 to 4096 numbers"),
        (b"5 2\n" + bytes(1_000_000), "cut off"),
        (gzip.compress(b"a 1 2"), "end its name with .gz"),
        (b"<!DOCTYPE html>\n<html lang=en dir=ltr>", "must have 2 to 4096 numbers"),
        (pickle.dumps({}), "pickle"),
        (b"PK\x03\x04", "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_refused_with_the_reason(load, content, reason):
    with pytest.raises(UserError, match=reason):
        load(content)


@pytest.mark.parametrize("offset", [8, 40, 48, 64])
def test_fasttext_sizes_are_not_trusted(load, vector_files, offset):
    content = bytearray(vector_files["fasttext.bin"].read_bytes())
    struct.pack_into("<i", content, offset, 2**29)
    with pytest.raises(UserError):
        load(content)


@pytest.mark.parametrize("marks", [{"type": "BPE"}, {"merges": ["Ġ t"]}])
def test_pieces_of_bytes_are_not_taken_for_words(marks, tmp_path):
    folder = made.model_folder(tmp_path / "model")
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {"Ġthe": 0, "ing": 1}, **marks}}))
    with pytest.raises(UserError, match="pieces of bytes"):
        load_vectors(str(folder), 1000)


def test_a_model_folder(tmp_path):
    folder = made.model_folder(tmp_path / "model")
    found = load_vectors(str(folder), 1000)
    assert found.words == WORDS and (found.vectors == VECTORS).all()
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="cannot read the vectors"):
        load_vectors(str(folder), 1000)


@pytest.mark.parametrize("name", ["vectors.txt", "missing/vectors.bin", "/no/such/file", "tests/typo"])
def test_a_mistyped_path_is_not_taken_for_a_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    with pytest.raises(UserError, match="there is no file"):
        load_vectors(name, 10)


@contextmanager
def serving(files):
    """Serves paths with the headers that a model hub sends."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = files.get(urlsplit(self.path).path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
            self.send_header("X-Repo-Commit", "1" * 40)
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with WebServer(Handler) as server:
        yield server.url


def test_a_name_of_gensims_downloader(vector_files, tmp_path, monkeypatch, ask):
    content = gzip.compress(vector_files["word2vec.txt"].read_bytes())
    entry = {"file_name": "glove-tiny-6.gz", "parts": 1, "checksum": hashlib.md5(content).hexdigest()}
    files = {
        "/list.json": json.dumps({"corpora": {}, "models": {"glove-tiny-6": entry}}).encode(),
        "/glove-tiny-6/__init__.py": b"raise SystemExit('this must not run')",
        "/glove-tiny-6/glove-tiny-6.gz": content,
    }
    with serving(files) as url:
        monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
        monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", url)
        monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{url}/list.json", "utf-8"))
        assert ask("model", "build", "glove-tiny-6", "-o", tmp_path / "tiny.classes")["stems"] == len(WORDS)
        with pytest.raises(UserError, match="it has glove-tiny-6"):
            load_vectors("gensim:other", 10)


def test_names_of_a_model_hub(vector_files, tmp_path):
    folder = made.model_folder(tmp_path / "model")
    text = vector_files["glove.txt"].read_bytes()
    repositories = {
        "acme/plain": {"README.md": b"", "vectors.txt": text},
        "acme/static": {path.name: path.read_bytes() for path in folder.iterdir()},
        "acme/several": {"a.txt": text, "b.txt": text},
    }
    files = {}
    for name, held in repositories.items():
        listing = [
            {"type": "file", "path": path, "size": len(body), "oid": "0"} for path, body in held.items()
        ]
        files[f"/api/models/{name}/tree/main"] = json.dumps(listing).encode()
        files |= {f"/{name}/resolve/main/{path}": body for path, body in held.items()}
    # The hub's client reads its address once, on import, so it needs a process of its own.
    script = """
import sys
from streamclust.errors import UserError
from streamclust.lab.vectors import load_vectors
for name in sys.argv[1:]:
    try:
        print(len(load_vectors(name, 1000).words))
    except UserError as error:
        print(error)
"""
    names = ["acme/plain", "hf:acme/static", "hf:acme/several/b.txt", "acme/several", "acme/missing"]
    with serving(files) as url:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-c", script, *names]
        *counts, several, missing = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert counts == [str(len(WORDS))] * 3
    assert "hf:acme/several/FILE; it has a.txt, b.txt" in several
    assert missing.startswith("cannot get acme/missing from the model hub") and "404" in missing
