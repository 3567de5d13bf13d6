"""Two languages in one space: the bundled ones, users' own, and models of format 1."""

import random
from pathlib import Path

import numpy as np
import pytest

import streamclust
from streamclust.errors import UserError
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import ClassModel
from streamclust.text.model_file import BUNDLED
from tests.lab import made

FORMAT_1 = str(Path(__file__).with_name("released") / "format-1.classes")


def keys(analyzer, text):
    return analyzer([text]).words["key"].tolist()


def invented(letters, count):
    chance = random.Random(letters)
    return list(dict.fromkeys("".join(chance.choices(letters, k=9)) for _ in range(2 * count)))[:count]


def turned(vectors, seed):
    """The same meanings, as another training run would have them."""
    chance = np.random.default_rng(seed)
    rotation = np.linalg.qr(chance.normal(size=(vectors.shape[1],) * 2))[0]
    return (vectors + chance.normal(0, 0.1 * vectors.std(), vectors.shape)) @ rotation


@pytest.fixture
def languages(tmp_path):
    """Word n of each means the same."""
    meanings = np.random.default_rng(0).normal(size=(600, 24))
    first, second = invented("bdfklnprt", 600), invented("βγδζθλξπφ", 600)
    files = (
        made.write_vectors(tmp_path / "a.vec", first, meanings),
        made.write_vectors(tmp_path / "b.vec", second, turned(meanings, 1)),
    )
    return files, list(zip(first, second, strict=True))


def test_the_bundled_models_share_terms_and_classes(ask, analyzer):
    assert ask("model", "show", "сбой")["class"] == ask("model", "show", "outage")["class"]
    assert keys(analyzer, "сбой выборы Украины") == keys(analyzer, "outages election Ukrainian")
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 15e6


def test_a_name_is_one_term_in_both_alphabets_whether_or_not_a_model_knows_it(analyzer):
    russian = "Сбербанке Пезешкианом Барсукбанка Кипчоге Зеленского"
    assert keys(analyzer, russian) == keys(analyzer, "Sberbank Pezeshkian Barsukbank Kipchoge Zelensky")


def test_near_words_stay_apart(analyzer):
    words = "Iran Iraq Austria Australia Краснодар Красноярск Сбербанк bank open close not 2 9 two nine"
    assert len(keys(analyzer, words)) == len(words.split())


def test_build_finds_translations_from_a_few(run, languages, tmp_path):
    files, pairs = languages
    dictionary = tmp_path / "pairs.csv"  # as a spreadsheet saves it, and the other way round
    dictionary.write_bytes("".join(f"{b};{a}\r\n" for a, b in pairs[:60]).encode("utf-8-sig"))
    run("model", "build", *files, "--dictionary", dictionary, "-o", tmp_path / "both")
    analyzer = Analyzer.load([str(tmp_path / "both")])
    assert sum(keys(analyzer, a) == keys(analyzer, b) for a, b in pairs[60:]) > 0.95 * 540
    texts = [" ".join(pair[side] for pair in pairs[at : at + 7]) for side in (0, 1) for at in (400, 500)]
    assert streamclust.cluster(texts, models=[str(tmp_path / "both")]).labels == [1, 2, 1, 2]


def test_languages_with_nothing_in_common_need_a_dictionary(run, languages, tmp_path):
    with pytest.raises(UserError, match=r"only 0 words or names in common.*--dictionary"):
        run("model", "build", *languages[0], "-o", tmp_path / "both")
    (tmp_path / "pairs").write_text("# mine\nferry паром\nice cream мороженое\n")
    with pytest.raises(UserError, match="line 3 of"):
        run("model", "build", *languages[0], "--dictionary", tmp_path / "pairs", "-o", tmp_path / "both")


def test_one_file_is_put_into_the_bundled_space(ask, tmp_path):
    english = ClassModel.load("en")
    rows, words = np.argsort(english.weights, kind="stable")[500:2000], english.words
    meanings = english.centres[english.classes[rows]].astype(float)
    jargon = made.vocabulary(0)[0]  # it means what the first word does
    file = made.write_vectors(
        tmp_path / "a.vec", [*(words[row] for row in rows), jargon], turned(meanings[[*range(1500), 0]], 2)
    )
    assert ask("model", "build", file, "--classes", 900, "-o", tmp_path / "mine")["aligned_by"] > 1000
    mine = Analyzer.load([str(tmp_path / "mine"), "ru", "en"])
    centre = mine.vocabulary.centres[mine([jargon]).words["group"][0]].astype(float)
    assert centre @ meanings[0] > 0.8 * 127**2


def test_a_model_of_format_1_opens_whole(ask):
    words = [*made.word_vectors()[0][:-4], "Álamo", "Straße", "ипотека", "O'Brien"]
    found = Analyzer.load([FORMAT_1])([" ".join(words[:24]), " ".join(words[24:])]).words
    classes = found["group"].reshape(-1, 4)  # word n is of topic n % 4
    assert (classes == classes[0]).all() and sorted(classes[0]) == [1, 2, 3, 4]
    assert ask("model", "show", "álamo", "--model", FORMAT_1)["source"].startswith("made-up vectors")


def test_it_gives_its_classes_beside_the_bundled_models_and_takes_their_translations():
    alone, beside = Analyzer.load([FORMAT_1]), Analyzer.load([FORMAT_1, "ru", "en"])
    assert keys(beside, "ипотека") == keys(beside, "mortgage")
    assert beside(["mortgage"]).words["group"] == alone(["ипотека"]).words["group"]
