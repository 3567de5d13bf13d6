"""A floor under accuracy, on the demo's invented sample. sample_stories.json is model-labelled."""

import json
from pathlib import Path

import numpy as np
import pytest

from streamclust.files.message_file import read_messages
from streamclust.lab.scores import agreement, number
from streamclust.service import demo
from tests.engine.streams import engine_of

AFFAIR = {"outage", "cause of the outage", "service restored", "compensation", "inquiry"}


@pytest.fixture(scope="module")
def sample():
    stories = json.loads(Path(__file__).with_name("sample_stories.json").read_text())
    names = {f"invented-{n}": name for name, numbers in stories.items() for n in numbers}
    messages = [
        one for batch in read_messages(Path(demo.__file__).with_name("sample.jsonl")) for one in batch
    ]
    return engine_of(messages).view(), np.array([names.get(message.id) for message in messages])


def test_stories(sample):
    view, names = sample
    score = agreement(number(names), view.story_ids)
    assert score.b3 > 0.92 and score.precision > 0.88


def test_macro_clusters_join_nothing_but_the_affair(sample):
    view, names = sample
    affairs = number(["affair" if name in AFFAIR else name for name in names])
    assert agreement(affairs, view.macro_ids).precision > 0.98


@pytest.mark.parametrize("name", ["outage", "record profit", "inquiry"])
def test_an_event_in_both_languages_is_one_story_with_a_headline_in_each(sample, name):
    view, names = sample
    ids, counts = np.unique(view.story_ids[names == name], return_counts=True)
    story = view.story(int(ids[counts.argmax()]))
    assert counts.max() > 0.9 * counts.sum()
    assert set(story.languages) == set(story.headlines) == {"ru", "en"}


def test_the_front_page_has_every_event_before_any_advert_or_small_talk(sample):
    view, names = sample
    events = set(names) - {None}
    shown = [names[view.story_ids == story.id][0] for story in view.top(len(events) - 1)]
    assert None not in shown and len(set(shown)) == len(shown)
