"""Texts that differ in one word: which are copies, which are one story, and which are different events."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.domain.quoting import with_quote
from tests.engine.streams import START, engine_of, story_ids, timed

REPORT = "Maple Bank will close 12 branches in Alderton and cut its opening hours from next month"


def run(texts):
    return engine_of(timed([Message(text) for text in texts], START, 600))


def distinct(*texts):
    return sum(story.texts for story in map(run(texts).view().story, set(story_ids(run(texts)))))


@pytest.mark.parametrize(
    "repost",
    [
        f"RT @kim: {REPORT}",
        f"{REPORT.upper()}!!! https://example.org/1",
        f"{REPORT} via @kim #banks #news",
        f"RT @kim: {REPORT[:68]}…",
        f"{REPORT[:70]}... https://example.org/2",
    ],
)
def test_a_repost_is_a_copy(repost):
    assert distinct(REPORT, repost) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("will", "will not"),
        ("will", "won't"),
        ("12", "21"),
        ("12", "-12"),
        ("Alderton", "Pinecreek"),
        ("close", "open"),
        ("Maple", "No proof that Maple"),
        ("month", "month is a hoax"),
        ("close 12 branches in Alderton and cut", "cut 12 branches in Alderton and close"),
    ],
)
def test_a_changed_word_makes_another_text_whichever_comes_first(old, new):
    changed = REPORT.replace(old, new)
    assert distinct(REPORT, changed) == distinct(changed, REPORT) == 2


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, len(REPORT.split())), st.sampled_from(["not", "never", "no", "9", "Pinecreek"]))
def test_a_word_added_anywhere_makes_another_text(at, word):
    words = REPORT.split()
    assert distinct(REPORT, " ".join([*words[:at], word, *words[at:]])) == 2


@pytest.mark.parametrize("ending", ["close 21…", "close 12 branches in Pinecreek..."])
def test_a_text_that_trails_off_after_another_number_or_name_is_no_copy(ending):
    start = "The board of Maple Bank says today that it will"
    assert distinct(f"{start} close 12 branches in Alderton soon", f"{start} {ending}") == 2


def test_a_translation_is_no_copy():
    assert distinct("Police arrest Ukrainian minister", "Полиция арестовала украинского министра") == 2


def test_comments_on_one_post_are_texts_of_their_own_in_its_story():
    quotes = [with_quote(comment, "@kim", REPORT) for comment in ("Wow", "Sad")]
    (story,) = run([REPORT, *quotes, f"RT @kim: {REPORT}"]).view().top(5)
    assert (story.size, story.texts) == (4, 3)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("Tornado Warning Issued For {} County Until 5 PM, Take Cover Now", "Dallas Harris Travis"),
        ("Severe storm warning for #{} tonight, stay indoors and away from windows", "Texas Ohio Kansas"),
        ("В {} области объявлено штормовое предупреждение, ветер до 25 м/с", "Томской Тульской Амурской"),
        ("{}: объявлена воздушная тревога, пройдите в укрытие", "Харьков Одесса Полтава"),
        ("FT: {} #PL", "Arsenal_2-1_Chelsea Liverpool_3-0_Everton Leeds_0-0_Fulham"),
        ("Quake alert: a magnitude 4.6 earthquake occurred 31 km SW of {}", "Alderton Kirumi Pinecreek"),
    ],
)
def test_a_template_with_other_names_is_another_event(template, names):
    texts = [template.format(name.replace("_", " ")) for name in names.split()]
    assert story_ids(run([*texts, f"{texts[1]} again"])) == [1, 2, 3, 2]


def test_a_report_with_other_sources_is_one_event():
    sources = ("{} - CNN", "{} - Reuters", "{} via BBC", "AFP: {}", "BREAKING: {} #Banks", "{} #Jobs")
    assert set(story_ids(run([source.format(REPORT) for source in sources]))) == {1}
