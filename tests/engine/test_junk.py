"""What is kept off the front page, and what must not be. The fit has not seen these very posts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.engine import StoryView
from streamclust.engine.view.junk.scorer import CHATTER_CLASSES, SPAM_CLASSES, VERDICTS
from streamclust.engine.view.junk.signals import NAMES, signals_of
from tests.engine.streams import DAY, HOUR, START, engine_of, hidden_stories, revised, stream, word

LINK = "https://example.org/a"
TOWNS = ["Reed", "Caton", "Elm", "Brook", "Marsh", "Thorn", "Wick", "Dale"]


def trickle(texts, step=DAY / 3, **fields):
    return [Message(text, ts=START + n * step, **fields) for n, text in enumerate(texts)]


JUNK = {
    "search bait": (
        "spam",
        trickle([f"cheap mortgage calculator online https://example.org/{n}" for n in range(9)], 60),
    ),
    "stuffing": (
        "spam",
        trickle([f"Loans fast loans {word(n)} fast loans cash loans cash" for n in range(9)], 60),
    ),
    "hashtags": ("spam", trickle(["Win #money #cash #crypto #free #bonus"] * 9, 60)),
    "one account": ("spam", trickle(["Earn a fortune from home with our method"] * 9, 60, author="bot")),
    "template": (
        "spam",
        trickle(
            [
                f"Cashpoint of Barsukbank listed at {word(n)} {word(n + 20)} street https://example.org/{n}"
                for n in range(12)
            ]
        ),
    ),
    "thanks": ("chatter", trickle([f"@bank thanks{'!' * n}" for n in range(9)], 60)),
    "courtesy": (
        "chatter",
        trickle([f"@bank thank you so much for the help {n}" for n in range(9)], 2 * HOUR),
    ),
}


@pytest.mark.parametrize(("reason", "messages"), JUNK.values(), ids=JUNK)
def test_junk_stays_off_the_page_but_can_be_seen(reason, messages):
    view = engine_of(messages).view()
    assert all(story.size < 3 for story in view.top(5))
    assert hidden_stories(view, 1)[0].hidden == reason


def test_a_burst_of_short_complaints_is_no_chatter():
    texts = [f"@bank your app is down {ending}" for ending in ("again", "now", "for me", "today", "here too")]
    assert [story.size for story in engine_of(trickle(texts, 60)).publish()] == [5]


POSTS = {
    None: [
        "Ромашкабанк сломался",
        "мегасеть упала",
        "@megaset связи нет",
        "@megaset добрый вечер, не работает телевидение",
        "не могу погасить кредит в приложении ромашкабанка",
        f"Кредиты подорожают с апреля {LINK}",
        f"38 человек эвакуированы из-за пожара {LINK}",
        "oakbank down",
        "@fernair my bag never arrived",
        f"Oakbank scraps overdraft fees {LINK}",
        f"Oakbank mortgage deals pulled after rate rise {LINK}",
        f"Zugverkehr nach Sturm eingestellt {LINK}",
    ],
    "spam": [
        f"ромашкабанк кредит пенсионерам условия {LINK}",
        f"Скачать приложение такси ветер бесплатно {LINK}",
        f"oakbank car loan calculator {LINK}",
        f"Earn cash online today, click here {LINK}",
    ],
    "chatter": [
        "@olya Ольга, здравствуйте! Пришлите нам номер договора, проверим.",
        "@joe Sorry to hear this, Joe. Please DM us your postcode and we'll check. ^LM",
        "@oakbank thank you so much",
        "🙂",
    ],
}


@pytest.mark.parametrize("fields", [{}, {"ts": START, "author": "kim"}], ids=["bare", "dated"])
@pytest.mark.parametrize("verdict", POSTS)
def test_a_lone_post_gets_its_verdict_and_so_does_its_repost(verdict, fields):
    texts = [*POSTS[verdict], *(f"RT @lee: {text}" for text in POSTS[verdict])]
    found = {text: engine_of([Message(text, **fields)]).view().story(1).hidden for text in texts}
    assert found == dict.fromkeys(texts, verdict)


@pytest.mark.parametrize("step", [60, DAY])
@pytest.mark.parametrize(
    "form",
    [
        f"M 4.{{n}} earthquake, {{n}}0 km E of {{town}} {LINK}{{n}} #quake",
        f"Severe Thunderstorm Warning for {{town}} County until {{n}} PM {LINK}{{n}}",
        f"Внимание! Штормовое предупреждение: {{town}}, порывы ветра до 2{{n}} м/с {LINK}{{n}}",
    ],
)
def test_automatic_alerts_are_no_spam(form, step):
    alerts = trickle([form.format(n=n, town=town) for n, town in enumerate(TOWNS, 1)], step, author="bot")
    assert hidden_stories(engine_of(alerts).view(), 9) == []


@pytest.mark.parametrize("seed", range(3))
def test_all_stories_at_once_get_the_verdicts_of_the_page(seed, monkeypatch):
    monkeypatch.setattr("streamclust.engine.view.junk.scorer._AT_ONCE", 7)
    junk = [message for _, messages in JUNK.values() for message in messages]
    view = engine_of(junk + revised(stream(seed, 300), seed)).view()
    ids = np.unique(view.story_ids)
    verdicts = [VERDICTS[verdict] for verdict in view.judge(ids)[0]]
    assert verdicts == [view.story(story).hidden for story in ids.tolist()]
    assert set(verdicts) == set(VERDICTS)


def test_posts_keep_their_signals_when_others_leave_the_window():
    texts = ["@kim THANKS!!!", "loans online cheap", "Ferry runs aground, 3 hurt.", "#tag (why?)", "да, ок"]
    asked, fresh = (engine_of(list(map(Message, texts))).view().facts.window for _ in range(2))
    rows = np.arange(len(texts))
    signals_of(asked, rows, rows[:3], rows[:3] + 1)
    for window in (asked, fresh):
        window.keep(rows != 1)
    lines, expected = (signals_of(window, rows, rows[:4], rows[:4] + 1)[0] for window in (asked, fresh))
    assert (lines == expected).all()
    assert len(np.unique(lines, axis=0)) == 4


def signals(texts):
    window = engine_of([Message(text) for text in texts]).view()._window
    return signals_of(window, np.arange(len(window)), np.array([0]), np.array([len(window)]))[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("RT @#^/,.!1aяЯ\0\n&;<>🙂", min_size=1, max_size=400), min_size=1, max_size=15))
def test_any_text_has_signals_in_range(texts):
    lines = signals(texts)
    assert ((lines >= 0) & (lines <= 1.25)).all()


def test_markup_and_entities_do_not_change_how_a_post_is_written():
    plain, marked = 'Oakbank says "no" to fees', "<p>Oakbank says &amp;quot;no&amp;quot; to <b>fees</b></p>"
    assert signals([plain]).tolist() == signals([marked]).tolist()
    assert signals([plain])[0, NAMES.index("quote")] == 1


def test_remembered_verdicts_are_those_of_a_new_reader(monkeypatch):
    """Here a story is spam while its word fills the stream, which it does only at first."""
    weights = np.zeros((len(NAMES) + 1, SPAM_CLASSES + CHATTER_CLASSES), np.float32)
    weights[NAMES.index("lower_brand"), 0], weights[-1] = 20, -10
    monkeypatch.setattr("streamclust.engine.view.junk.scorer._weights", lambda: weights)
    engine, seen = engine_of([Message(f"otterbank {word(n)} {word(n + 99)}") for n in range(99)]), []
    for turn in range(1, 60):
        view = engine.view()
        ids, fresh = np.unique(view.story_ids), StoryView(view.facts.copy(view.facts.window.analyzer))
        assert view.judge(ids)[0].tolist() == fresh.judge(ids)[0].tolist()
        seen.append(view.judge(ids)[0].any())
        engine.add(
            [Message(f"{word(300 + n % 25)} {word(400 + n % 25)} {word(500 * turn + n)}") for n in range(40)]
        )
    assert any(seen)
    assert not seen[-1]
