import json
import math
from typing import get_args

import msgspec
import numpy as np
import pytest
from scipy import sparse

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab.plan import ThemeMethod
from streamclust.lab.topics import coherence
from streamclust.service.clustering import ClusteringJob
from streamclust.service.worker import Worker
from streamclust.store import reader, subscriptions
from tests.lab import made
from tests.memory_topic import MemoryTopic
from tests.servers import until

TOPIC_OF = {word: topic for topic in range(8) for word in made.vocabulary(topic)}


def topics_in(words):
    return {TOPIC_OF[word.lower()] for word in words}


@pytest.mark.parametrize("method", get_args(ThemeMethod))
def test_planted_themes_are_found(ask, tmp_path, method):
    file = made.write(
        tmp_path / "posts.jsonl", [*made.messages(3, each=40), Message("the and of", id="glue")]
    )
    themes = ask("themes", file, "--method", method, "--topics", 3, "--mixtures", tmp_path / "mix.jsonl")
    found = [topics_in(theme["words"]) for theme in themes]
    assert sorted(map(sorted, found)) == [[0], [1], [2]]
    assert [theme["share"] for theme in themes] == pytest.approx([1 / 3] * 3, abs=0.02)
    assert [topics_in(theme["headlines"][0].split()) for theme in themes] == found
    assert all(theme["coherence"] > 0.3 for theme in themes)

    *lines, glue = map(json.loads, (tmp_path / "mix.jsonl").read_text().splitlines())
    assert [found[np.argmax(line["mixture"])] for line in lines] == [{n % 3} for n in range(120)]
    assert [sum(line["mixture"]) for line in lines] == pytest.approx([1] * 120, abs=1e-3)
    assert glue == {"id": "glue", "mixture": [0, 0, 0]}


def test_hdp_finds_its_own_number(ask, tmp_path):
    file = made.write(tmp_path / "posts.jsonl", made.messages(7))
    assert len(ask("themes", file, "--method", "hdp")) == 7


def test_coherence_chooses_the_number(ask, tmp_path):
    file = made.write(tmp_path / "posts.jsonl", made.messages(6))
    themes = ask("themes", file, "--method", "plsa", "--topics", "auto", "--plot", tmp_path / "curve.png")
    assert len(themes) == 6
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_coherence_is_npmi():
    counts = sparse.csr_array(np.array([[1, 2, 0, 1], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0]], float))
    pairs = [45 * coherence(counts, np.array(pair)) for pair in ([0, 1], [0, 2], [0, 3])]
    assert pairs == pytest.approx([1, -1, math.log(2) / math.log(4)])


def test_too_few_words_for_themes(run, tmp_path):
    with pytest.raises(UserError, match="too few words"):
        run("themes", made.write(tmp_path / "posts.jsonl", [Message("one lonely post", id=1)]))


def test_similar_messages_and_stories(ask, labelled):
    text = " ".join(made.vocabulary(2)[:3])
    found = ask("similar", text, labelled, "--top", 5)
    assert [int(row["id"]) % 4 for row in found] == [2] * 5
    assert [row["cosine"] for row in found] == sorted((row["cosine"] for row in found), reverse=True)
    assert topics_in(ask("similar", text, labelled, "--stories")[0]["headline"].split()) == {2}


def test_similar_folds_copies_and_shows_text_as_text(run, ask, tmp_path):
    text = "[bold]ferry \x1b[31maground"
    rows = [Message(text, id=1), Message("bank opens", id=2), Message(text, id=3)]
    file = made.write(tmp_path / "posts.jsonl", rows)
    assert [(row["id"], row["copies"]) for row in ask("similar", "Ferries", file)] == [(1, 2)]
    shown = run("similar", "Ferries", file).stdout
    assert "[bold]ferry" in shown and "\x1b" not in shown
    with pytest.raises(UserError, match="no word of that text"):
        run("similar", "zebra", file)


def follow(client, topic, settings, matched):
    worker = Worker(topic, ClusteringJob(client, settings))
    until(lambda: worker.step() or reader.status(client, "all").matched == matched)


def test_a_subscription_serves_as_a_source(ask, run, redis_client, redis_url):
    topic = MemoryTopic()
    for message in made.messages():
        topic.append(msgspec.json.encode(message))
    subscriptions.add(redis_client, "all", "*")
    follow(redis_client, topic, Settings(), 120)

    themes = ask("themes", "all", "--topics", 4, "--redis", redis_url)
    assert sorted(sorted(topics_in(theme["words"])) for theme in themes) == [[0], [1], [2], [3]]
    story = ask("similar", made.vocabulary(1)[0], "all", "--stories", "--redis", redis_url)[0]
    assert story["id"] in [row["id"] for row in json.loads(reader.front_page(redis_client, "all"))["stories"]]
    with pytest.raises(UserError, match="there is no file typo"):
        run("themes", "typo.jsonl", "--redis", redis_url)
