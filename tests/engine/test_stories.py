"""Joining, merging, splitting, and what analysts ask."""

import dataclasses

import numpy as np
import pytest

from streamclust.domain.edits import Merge, Mute, NotSpam, Pin, Unmerge
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.text.analyzer import Analyzer
from tests.engine.streams import (
    DAY,
    HOUR,
    START,
    Store,
    about,
    analyzer,
    engine_of,
    hidden_stories,
    noise,
    story_ids,
    stream,
    timed,
    word,
)

LEFT, RIGHT = range(8), range(8, 16)


def test_reports_of_one_event_come_together_in_either_language():
    texts = [
        "Паром сел на мель у берегов Таллина",
        "Tea prices soar after drought in Kenya",
        "У Таллина на мель сел пассажирский паром #новости https://example.org/1",
        "Kenyan drought sends tea price soaring &amp; traders worry",
        "Центробанк сохранил ключевую ставку",
    ]
    assert story_ids(engine_of([Message(text) for text in texts])) == [1, 2, 1, 2, 3]


def test_classes_bring_together_what_is_worded_differently():
    model = analyzer().models[1]
    words_only = Analyzer([dataclasses.replace(model, kept=np.zeros_like(model.kept))])
    pair = [
        Message("Dover night ferry blaze injures passengers"),
        Message("Dover night boat fire hurts travellers"),
    ]

    def joins_from(with_analyzer):
        for granularity in np.linspace(0, 1, 101):
            engine = Store().open(with_analyzer, granularity=granularity)
            engine.add(pair)
            if len(set(story_ids(engine))) == 1:
                return granularity
        return 2

    assert joins_from(analyzer()) < joins_from(words_only)


def test_the_same_words_weeks_later_are_another_story():
    first, second = about(LEFT, 6, seed=1, ts=START), about(LEFT, 6, seed=2, length=4, ts=START + 20 * DAY)
    for message, extra in zip(second, noise(6, length=2), strict=True):
        message.text += f" {extra.text}"
    ids = story_ids(engine_of(first + second))
    assert not set(ids[:6]) & set(ids[6:])
    for message in second:
        message.ts = START
    assert len(set(story_ids(engine_of(first + second)))) == 1


def two_published_stories():
    engine, store = engine_of(noise(200) + about(LEFT, 30) + about(RIGHT, 12)), Store()
    large, small = (story.id for story in engine.publish(2))
    return engine, store.save(engine), large, small


def bridge():
    return about([*LEFT, *RIGHT], 150, length=9) + noise(600, seed=5)


def test_stories_that_turn_out_to_be_one_are_merged_and_the_larger_keeps_its_id():
    engine, store, large, small = two_published_stories()
    engine.add(bridge())
    view = engine.view()
    survivor, absorbed = (large, small) if view.story(large).id == large else (small, large)
    assert view.story(absorbed).id == survivor
    assert store.save(engine).types(absorbed) == ["published", "merged"]
    merge = next(event for event in view.lineage(survivor) if event.story == absorbed)
    assert 2 * merge.size <= view.story(survivor).size


def test_a_story_that_grows_two_subjects_is_split_and_the_larger_part_keeps_its_id():
    engine, store = engine_of(noise(200) + about([*LEFT, *RIGHT], 3, length=12)), Store()
    engine.add([message for pair in zip(about(LEFT, 2), about(RIGHT, 2), strict=True) for message in pair])
    (story,) = engine.publish(1)
    assert story.size == 7
    lefts, rights = about(LEFT, 40, seed=1), about(RIGHT, 20, seed=1)
    engine.add([message for trio in zip(lefts[::2], rights, lefts[1::2], strict=True) for message in trio])
    engine.add(noise(40, seed=1))
    where = dict(zip(map(id, engine.view().messages), story_ids(engine), strict=True))
    (part,) = {where[id(message)] for message in rights}
    assert {where[id(message)] for message in lefts} == {story.id} != {part}
    assert [event.other for event in store.save(engine).of_type("split")] == [part]


def test_copies_count_toward_size_but_cannot_drag_a_story():
    mixed = Message(" ".join(map(word, [0, 1, 2, 3, 20, 21, 22])))
    flood = [Message(f"RT @fan{n}: {mixed.text} https://example.org/{n}") for n in range(500)]
    stranger = Message(" ".join(map(word, [20, 21, 22, 30, 31])))
    engine = engine_of([*noise(100), *about(LEFT, 25), mixed, *flood, stranger])
    ids = story_ids(engine)
    story = engine.view().story(ids[100])
    assert (story.size, ids[-1] != story.id) == (526, True)
    assert story.texts <= 26
    assert max(copies.count for copies in engine.view().selected().post_list(story.id).entries(999)) == 501


def test_granularity_runs_from_many_stories_to_few():
    counts = [len(set(story_ids(engine_of(stream(1, 800), granularity=g)))) for g in (0, 0.25, 0.5, 1)]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 2 * counts[-1]


def test_a_stream_that_shares_its_words_does_not_become_one_story():
    messages = about(range(200), 3000, length=8)
    for message in messages:
        message.text += " Barsukbank"
    assert engine_of(messages).stats().largest_share < 0.05


@pytest.mark.parametrize("edit", [Mute, lambda story: Pin(story, "Mine")])
def test_upkeep_does_not_merge_away_an_edited_story(edit):
    engine, store, large, small = two_published_stories()
    engine.edit(edit(small))
    engine.edit(edit(large))
    engine = store.save(engine).open()
    engine.add(bridge())
    assert [engine.view().story(story).id for story in (large, small)] == [large, small]


def test_muting_and_pinning_can_be_undone():
    engine, _, large, small = two_published_stories()
    before = engine.view().story(small).headline
    engine.edit(Mute(large))
    engine.edit(Pin(small, "Mine"))
    assert [(story.id, story.headline) for story in engine.publish(1)] == [(small, "Mine")]
    assert [(story.id, story.hidden) for story in hidden_stories(engine.view(), 1)] == [(large, "muted")]
    engine.edit(Mute(large, muted=False))
    engine.edit(Pin(small, None))
    assert [story.headline for story in engine.publish(2)][1:] == [before]


def test_stories_merged_by_an_analyst_stay_together():
    engine, store, large, small = two_published_stories()
    engine.edit(Merge(small, large))
    engine.edit(Merge(small, large))  # the second time finds nothing to do
    engine = store.save(engine).open()
    engine.add(about(LEFT, 60, seed=3) + about(RIGHT, 60, seed=3) + noise(600, seed=3))
    assert set(story_ids(engine)[200:242]) == {large}
    with pytest.raises(UserError, match="no story 99999"):
        engine.edit(Mute(99999))


def test_a_merge_can_be_undone_and_later_messages_go_to_their_own_side():
    engine, store, large, small = two_published_stories()
    before = story_ids(engine)
    engine.edit(Pin(small, "Mine"))
    engine.edit(Merge(small, large))
    engine.add(about(RIGHT, 5, seed=3) + about(LEFT, 5, seed=3))
    engine = store.save(engine).open()
    assert engine.view().undoable(large) == [small]
    engine.edit(Unmerge(large))
    assert story_ids(engine) == before + [small] * 5 + [large] * 5
    assert [(story.id, story.pinned) for story in engine.publish(2)] == [(large, False), (small, True)]
    engine = store.save(engine).open()
    assert store.types(small) == ["published", "merged", "published"]
    engine.add(bridge())
    assert [engine.view().story(story).id for story in (large, small)] == [large, small]
    with pytest.raises(UserError, match="no merge by an analyst"):
        engine.edit(Unmerge(small))


def test_merges_are_undone_in_any_order():
    engine = engine_of(about(LEFT, 9) + about(RIGHT, 8) + about(range(16, 24), 7))
    before = story_ids(engine)
    a, b, c = (story.id for story in engine.publish(3))
    for edit in (Merge(a, b), Merge(b, c), Unmerge(a)):
        engine.edit(edit)
    assert [engine.view().story(story).size for story in (a, b, c)] == [9, 15, 15]
    engine.edit(Unmerge(b))
    assert story_ids(engine) == before


def test_a_story_marked_as_not_spam_is_shown():
    engine = engine_of([Message("Win #money #cash #crypto #free #bonus")] * 9)
    assert engine.publish() == []
    engine.edit(NotSpam(1))
    engine = Store().save(engine).open()
    assert [(story.id, story.not_spam) for story in engine.publish()] == [(1, True)]
    engine.edit(NotSpam(1, not_spam=False))
    assert engine.publish() == []


@pytest.mark.parametrize(
    ("parts", "hidden"),
    [
        ("spam tags", "spam"),
        ("tags spam", "spam"),
        ("muted spam", "spam"),
        ("spam news", None),
        ("news spam", None),
        ("muted news", None),
        ("news muted", "muted"),
        ("spam muted", "muted"),
    ],
)
def test_a_merge_hides_nothing_by_itself_and_shows_nothing_that_was_all_hidden(parts, hidden):
    engine, ids = mixed_stories()
    story, into = (ids[part] for part in parts.split())
    before = [engine.view().story(one).hidden for one in ids.values()]
    engine.edit(Merge(story, into))
    engine = Store().save(engine).open()
    assert engine.view().story(story).hidden == hidden
    engine.edit(Merge(story, into))
    assert engine.view().story(story).hidden == hidden
    engine.edit(Unmerge(story))
    assert [engine.view().story(one).hidden for one in ids.values()] == before


def mixed_stories():
    spam = [Message("Win #money #cash #crypto #free #bonus")] * 9
    tags = [Message("Follow #followback #f4f #like4like #instagood #teamfollow")] * 9
    engine = engine_of(spam + tags + about(LEFT, 9) + about(RIGHT, 9))
    ids = dict(zip(("spam", "tags", "news", "muted"), story_ids(engine)[::9], strict=True))
    engine.edit(Mute(ids["muted"]))
    return engine, ids


def test_undoing_one_of_several_merges_gives_back_what_the_others_made():
    engine, ids = mixed_stories()
    for edit in (Merge(ids["tags"], ids["spam"]), Merge(ids["news"], ids["spam"]), Unmerge(ids["news"])):
        engine.edit(edit)
    assert engine.view().story(ids["spam"]).hidden == "spam"
    for edit in (Unmerge(ids["tags"]), Merge(ids["muted"], ids["news"]), Merge(ids["news"], ids["spam"])):
        engine.edit(edit)
    engine.edit(Unmerge(ids["news"]))
    assert engine.view().story(ids["spam"]).hidden == "spam"


def test_undoing_a_merge_leaves_each_story_its_pin_even_if_they_are_equal():
    engine, _, large, small = two_published_stories()
    for edit in (Pin(small, "Mine"), Pin(large, "Mine"), Merge(small, large), Unmerge(small)):
        engine.edit(edit)
    assert [engine.view().story(story).headline for story in (small, large)] == ["Mine", "Mine"]


def test_a_link_to_a_merged_story_works_for_as_long_as_its_survivor():
    engine = engine_of(timed(about(LEFT, 9) + about(RIGHT, 8), START, 1), capacity=100)
    large, small = (story.id for story in engine.publish(2))
    engine.edit(Merge(small, large))
    for seed in range(1, 20):
        engine.add(timed(noise(20, seed) + about(LEFT, 3, seed), START + 100 * seed, 1))
    assert Store().save(engine).view().story(small).size == 17 + 3 * 19
    engine.add(timed(noise(200), START + DAY, 1))
    assert (engine.view().story(small).id, engine.view().story(small).expired) == (large, 17 + 3 * 19)


def test_the_stories_of_one_affair_form_a_macro_cluster_under_the_largest():
    def days(start, seed):
        messages = noise(600, seed)
        for n, message in enumerate(messages):
            message.ts = start + n * 600
        return messages

    affair = []
    for part in range(6):
        for message in about(
            range(100 + 10 * part, 108 + 10 * part), 12 - part, ts=START + 5 * DAY + part * HOUR
        ):
            affair.append(Message(f"{message.text} Verkhneozersk", ts=message.ts))
    messages = days(START, 1) + affair + days(START + 6 * DAY, 2)
    for message in messages:
        message.text += " Barsukbank"
    view = engine_of(messages).view()
    stories = view.top(6)
    stories.sort(key=lambda story: -story.size)
    assert [story.size for story in stories] == [12, 11, 10, 9, 8, 7]
    assert {(story.macro, story.macro_headline) for story in stories} == {
        (stories[0].id, stories[0].headline)
    }
    assert np.count_nonzero(view.macro_ids == stories[0].id) < len(affair) + 10


@pytest.mark.parametrize(("later", "macros"), [(HOUR, 1), (3 * DAY, 2)])
def test_a_name_alone_ties_a_story_to_an_affair_only_while_others_talk_of_it(later, macros):
    first = about(range(100, 108), 14, ts=START + 5 * DAY)
    second = about(range(110, 118), 12, ts=START + 5 * DAY + later)
    for message in first + second:
        message.text += " Verkhneozersk"
    before, after = timed(noise(600, 1), START, 600), timed(noise(600, 2), START + 9 * DAY, 600)
    stories = engine_of(before + first + second + after).view().top(2)
    assert sorted(story.size for story in stories) == [12, 14]
    assert len({story.macro for story in stories}) == macros


def test_a_second_brand_that_joins_the_stream_is_no_affair():
    def brand(name, first):
        posts = [
            one for n in range(first, first + 100) for one in about(range(8 * n, 8 * n + 8), 3, length=7)
        ]
        return [Message(f"{post.text} {name}") for post in posts]

    view = engine_of(brand("Barsukbank", 0) + brand("Otterbank", 100)).view()
    assert np.bincount(view.macro_ids).max() < 30


def test_an_event_that_fills_the_stream_stays_one_story():
    event = "Maritime museum opens exhibition of Venetian glass"
    messages = [Message(f"{event} {message.text}") for message in noise(400, length=3)]
    assert set(story_ids(engine_of(messages))) == {1}


@pytest.mark.parametrize("name", ["Maplebank", "Maple Bank", "Bank of Nova Scotia"])
def test_the_first_messages_of_a_subscription_are_not_one_story_for_sharing_its_name(name):
    texts = [
        f"{name} raises its mortgage rates",
        f"{name} app is down again",
        f"Robbery at a {name} branch in Ottawa",
        f"{name} mortgage rates are raised",
        f"The {name} app is down for thousands",
        f"{name} names a new chief executive",
    ]
    engine = engine_of([Message(text) for text in texts])
    rates, outage, robbery, rates_again, outage_again, chief = story_ids(engine)
    assert (rates, outage) == (rates_again, outage_again)
    assert len({rates, outage, robbery, chief}) == 4


@pytest.mark.parametrize("order", [1, -1])
def test_a_first_message_of_a_few_words_is_not_taken_for_the_subscriptions_name(order):
    texts = ["Earthquake hits Tokyo", "Strong earthquake hits Tokyo, trains stopped"][::order]
    assert story_ids(engine_of([Message(text) for text in texts])) == [1, 1]


def test_the_first_stories_of_a_subscription_are_not_one_affair_for_sharing_its_name():
    texts = [
        "Card payments fail across Lisbon",
        "Shareholders approve a record dividend",
        "Thieves take a van",
    ]
    view = engine_of([Message(f"{text} at Otterbank", ts=START) for text in texts for _ in range(6)]).view()
    assert len(set(view.story_ids)) == len(set(view.macro_ids)) == 3
