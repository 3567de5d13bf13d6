import json
import random

import numpy as np
import pytest

import streamclust
from streamclust import History, Message, Settings
from streamclust.domain.message import TONES
from streamclust.errors import UserError
from streamclust.lab import tone_training
from streamclust.lab.tone_fit import Examples, Fit, Freedom, Meanings
from streamclust.text.analyzer import Analyzer
from tests.lab import made

WORDS = [word for topic in range(6) for word in made.vocabulary(topic)]
# A trade's own slang, which the bundled model cannot know.
SLANG = {"neutral": "quillo", "positive": "зюмба", "negative": "snerp"}
NEW_POSTS = [f"the order was {word}" for word in SLANG.values()]


def posts(count=150, tones=TONES):
    chance = random.Random(0)
    return [
        (" ".join([*chance.sample(WORDS, 4), SLANG[tone]]), tone) for tone in tones * (count // len(tones))
    ]


@pytest.fixture
def write(tmp_path):
    def written(rows, header="text,tone", encoding="utf-8"):
        lines = [header, *(",".join(row) for row in rows)]
        (tmp_path / "own.csv").write_text("\n".join(lines), encoding=encoding)
        return tmp_path / "own.csv"

    return written


@pytest.fixture
def trained(ask, write, tmp_path):
    ask("model", "train-tone", write(posts()), "-o", tmp_path / "own.tone")
    return tmp_path / "own.tone"


def tones_in(history):
    return [row.tone for row in history.rows({})]


def test_it_learns_what_the_bundled_model_lacks_and_keeps_the_rest(trained):
    texts = [*NEW_POSTS, "Wonderful service, thank you", "Отвратительное обслуживание"]
    found = Analyzer.load(tone_model=trained)(texts).shapes["tone"]
    assert [TONES[tone] for tone in found] == [*SLANG, "positive", "negative"]


def test_the_setting_reaches_cluster_and_python(trained, run, tmp_path, monkeypatch):
    assert tones_in(streamclust.cluster(NEW_POSTS).history) != list(SLANG)
    assert tones_in(streamclust.cluster(NEW_POSTS, tone_model=trained).history) == list(SLANG)

    history = History(settings=Settings(tone_model=str(trained)))
    history.add(list(map(Message, NEW_POSTS)))
    history.save(tmp_path / "saved")
    assert tones_in(History.load(tmp_path / "saved")) == list(SLANG)

    monkeypatch.setenv("STREAMCLUST_TONE_MODEL", str(trained))
    file = made.write(tmp_path / "new.jsonl", list(map(Message, NEW_POSTS)))
    run("cluster", file, "--assignments", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["tone"] for line in lines] == list(SLANG)


def test_a_vendors_export_gives_the_same_model(trained, run, write, tmp_path):
    spelled = {"neutral": "Нейтральная", "positive": "позитив", "negative": "Негативная"}
    rows = [
        *((text, spelled[tone]) for text, tone in posts()),
        ("Ни то ни сё", "смешанная"),
        ("Без оценки", ""),
    ]
    result = run("model", "train-tone", write(rows, "Текст,Тональность", "cp1251"), "-o", tmp_path / "other")
    assert (tmp_path / "other").read_bytes() == trained.read_bytes()
    assert "left out for want of a tone: 2" in result.stderr
    assert "On 150 held-out posts" in result.stdout
    assert "no better" not in result.stdout


def test_copies_are_never_on_both_sides(ask, write, tmp_path):
    """The labels are random, so only a copy could give one away."""
    chance = random.Random(1)
    rows = [(" ".join(chance.sample(WORDS, 7)), chance.choice(TONES)) for _ in range(150)]
    forms = ("{}", "RT @someone: {}", "{} https://t.co/a", "{}!", "{} says who")
    copies = [(form.format(text), tone) for form in forms for text, tone in rows]
    found = ask("model", "train-tone", write(copies), "-o", tmp_path / "own.tone")
    assert found["held_out"] == 750
    assert found["trained"]["accuracy"] < 0.45


def test_texts_under_one_heading_are_not_taken_for_copies(ask, write, tmp_path):
    rows = [(f"New message from the form on our site: {text}", tone) for text, tone in posts()]
    assert ask("model", "train-tone", write(rows), "-o", tmp_path / "own.tone")["trained"]["accuracy"] > 0.9


def test_the_file_scores_as_the_fit_that_was_judged(analyzer):
    texts, tones = zip(*[(f"not {text} :)", tone) for text, tone in posts()], strict=True)
    examples = Examples.of(texts, analyzer)
    stems = np.unique(examples.keys[:, 0])
    meanings = Meanings(stems, np.random.default_rng(0).normal(size=(len(stems), 3)).astype("f4"))
    labels, weights = np.array(list(map(TONES.index, tones))), np.ones(len(texts), "f4")
    fit = Fit(examples, labels, weights, meanings, Freedom((1, 1, 1, 1), 1, 0.3))
    saved = Examples.of(texts, Analyzer([], fit.model("")))
    assert abs(saved.scores - fit.scores()).max() < 0.3 < abs(examples.scores - fit.scores()).mean()


def test_of_a_long_file_the_last_posts_are_used(run, write, tmp_path, monkeypatch):
    monkeypatch.setattr(tone_training, "MOST_POSTS", 120)
    result = run("model", "train-tone", write(posts()), "-o", tmp_path / "own.tone")
    assert "of 150 labelled posts, the last are used" in result.stderr
    assert "Learned from 120 posts" in result.stdout


@pytest.mark.parametrize(
    ("rows", "header", "reason"),
    [
        (posts(30) * 10, "text,tone", "needs 100 different texts, and there are 30"),
        (
            posts(tones=("positive", "negative")),
            "text,tone",
            r"too few neutral texts \(0 neutral, 75 positive",
        ),
        ([(text, "4") for text, _ in posts()], "text,stars", "--field tone=NAME"),
    ],
)
def test_unfit_labels_are_explained_and_nothing_is_written(run, write, tmp_path, rows, header, reason):
    with pytest.raises(UserError, match=reason):
        run("model", "train-tone", write(rows, header), "-o", tmp_path / "own.tone")
    assert [file.name for file in tmp_path.iterdir()] == ["own.csv"]
