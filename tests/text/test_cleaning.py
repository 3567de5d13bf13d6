import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.text.cleaning import body
from streamclust.text.sentences import sentences
from streamclust.text.shortening import LONGEST_SENTENCE

LONG = "The harbour authority says that the passenger ferry which ran aground near Tallinn"


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("RT @port: @you Ferry aground https://example.org/a #news #ferry", ["Ferry aground"]),
        ("Floods in #Alberta", ["Floods in Alberta"]),
        ("#News: Ferry &amp; tug collide via @port", ["Ferry & tug collide"]),
        ("@Port's chief resigns", ["@Port's chief resigns"]),
        (
            "⚡️**Паром сел на мель**\n\nПо данным спасателей, пострадавших [нет](https://example.org).",
            ["Паром сел на мель", "По данным спасателей, пострадавших нет"],
        ),
        (
            "Паром сел на мель\n\n🔴 [Подписаться](https://t.me/x) | [Прислать](https://t.me/y)",
            ["Паром сел на мель"],
        ),
        ("В г. Таллине сел паром. Пассажиры целы!", ["В г. Таллине сел паром", "Пассажиры целы!"]),
        (f"{LONG} was refl…", [f"{LONG} was…"]),
        (f"{LONG} http://t.c…", [LONG]),
        ("Ferry runs aground near Tallinn: The harbour authority sa...", ["Ferry runs aground near Tallinn"]),
        ("Ferry runs aground near Tallinn | Harbour Post", ["Ferry runs aground near Tallinn"]),
        ("\x1b[31m https://example.org 🙂", ["[31m"]),
    ],
)
def test_sentences_come_without_furniture(post, expected):
    assert list(sentences(post)) == expected


def test_a_sentence_may_begin_with_a_single_quote():
    assert list(sentences("Sponsored by Fernair. 'Tide' tops the charts")) == [
        "Sponsored by Fernair",
        "'Tide' tops the charts",
    ]


def test_a_long_sentence_is_cut_at_a_word():
    (sentence,) = sentences("aground " * 100)
    assert len(sentence) <= LONGEST_SENTENCE
    assert set(sentence.removesuffix("…").split()) == {"aground"}


REPORTS = "Reports that the passenger ferry which left Tallinn on Monday with three hundred people aboard"


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (f"{REPORTS} ran aground, the harbour authority said in a statement", f"{REPORTS} ran aground…"),
        (f"{REPORTS} ran aground, as several papers wrote, are not true, the port said", "are not true…"),
        (f"{REPORTS} ran aground on the rocks of a small island have been denied", "have been denied"),
        (f"{REPORTS} will be towed away by the harbour's own tugs, if the wind drops", "if the wind drops"),
        ("Ferry runs aground near Tallinn: not true, says the harbour authority in a sta...", "in a…"),
        ("Ferry runs aground near Tallinn #hoax", "hoax"),
        ("Storm hits central #Chile #news", "Chile"),
        ("Police use water cannon outside \nthe parliament", "outside the parliament"),
    ],
)
def test_a_shortened_sentence_keeps_its_sense(post, expected):
    assert next(sentences(post)).endswith(expected)


def test_a_last_line_that_says_something_is_no_footer():
    post = "Ferry aground near Tallinn\nThe captain [blames](https://example.org) the fog and an old chart"
    assert body(post) == post


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text(st.sampled_from(list("abАб RT@#:/.…|[]()*_\n!🙂")), max_size=80))
def test_nothing_is_invented(post):
    for sentence in sentences(post):
        letters = iter(post)
        assert all(letter in letters for letter in sentence if letter.isalnum())
