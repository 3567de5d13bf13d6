import random
from collections import Counter

import pytest

import streamclust
from streamclust import History, Message, Settings
from streamclust.domain.message import TONES
from streamclust.domain.story import ToneSplit
from streamclust.engine import Engine
from streamclust.engine.intake.retention import Rotation
from streamclust.errors import UserError
from streamclust.text.analyzer import Analyzer
from tests.engine.streams import about, noise, stream


def test_every_text_gets_a_label_and_a_repeat_counts_once():
    ferry = Message("Ferry runs aground near Tallinn", id=7)
    namesake, deleted = Message("Tea prices soar in Kenya", id="7"), Message("Snow closes the pass", id=8)
    gone = [deleted, Message("", id=8, deleted=True)]
    found = streamclust.cluster([ferry, namesake, Message(ferry.text, id="7"), *gone, ferry.text])
    assert found.labels == found.macros == [1, 2, 1, -1, -1, 1]
    assert [story.size for story in found.stories] == [2, 1]
    assert streamclust.cluster([]) == ([], [], [])


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        ("one text", {}, "list of texts"),
        (["a", None], {}, "text 1 is None"),
        ([], {"granularity": 2}, "0 to 1"),
    ],
)
def test_a_wrong_call_names_the_cause(texts, options, cause):
    with pytest.raises(UserError, match=cause):
        streamclust.cluster(texts, **options)


def test_a_history_past_capacity_forgets_neither_messages_nor_stories():
    long_running = about(range(8, 16), 90)
    messages = about(range(8), 60)
    for part in range(30):
        messages += noise(60, seed=part) + long_running[3 * part : 3 * part + 3]
    history = History(settings=Settings(capacity=300))
    history.add(messages)
    rows = list(history.assignments())
    assert [message for message, _, _ in rows] == messages
    sizes = Counter(story for _, story, _ in rows)
    assert [(story.size, sizes[story.id]) for story in history.top(2)] == [(90, 90), (60, 60)]


@pytest.mark.parametrize("seed", range(5))
def test_assignments_past_capacity_name_no_story_that_was_merged_away(seed):
    history, merged = History(settings=Settings(capacity=150)), set()
    for message in stream(seed, 1500):
        history.add([message])
        merged |= {story for story, _ in history._engine.view().merges()}
    assert merged
    assert not merged & {story for _, story, _ in history.assignments()}


def test_a_story_past_capacity_keeps_the_verdict_on_most_of_it():
    bait = [Message(f"cheap payday loans online https://example.org/{n}") for n in range(40)]
    news, straggler = about(range(8), 30), Message("Cheap payday loans online")
    history = History(settings=Settings(capacity=300))
    history.add([*bait, *news, *noise(200), straggler, *noise(200, seed=1)])
    stories = [story for _, story, _ in history.assignments()]
    assert stories[0] == stories[270]
    assert (history.hidden(stories[0]), history.hidden(stories[40])) == ("spam", None)
    shown = [story.id for story in history.top(1000)]
    assert shown[0] == stories[40]
    assert not any(map(history.hidden, shown))


@pytest.mark.parametrize("seed", range(4))
def test_messages_added_singly_count_as_they_do_in_the_engine(seed):
    rng, texts = random.Random(seed), [message.text for message in stream(seed, 150)]
    settings, analyzer = Settings(capacity=100), Analyzer.load()
    history, engine = History(analyzer, settings), Engine(analyzer, settings, retention=Rotation(100))
    for _ in range(400):
        number, change = rng.randrange(150), rng.choice([{}] * 30 + [{"edited": True}, {"deleted": True}])
        text = texts[number if rng.random() < 0.8 else rng.randrange(150)]
        message = Message(text, id=rng.choice([number, str(number), None]), **(change if seed % 2 else {}))
        assert history.add([message]) == engine.add([message])
    assert history.stats == engine.stats()
    assert history.view().story_ids.tolist() == engine.view().story_ids.tolist()


def test_a_wrong_message_fails_in_its_own_call():
    history = History()
    history.add([Message("Ferry runs aground")])
    with pytest.raises(ValueError, match="yesterday"):
        history.add([Message("Tug is sent", ts="yesterday")])
    assert history.stats.matched == 1


def test_an_edit_keeps_the_tone_and_reach_that_it_does_not_mention():
    history = History()
    history.add([Message("Ferry runs aground", id=1, tone="positive", reach=40)])
    history.add([Message("Ferry runs aground near Tallinn", id=1, edited=True)])
    assert (history.totals().tone.positive, history.totals().reach) == (1, 40)


@pytest.mark.parametrize("seed", range(4))
def test_the_tones_and_reach_of_stories_past_capacity_are_those_of_their_messages(seed):
    rng, history, messages = random.Random(seed), History(settings=Settings(capacity=150)), stream(seed, 1200)
    for message in messages:
        message.tone, message.reach = rng.choice([None, *TONES]), rng.randrange(1, 99)
    history.add(messages)
    rows = list(history.rows())
    for counted in (history.totals(), *history.top(1000)):
        own = [row for row in rows if row.story == getattr(counted, "id", row.story)]
        assert counted.tone == ToneSplit(**Counter(row.tone for row in own))
        assert counted.reach == sum(row.message.reach for row in own)


def test_each_text_gets_a_tone():
    found = streamclust.cluster(
        ["Awful service, I hate it", Message("Awful service, I hate it", tone="positive")]
    )
    assert (found.tones, found.stories[0].tone) == (
        ["negative", "positive"],
        ToneSplit(positive=1, negative=1),
    )


def test_a_tone_that_is_none_of_the_three_is_refused():
    with pytest.raises(UserError, match="tone is 'Negative'"):
        streamclust.cluster([Message("The bank is closed", tone="Negative")])
