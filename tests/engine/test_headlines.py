"""A headline agrees with its story, follows corrections, and is never boilerplate."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.engine import view_of
from streamclust.engine.view.order import sorted_by
from streamclust.engine.view.summaries import boilerplate
from streamclust.engine.view.summaries.summary import headline_of, just_headlines, summarise
from tests.engine.streams import START, Store, analyzer, engine_of, noise, stream, timed

CLOSE = "Maple Bank will close its branches in Alderton next month"
NOT = "Maple Bank will not close its branches in Alderton next month"
DENIES = "Maple Bank denies that it will close its Alderton branches"
TOLL = "{} dead after passenger ferry catches fire near Tallinn harbour".format
RISES = "Death toll in Tallinn passenger ferry fire rises to 9"
RISES_RU = "Число погибших при пожаре на пароме у Таллина выросло до 9"
CLOSES_DE = "Die Ahornbank wird ihre Filialen in Aldersdorf {}schließen"
CHIEF = "Maple Bank names {} as its new chief executive after a long search".format
CLOSES_RU = "Барсукбанк закроет отделения в Твери в следующем месяце"


def story_of(texts):
    messages = timed([Message(text) for text in texts], START, 600)
    return view_of(analyzer(), messages, [1] * len(messages)).story(1)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([CLOSE, NOT], "not"),
        ([CLOSE, *[NOT] * 4], "not"),
        ([*[NOT] * 4, CLOSE], "not"),
        ([*[CLOSE] * 6, NOT, NOT], "not"),
        ([*[CLOSE] * 200, *[NOT] * 4], "not"),
        ([*[CLOSE] * 5, *[NOT] * 3, CLOSE, CLOSE], "not"),
        ([*[CLOSE] * 6, NOT], "will close"),
        ([NOT, *[CLOSE] * 6], "will close"),
        ([*[CLOSE] * 5, *[CLOSE.replace("will", "won’t")] * 2], "won’t"),
        ([*[CLOSE] * 5, *["Maple Bank isn't going to close its Alderton branches"] * 2], "isn't"),
        ([*[CLOSES_DE.format("")] * 5, *[CLOSES_DE.format("nicht ")] * 2], "nicht"),
        ([*[CLOSE] * 5, DENIES, DENIES], "denies"),
        ([*[CLOSE] * 5, *[f"{CLOSE}. This is false"] * 3], "false"),
        (
            [*[CLOSE] * 5, *["Reports that Maple Bank will close Alderton branches are not true"] * 2],
            "not true",
        ),
        ([*[CLOSE] * 5, *[f"{CLOSE}. Staff have not been told"] * 3], "will close"),
        ([*[CLOSES_RU] * 5, *[CLOSES_RU.replace("закроет", "не закроет")] * 2], "не закроет"),
        ([*[CLOSES_RU] * 5, *["Барсукбанк опроверг, что закроет отделения в Твери"] * 2], "опроверг"),
        ([*[TOLL(2)] * 5, *[TOLL(9)] * 2], "9"),
        ([*[TOLL(2)] * 5, TOLL(4), TOLL(7), TOLL(9)], "9"),
        ([*[TOLL(9)] * 5, *[TOLL(2)] * 3], "2"),
        ([*[TOLL(2)] * 5, TOLL(4), TOLL(2), TOLL(7), TOLL(2), TOLL(9), TOLL(4)], "9"),
        ([*[TOLL(9)] * 5, TOLL(90)], "9 "),
        ([*[TOLL("Two")] * 5, *[TOLL("Nine")] * 2], "Nine"),
        ([*[TOLL("1,200")] * 5, *[TOLL("2,500")] * 2], "2,500"),
        ([*[TOLL(2)] * 5, RISES, RISES], "9"),
        ([*[TOLL(2)] * 5, *["Tallinn passenger ferry fire: death toll rises from 2 to 9"] * 2], "to 9"),
        (
            [*[TOLL(2)] * 5, *["Passenger ferry that caught fire near Tallinn harbour had 9 lifeboats"] * 2],
            "2 dead",
        ),
        ([*["При пожаре на пароме у Таллина погибли двое"] * 5, *[RISES_RU] * 2], "до 9"),
        ([CHIEF("Ann Kowalski"), *[CHIEF("Omar Haddad")] * 4], "Haddad"),
        ([*[CHIEF("Kowalski")] * 4, *[CHIEF("Haddad")] * 2], "Haddad"),
        ([*[CHIEF("Kowalski")] * 4, CHIEF("Haddad")], "Kowalski"),
    ],
)
def test_a_headline_has_the_version_that_prevails(texts, expected):
    assert expected in story_of(texts).headline


def test_a_late_message_is_heard_at_its_own_time():
    messages = timed([Message(TOLL(n)) for n in (9, 9, 9, 2, 2, 2)], START, -600)
    assert view_of(analyzer(), messages, [1] * 6).story(1).headline == TOLL(9)


@pytest.mark.parametrize(("report", "correction"), [(CLOSE, NOT), (TOLL(2), TOLL(9))])
def test_a_published_headline_follows_a_correction_before_its_story_has_grown_much(report, correction):
    engine, store = engine_of(timed(noise(50) + [Message(report) for _ in range(60)], START, 10)), Store()
    assert engine.publish()[0].headline == report
    engine.add(timed([Message(correction) for _ in range(3)], START + 2000, 10))
    assert engine.publish()[0].headline == correction
    engine.add([Message(report, ts=START + 3000)])
    assert engine.publish()[0].headline == store.save(engine).view().top(1)[0].headline == correction


NEWS = ["Tram derails in Riga", "Bakers strike in Lyon", "Snow shuts Oslo airport", "Otter escapes Perth zoo"]
DISCLAIMER = (
    "This material was produced and distributed by a foreign agent registered with the justice ministry"
)


@pytest.mark.parametrize(
    "form",
    [
        "{}. Stay indoors, keep away from windows and follow the instructions of the emergency services",
        "{}\nDetails, photographs and an interactive map on our redesigned website",
        DISCLAIMER + "\n\n{}",
        "BREAKING\n{}",
        "Внимание! {}",
    ],
)
@pytest.mark.parametrize("copies", [1, 3])
def test_boilerplate_is_no_headline(form, copies):
    messages = [Message(form.format(news)) for news in NEWS for _ in range(copies)]
    view = view_of(analyzer(), messages, [n for n in range(4) for _ in range(copies)])
    assert [view.headline(n) for n in range(4)] == NEWS


@pytest.mark.parametrize(
    ("label", "report"), [("Срочно:", CLOSES_RU), ("Breaking:", CLOSE), ("JUST IN:", CLOSE)]
)
def test_a_report_is_preferred_without_a_label(label, report):
    assert story_of([f"{label} {report}"] * 3 + [report]).headline == report


def test_a_report_is_preferred_to_more_typical_prayers():
    prayers = [
        f"We pray for our {who} #PrayForBohol" for who in ("friends", "family", "people", "kids", "town")
    ]
    reports = ["Strong earthquake kills dozens in Bohol #PrayForBohol https://example.org/a"]
    reports += ["Earthquake in Bohol topples churches, dozens dead https://example.org/b"]
    assert "arthquake" in story_of(prayers + reports).headline


def test_a_footer_is_no_headline_for_a_post_that_says_little():
    assert story_of(["Классика.\n\n[Новости города — Подписаться](https://t.me/x)"]).headline == "Классика"


def test_the_search_for_boilerplate_stays_in_the_window_when_it_starts_from_a_post_without_words():
    window = engine_of([Message("Kowalski resigns"), Message("https://example.org")]).view().facts.window
    is_repeated = numba.njit(boundscheck=True)(boilerplate._is_repeated.py_func)
    assert not is_repeated(window.rows.all, window.entries.all, window.terms.all, 1, np.zeros(1, np.int32))


def test_stories_get_the_same_headlines_together_as_one_by_one(monkeypatch):
    monkeypatch.setattr("streamclust.engine.view.summaries.summary._AT_ONCE", 4)
    groups = [
        [CLOSE],
        [CLOSE, f"RT @kim: {CLOSE}", f"{CLOSE} https://example.org"],
        [CLOSE, CLOSE, NOT, NOT],
        [f"Wow. {TOLL(2)}"] * 2,
        ["https://example.org", CHIEF("Haddad")],
        ["https://example.org"],
        [CLOSES_RU, CLOSE, CLOSES_DE.format("")],
    ]
    messages = timed([Message(text) for group in groups for text in group], START, 600)
    labels = [label for label, group in enumerate(groups) for _ in group]
    for view in (view_of(analyzer(), messages, labels), engine_of(stream(0, 200)).view()):
        window = view.facts.window
        stories = [(np.flatnonzero(view.story_ids == story), None) for story in np.unique(view.story_ids)]
        together = summarise(window, stories)
        assert together == [summarise(window, [story])[0] for story in stories]
        assert just_headlines(window, stories) == [summary.headline for summary in together]
        assert [headline_of(window, rows) for rows, _ in stories] == [one.quotes[0] for one in together]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([-1.5, 0.0, 1.0, 2.0, np.inf]), max_size=70))
def test_the_compiled_sort_is_stable(values):
    items = np.arange(100, 100 + len(values))
    assert sorted_by(np.array(values), items).tolist() == items[np.argsort(values, kind="stable")].tolist()
