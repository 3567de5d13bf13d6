"""A footer, a notice or a form that unrelated posts share."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamclust.domain.edits import Pin
from streamclust.domain.message import Message
from tests.engine.streams import Store, engine_of, noise, story_ids, word

FOOTER = "{}\n\nSubscribe to the Harbour Courier newsletter, send photos and videos to our editors"
NOTICE = "Данный материал распространяет иностранный агент, проверяйте источники информации. {}"


def reports(count, form="{}", every=1):
    """Five posts on each event, which is their label. Only one post in `every` has the form."""
    rng, messages = random.Random(0), []
    for event in rng.sample(range(count), count):
        text = " ".join(word(10_000 + 8 * (event // 5) + k) for k in rng.sample(range(8), 7))
        is_signed = len(messages) % every == 0
        messages.append(Message(form.format(text) if is_signed else text, id=event, label=event // 5))
    return messages


def mixed_stories(messages, stories):
    labels = {}
    for message, story in zip(messages, stories, strict=True):
        labels.setdefault(story, set()).add(message.label)
    return [story for story, found in labels.items() if len(found) > 1]


@pytest.mark.parametrize("form", [FOOTER, NOTICE])
@pytest.mark.parametrize(("count", "every"), [(10, 1), (60, 1), (300, 1), (300, 2), (300, 20)])
def test_a_signature_joins_no_posts(form, count, every):
    messages = reports(count, form, every)
    stories = story_ids(engine_of(messages))
    assert mixed_stories(messages, stories) == []
    assert len(set(stories)) <= 1.2 * count / 5


def test_the_labels_of_a_form_join_no_posts():
    form = "Advantages: {} {} {}\nDisadvantages: {} {}\nComment on Maplebank: {} {}"
    messages = [replace(one, text=form.format(*one.text.split())) for one in reports(200)]
    stories = story_ids(engine_of(messages))
    assert mixed_stories(messages, stories) == []
    assert len(set(stories)) <= 48


@pytest.mark.parametrize("form", [FOOTER, NOTICE])
def test_a_signature_that_comes_to_an_old_subscription_is_found_at_once(form):
    messages = reports(400, form, 4)
    engine = engine_of(noise(4500))
    engine.add([replace(one, id=None) for one in messages])
    assert mixed_stories(messages, story_ids(engine)[4500:]) == []


def test_a_signature_gives_no_keywords():
    keywords = {
        keyword.lower() for story in engine_of(reports(100, FOOTER)).publish() for keyword in story.keywords
    }
    assert keywords and not keywords & set(FOOTER.lower().replace(",", "").split())


@pytest.mark.parametrize(
    "form", ["{}: Maritime museum opens exhibition of Venetian glass", "Ferry runs aground near Tallinn. {}"]
)
def test_a_headline_that_is_passed_on_with_short_remarks_is_no_signature(form):
    messages = [Message(form.format(f"{word(2 * n)} {word(2 * n + 1)}")) for n in range(100)]
    assert set(story_ids(engine_of(messages))) == {1}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from([FOOTER, NOTICE]), st.integers(1, 9), st.integers(0, 400), st.integers(5, 90))
def test_restarts_and_batches_change_no_story_of_signed_posts(form, every, before, batch):
    messages = [replace(one, id=None) for one in (*noise(before), *reports(150, form, every))]
    store = Store()
    for start in range(0, len(messages), batch):
        engine = store.open()
        engine.add(messages[start : start + batch])
        store.save(engine)
    assert story_ids(store.open()) == story_ids(engine_of(messages))


def test_a_story_keeps_no_headline_of_a_post_that_has_left_it():
    messages, store = reports(300, FOOTER, 9), Store()
    engine = store.open()
    for count, message in enumerate(messages, 1):
        engine.add([message])
        texts = {}
        for story, taken in zip(story_ids(engine), messages[:count], strict=True):
            texts[story] = f"{texts.get(story, '')} {taken.text}"
        for story in engine.publish():
            assert story.headline.lower().rstrip("….") in texts[story.id].lower()
        store.save(engine)


def test_posts_stay_in_a_story_that_an_analyst_has_edited():
    messages = reports(300, FOOTER, 20)
    engine = engine_of(messages[:70])
    [story] = mixed_stories(messages[:70], before := story_ids(engine))
    engine.edit(Pin(story, "From the Courier"))
    engine.add(messages[70:])
    assert {now for was, now in zip(before, story_ids(engine), strict=False) if was == story} == {story}
