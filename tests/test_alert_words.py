"""An alert's sentences and its link."""

from datetime import UTC
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from streamclust.domain.alert import Alert, Reason
from streamclust.domain.alert_words import AlertWords
from streamclust.domain.message import Message
from streamclust.domain.notice import notice_of

TS = 1741713120.0
SURGE = Alert(
    number=7,
    reason="negative",
    story=41,
    headline="Барсукбанк лёг?",
    size=2,
    ts=TS,
    since=TS - 120,
    posts=21,
    usual=0.2,
    follows=6,
    examples=[Message("Сбой &amp; паника", author="kim")],
)


def test_a_russian_letter():
    words = AlertWords(SURGE, "ru")
    assert words.subject("Банк") == (
        "Наплыв негатива, Банк: 21 негативное сообщение за 2 минуты, например «Барсукбанк лёг?»"
    )
    assert words.text("https://a.example", ZoneInfo("Europe/Moscow")).splitlines() == [
        "После оповещения № 6 стало больше негатива. "
        "21 негативное сообщение за 2 минуты, а обычно в это время суток меньше одного.",
        "Оповещение № 7, 2025-03-11 20:12 Europe/Moscow",
        "https://a.example",
        "",
        "• kim: Сбой & паника",
    ]


@pytest.mark.parametrize("language", ["en", "ru"])
@pytest.mark.parametrize("reason", get_args(Reason))
def test_users_text_stays_on_its_line_and_steers_nothing(reason, language):
    odd = "a{n}'\r\n\x1b\u202e\x85b"
    post = Message(odd, author=odd, url=odd)
    alert = replace(
        SURGE, reason=reason, headline=odd, watch=odd, usual=9.0, since=TS - 9000, examples=[post]
    )
    words = AlertWords(alert, language)
    lines = [words.subject(odd), *words.text(None, UTC).split("\n")]
    assert len(lines) == 5 and all(map(str.isprintable, lines))
    assert lines[0].count("a{n}' b") == 2


def test_posts_with_equal_times_are_given_no_duration():
    assert (
        AlertWords(replace(SURGE, reason="story", since=TS, follows=None)).why() == "One story had 21 posts."
    )


def test_a_surges_link_selects_its_posts():
    assert notice_of(SURGE, "a/b", "https://a.example/").link == (
        "https://a.example/#/a%2Fb?story=41&since=1741713000&until=1741716720&tone=negative"
    )
