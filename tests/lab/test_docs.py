import re
import shlex
from pathlib import Path

import pytest

from streamclust.domain.message import Message
from tests.lab import made

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["methods.md", "class-models.md"])
def test_the_examples_run(run, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts = made.messages() + [Message("the app is down", id=f"app{n}", label="app") for n in range(5)]
    for name in ("posts", "train", "test"):
        made.write(tmp_path / f"{name}.jsonl", posts)
    table = "text,Тема\n" + "".join(f"{post.text},{post.label}\n" for post in posts)
    (tmp_path / "posts.csv").write_text(table, encoding="utf-8")
    words, vectors = made.word_vectors(topics=25, dimensions=25)
    greek = [word.translate(str.maketrans("bdfgkmpvzo", "βδφγκμπνζο")) for word in words]
    for name in ("vectors.txt", "english.vec", "german.vec"):
        made.write_vectors(tmp_path / name, words, vectors)
    made.write_vectors(tmp_path / "greek.vec", greek, vectors)
    (tmp_path / "pairs.txt").write_text(
        "\n".join(map(" ".join, zip(words[:60], greek, strict=False))), "utf-8"
    )

    commands = re.findall(r"^streamclust (.+)$", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    assert len(commands) > 5
    for command in commands:
        assert run(*shlex.split(command)).stdout.strip(), command
