"""A story's languages, each with a headline."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.edits import Merge, Pin
from streamclust.domain.message import Message
from streamclust.engine import view_of
from streamclust.engine.facts.marks import Erasure, Erasures, author_mark
from streamclust.text.languages import language_of
from tests.engine.streams import DAY, START, Store, analyzer, engine_of, noise, story_ids, timed

ENGLISH = [
    "Passenger ferry runs aground near the harbour of Tallinn",
    "A passenger ferry has run aground near Tallinn, officials say",
    "Rescuers reach the passenger ferry that ran aground near Tallinn",
]
RUSSIAN = "Пассажирский паром сел на мель недалеко от таллинского порта"
SPANISH = "Un barco de pasajeros ha encallado cerca del puerto de Tallin"


def story_of(texts):
    return view_of(analyzer(), list(map(Message, texts)), [1] * len(texts)).story(1)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Сбербанк сломался", "ru"),
        ("Банк закриває відділення у Львові", "uk"),
        ("RT @news: Fuerte sismo sacude Costa Rica #breaking #earthquake https://example.org/the-news", "es"),
        ("Incêndio em boate deixa mortos em Santa Maria", "pt"),
        ("Ingat po kayong lahat", "tl"),
        ("渡轮在塔林附近搁浅", "zh"),
        ("ok lol", None),
        ("", None),
    ],
)
def test_a_short_post_has_its_language_or_none(text, code):
    assert language_of(text) == code


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text(st.characters() | st.sampled_from("\x00\x7f\x85\ud800\ufffe\ufdd0\U0001ffff"), max_size=30))
def test_any_character_may_stand_in_a_text(junk):
    assert language_of(f"{ENGLISH[0]}, and {ENGLISH[1]} {junk}") == "en"


def test_a_story_has_a_headline_in_each_of_its_languages():
    story = story_of([*ENGLISH, RUSSIAN, SPANISH])
    assert story.languages[0] == "en"
    assert story.headlines == {"en": story.headline, "ru": RUSSIAN, "es": SPANISH}


def test_one_post_adds_no_language_to_a_large_story_but_a_few_do():
    texts = [f"{ENGLISH[n % 3]} {message.text[:17]}" for n, message in enumerate(noise(40))]
    assert story_of([*texts, RUSSIAN]).languages == ["en"]
    assert story_of([*texts, *[RUSSIAN] * 5]).languages == ["en", "ru"]
    assert story_of([*texts, RUSSIAN, "Спасатели добрались до парома у берегов Эстонии"]).languages == [
        "en",
        "ru",
    ]


def bilingual(**settings):
    messages = [Message(RUSSIAN, id="r", author="ivan"), *map(Message, ENGLISH)]
    engine = engine_of(timed(messages, START, 60), **settings)
    *others, story = story_ids(engine)
    for other in others:
        engine.edit(Merge(other, story))
    assert engine.publish()[0].headlines["ru"] == RUSSIAN
    return engine, story


def test_a_pinned_headline_replaces_the_one_in_its_language():
    engine, story = bilingual()
    drawn = engine.publish()[0].headline
    engine.edit(Pin(story, pinned := "Судно с пассажирами застряло у берегов Эстонии"))
    assert list(engine.publish()[0].headlines.items()) == [("ru", pinned), ("en", drawn)]


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("has_expired", [False, True])
@pytest.mark.parametrize("how", ["erase", "delete"])
def test_a_headline_in_another_language_goes_with_its_post(how, has_expired, is_pinned):
    (engine, story), store = bilingual(retention="2d"), Store()
    if is_pinned:
        engine.edit(Pin(story, RUSSIAN))
    if has_expired:
        engine.add([Message(ENGLISH[0], ts=START + 1.9 * DAY), *timed(noise(400), START + 3 * DAY, 1)])
        assert engine.view().story(story).expired == 4
    assert any(RUSSIAN.encode() in value for value in store.save(engine).fields.values())
    if how == "erase":
        engine.erase(Erasures([Erasure(author_mark("ivan"))]))
    else:
        engine.add([Message("", id="r", deleted=True)])
    assert engine.has_retracted
    shown = msgspec.json.encode([engine.publish(), store.save(engine).view().story(story)])
    assert not any("паром".encode() in value for value in [shown, *store.fields.values()])
