import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import TONES
from streamclust.domain.quoting import with_quote
from streamclust.errors import UserError
from streamclust.text import tokens, tone_model
from streamclust.text.analyzer import Analyzer
from streamclust.text.model_file import BUNDLED
from streamclust.text.tone_model import ToneModel

RELEASED = Path(__file__).with_name("released") / "format-1.tone"
CLEAR = {
    "Your app is broken again and support is useless": "negative",
    "This is not good": "negative",
    "Ужасный сервис, деньги так и не вернули": "negative",
    "Приложение не работает": "negative",
    "Got the parcel 😡": "negative",
    "Получила посылку(((": "negative",
    "Lovely staff, thank you so much!": "positive",
    "This is good": "positive",
    "Отличный сервис, спасибо большое": "positive",
    "👍🏽": "positive",
    "Получила посылку)))": "positive",
    "The board meets on Tuesday": "neutral",
    "Получила посылку (вторую)": "neutral",
    "Совет директоров соберется во вторник": "neutral",
    "Die Sitzung ist am Dienstag in der Zentrale": "neutral",
    "董事会周二开会": "neutral",
    "https://example.org/a": "neutral",
    "": "neutral",
}
PIECES = [
    *CLEAR,
    "RT @a:",
    "#NotGood2024",
    "2024",
    "(",
    ")",
    ":-(",
    "no",
    "не",
    "ЁЛКИ",
    "\n",
    "!!!",
    "x" * 70,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=6).map(" ".join)


def tones(texts, analyzer=None):
    return [TONES[tone] for tone in (analyzer or Analyzer.load())(list(texts)).shapes["tone"]]


def scores(texts, analyzer=None):
    analyzer = analyzer or Analyzer.load()
    features = analyzer(list(texts))
    return analyzer.tone.scores(analyzer.tone.cues(features.tokens), features.shapes["not_latin"])


def test_clear_posts_get_their_tone():
    assert dict(zip(CLEAR, tones(CLEAR), strict=True)) == CLEAR


def test_a_name_has_no_tone():
    names = "Сбербанк Мегафон Победа Магнит Украина Россия United Spirit Ryanair Trump Muslims gay".split()  # noqa: SIM905
    assert set(tones(names)) == {"neutral"}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_a_text_is_scored_alike_whatever_came_with_it_or_before(texts):
    later = Analyzer.load()
    one_by_one = [scores([text], later)[0] for text in reversed(texts)][::-1]
    assert np.array_equal(scores(texts), one_by_one)


def test_a_repost_is_scored_as_its_original():
    assert np.array_equal(scores(f"RT @someone: {text}" for text in CLEAR), scores(CLEAR))


def test_a_negation_ends_with_its_clause():
    assert tones(["Not great", "No, great"]) == ["negative", "positive"]


@pytest.mark.parametrize(
    ("comment", "tone"),
    [("What a disgrace", "negative"), ("🤬", "negative"), ("", "positive"), ("https://t.co/a", "positive")],
)
def test_a_quoting_post_has_the_tone_of_its_comment(comment, tone):
    post = with_quote(comment, "@bank", "We are proud to win this wonderful award, thank you all!")
    assert tones(["The board meets on Tuesday", post]) == ["neutral", tone]


@pytest.mark.parametrize(
    "models", [[], ["en"], [Path(__file__).parents[1] / "lab/released/format-1.classes"]]
)
def test_class_models_change_no_score(models):
    assert np.array_equal(scores(CLEAR, Analyzer.load(models)), scores(CLEAR))


def test_tones_outlast_a_new_lexicon(monkeypatch):
    monkeypatch.setattr(tokens, "LEXICON_LIMIT", 3)
    analyzer = Analyzer.load()
    for text, tone in CLEAR.items():
        assert tones([with_quote(text or "Tuesday", None, "The ferry leaves at nine")], analyzer) == [tone]


def test_the_first_format_gives_the_scores_that_it_gave():
    """Its weights are random, so a change to any kind of key shows."""
    found = scores(PIECES, Analyzer.load(tone_model=RELEASED))
    assert found.sum(axis=0) == pytest.approx([-19.4921, -55.8487], abs=0.001)


def test_a_saved_model_is_the_same_file(tmp_path):
    ToneModel.load(RELEASED).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == RELEASED.read_bytes()


@pytest.mark.parametrize(
    ("member", "change", "reason"),
    [
        ("tone.json", lambda _: b'{"format": 2}', "format 2, and this release reads 1; upgrade"),
        ("tone.json", lambda _: b'{"format": 1, "unit": -1}', "damaged"),
        ("keys", lambda old: old[4:] + old[:4], "damaged"),
        ("words", lambda old: old[4:], "damaged"),
        ("words", lambda old: old[1:], "damaged"),
        ("pairs", lambda old: old[2:], "damaged"),
        ("pairs", lambda _: b"", "damaged"),
        ("leanings", lambda old: struct.pack("<f", float("nan")) + old[4:], "damaged"),
    ],
)
def test_a_damaged_table_is_refused(tmp_path, member, change, reason):
    with zipfile.ZipFile(RELEASED) as source, zipfile.ZipFile(tmp_path / "bad", "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == member else source.read(name))
    with pytest.raises(UserError, match=reason):
        ToneModel.load(tmp_path / "bad")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("missing.tone", "no tone model missing.tone; give a file from `model train-tone`"),
        (BUNDLED / "en.classes", "another kind of file"),
        (__file__, "not a zip file"),
        (BUNDLED, "cannot read the tone model"),
    ],
)
def test_a_wrong_file_is_refused(path, reason):
    with pytest.raises(UserError, match=reason):
        Analyzer.load(tone_model=path)


def test_a_huge_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tone_model, "LARGEST_MODEL", 2**20)
    replace(ToneModel.load(RELEASED), pairs=np.zeros((2**20, 2), np.int8)).save(tmp_path / "huge")
    with pytest.raises(UserError, match="more than 1 MB"):
        ToneModel.load(tmp_path / "huge")
