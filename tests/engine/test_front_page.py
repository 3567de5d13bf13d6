"""Headlines, keywords, and what is kept off the page."""

from streamclust.domain.message import Message
from tests.engine.streams import START, Store, about, engine_of, noise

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


def test_many_voices_outrank_one_that_posts_more():
    loud, broad = about(range(8), 20, author="one"), about(range(8, 16), 10)
    for n, message in enumerate(broad):
        message.author = f"a{n}"
    assert [story.size for story in engine_of(loud + broad).publish(2)] == [10, 20]


def test_a_hurried_page_lets_new_tiny_stories_wait_unless_they_are_prominent():
    larger = [message for n in range(10) for message in about(range(8 * n, 8 * n + 8), 3)]
    engine = engine_of(larger + about(range(80, 88), 2) + noise(2))
    assert [story.size for story in engine.publish(hurried=True)] == [3] * 10
    assert [story.size for story in engine.publish()] == [*[3] * 10, 2, 1, 1]

    engine = engine_of(about(range(8), 5) + noise(6) + about(range(8, 16), 3))
    assert [story.size for story in engine.publish(hurried=True)] == [5, 3, 1]
    assert [story.size for story in engine.publish(hurried=True)] == [5, 3, 1, 1]
    assert [story.size for story in engine.publish()] == [5, 3, *[1] * 6]


def test_a_hurried_page_keeps_a_headline_for_longer_and_other_views_agree():
    def posts(text, count):
        return [Message(f"{text} {'so ' * n}", ts=START + n) for n in range(count)]

    engine = engine_of(posts(FERRY[1], 10))
    [before] = engine.publish()
    engine.add(posts("Passenger ferry ran aground near Tallinn.", 8))
    [hurried] = engine.publish(hurried=True)
    assert (hurried.size, hurried.headline) == (18, before.headline)
    assert Store().save(engine).open().view().story(hurried.id).headline == before.headline
    assert engine.publish()[0].headline.startswith("Passenger ferry ran aground")


def test_after_a_restart_a_hurried_page_keeps_the_stored_macro_clusters():
    engine, store = engine_of(about(range(8), 5) + about(range(8, 16), 3)), Store()
    engine.publish()
    stored = (engine := store.save(engine).open()).view().facts.macros
    engine.publish(hurried=True)
    assert engine.view().facts.macros is stored
    engine.publish()
    assert not engine.ungrouped
