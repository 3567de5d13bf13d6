"""Whose tone counts, and what becomes of tones when their messages go."""

import random

import numpy as np
import pytest

from streamclust.domain.edits import SetTone
from streamclust.domain.message import TONES, Message
from streamclust.domain.story import Selection, ToneSplit
from streamclust.engine.facts.cells import ALL, CELL, pieces_of, summed
from streamclust.engine.facts.marks import Erasure, Erasures, id_mark
from streamclust.errors import UserError
from tests.engine.streams import DAY, HOUR, START, Store, about, engine_of, noise, numbered, timed, word

ANGRY = "The ferry is late again, terrible service, I hate it"


def tones(view):
    return [
        (TONES[tone], by) for tone, by in zip(view.tones, view.tones_by(np.arange(len(view))), strict=True)
    ]


def test_a_correction_wins_over_a_source_and_that_over_the_model_until_it_is_taken_back():
    engine, store = engine_of([Message(ANGRY, tone=tone) for tone in (None, "positive", "positive")]), Store()
    before = [("negative", "model"), ("positive", "source"), ("positive", "source")]
    assert tones(store.save(engine).view()) == before
    engine.edit(SetTone(1, 2, "neutral"))
    engine = store.save(engine).open()
    assert tones(store.view()) == tones(engine.view()) == [*before[:2], ("neutral", "analyst")]
    assert engine.publish()[0].tone == ToneSplit(positive=1, neutral=1, negative=1)
    engine.edit(SetTone(1, 1, "negative", copies=True))
    assert tones(store.save(engine).view()) == [("negative", "analyst")] * 3
    engine.edit(SetTone(1, 0, None, copies=True))
    assert tones(store.save(engine).view()) == before
    assert "tones" not in store.fields


@pytest.mark.parametrize("way", ["erased", "deleted"])
def test_a_correction_goes_with_its_post_and_stays_with_the_others(way):
    engine, store = engine_of(numbered(noise(300, tone="neutral"), first=0)), Store()
    for number in (3, 5):
        engine.edit(SetTone(int(engine.view().story_ids[number]), number, "positive"))
    both = store.save(engine).fields["tones"]
    if way == "erased":
        engine.erase(Erasures([Erasure(id_mark("3", None))]))
    else:
        engine.add([Message("", id=3, deleted=True)])
    view = store.save(engine).view()
    assert 2 * len(store.fields["tones"]) == len(both)
    assert [one.id for one in view.members(view.selected(Selection(tone="positive")).positions())] == [5]
    with pytest.raises(UserError, match="no longer kept"):
        engine.edit(SetTone(1, 3, "negative"))


def test_a_correction_outlasts_an_edit_of_its_post():
    engine, store = engine_of([Message(ANGRY, id=1), Message(f"{word(1)} {word(2)}", id=2)]), Store()
    engine.edit(SetTone(1, 0, "positive"))
    engine.add([Message(f"{ANGRY}. Update: still waiting", id=1, edited=True)])
    assert tones(store.save(engine).view()) == [("neutral", "model"), ("positive", "analyst")]


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize(
    ("copies", "later"), [(True, ("neutral", "analyst")), (False, ("negative", "model"))]
)
def test_later_copies_take_a_correction_that_all_earlier_ones_have(copies, later, batch):
    engine, store = engine_of([Message(ANGRY)] * 2), Store()
    engine.edit(SetTone(1, 0, "neutral", copies=copies))
    engine = store.save(engine).open()
    for _ in range(2 // batch):
        engine.add([Message(f"RT @ann: {ANGRY}")] * batch)
    assert tones(store.save(engine).view())[2:] == [later] * 2


def test_an_expired_post_is_counted_with_its_corrected_tone():
    engine = engine_of(timed(about(range(8), 20, tone="neutral", reach=7), START, 1), capacity=100)
    engine.edit(SetTone(engine.publish()[0].id, 4, "negative"))
    engine.add(timed(noise(400), START + HOUR, 1))
    [story] = Store().save(engine).view().selected(Selection(until=START + 60)).stories(9)
    assert (story.expired, story.tone, story.reach) == (20, ToneSplit(neutral=19, negative=1), 140)


def test_posts_that_are_counted_again_under_a_new_query_keep_their_tones():
    texts = [ANGRY, f"{word(1)} ferry", f"{word(1)} {word(2)}"]
    messages = numbered(
        timed([Message(texts[n % 3], tone=[None, "positive"][n % 3 > 0]) for n in range(600)], START, 1)
    )
    engine = engine_of(capacity=100)
    engine.change_query("*")
    engine.add(messages)
    engine.change_query("ferry", can_recount=True)
    engine.add([message for message in messages if "ferry" in message.text], again=True)
    for selection in (Selection(), Selection(since=START - HOUR)):
        assert engine.view().selected(selection).totals().tone == ToneSplit(positive=200, negative=200)


def test_a_wild_reach_overflows_no_sum():
    reaches = [2**64 - 1, -5, float("nan"), None, 12]
    assert engine_of([Message(ANGRY, reach=reach) for reach in reaches]).publish()[0].reach == 10**10 + 12


@pytest.mark.parametrize("seed", range(20))
def test_the_pieces_of_a_day_add_up_to_each_of_its_cells(seed):
    rng = random.Random(seed)
    posts = [
        (rng.randrange(4), 19_675 * DAY + rng.randrange(3 * HOUR), 1, rng.randrange(4), rng.randrange(99))
        for _ in range(rng.randrange(400))
    ]
    cells = summed(np.array([(ALL, *post[1:]) for post in posts] + [post for post in posts if post[0]], CELL))
    pieces = pieces_of(cells)
    for story, time, count, tone, reach in cells.tolist():
        own = pieces[pieces["tone"] == tone]
        if story == ALL:
            assert own["count"][own["time"] == time].sum() == count
        else:
            own = own[(own["story"] == story) & (own["time"] // HOUR == time // HOUR)]
            assert (own["count"].sum(), own["reach"].sum()) == (count, pytest.approx(reach))
    assert pieces["reach"].sum() == pytest.approx(sum(post[4] for post in posts))
