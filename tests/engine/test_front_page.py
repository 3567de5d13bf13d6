"""Headlines, keywords, and what is kept off the page."""

import pytest

from streamclust.message import Message
from tests.engine.streams import DAY, HOUR, START, Store, about, engine_of, noise, word

FERRY = [
    "RT @harbour: Passenger ferry runs aground near Tallinn harbour, rescuers s…",
    "omg the ferry ran aground near tallinn lol",
    "**Passenger ferry runs aground near Tallinn** https://example.org/a #news #breaking",
    "Rescuers reach passenger ferry aground near Tallinn?!",
]


def test_the_headline_is_the_most_central_well_formed_sentence():
    messages = [Message(text, ts=START + n, author=f"a{n % 3}") for n, text in enumerate(FERRY)]
    (story,) = engine_of(messages).publish()
    assert story.headline == "Passenger ferry runs aground near Tallinn"
    assert {"ferry", "aground"} <= set(story.keywords)
    assert (story.size, story.authors, story.first_message) == (4, 3, messages[0])
    assert (story.first_seen, story.last_seen, sum(story.activity)) == (START, START + 3, 4)


def test_keywords_leave_out_what_the_whole_stream_says():
    messages = noise(100) + [Message(text) for text in FERRY]
    for message in messages:
        message.text = f"Barsukbank: {message.text}"
    assert "Barsukbank" not in engine_of(messages).publish(1)[0].keywords


def test_a_headline_gives_way_only_to_a_clearly_better_one():
    engine, store, headlines = engine_of(), Store(), []
    for text in (FERRY[1], FERRY[2], "Passenger ferry has run aground near Tallinn", *FERRY[3:]):
        engine.add([Message(text)])
        headlines.append(engine.publish()[0].headline)
        engine = store.save(engine).open()
    assert headlines == [FERRY[1], *["Passenger ferry runs aground near Tallinn"] * 3]
    assert store.types(1) == ["published", "renamed"]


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
    assert view.top(1, hidden=True)[0].hidden == reason


def test_a_burst_of_short_complaints_is_no_chatter():
    texts = [f"@bank your app is down {ending}" for ending in ("again", "now", "for me", "today", "here too")]
    assert [story.size for story in engine_of(trickle(texts, 60)).publish()] == [5]


def test_many_voices_outrank_one_that_posts_more():
    loud, broad = about(range(8), 20, author="one"), about(range(8, 16), 10)
    for n, message in enumerate(broad):
        message.author = f"a{n}"
    assert [story.size for story in engine_of(loud + broad).publish(2)] == [10, 20]
