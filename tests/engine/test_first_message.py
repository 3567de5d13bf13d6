"""A story begins with the earliest message that belongs to it."""

from streamclust.domain.edits import Merge
from streamclust.domain.message import Message
from streamclust.domain.story import Selection
from streamclust.engine import view_of
from tests.engine.streams import DAY, HOUR, START, analyzer, engine_of, noise, story_ids, timed

STRAY = "Costa Rica will be no easy rival on Saturday, says the striker"
QUAKE = [
    "Strong earthquake strikes off the coast of Costa Rica",
    "Tsunami warning after earthquake off Costa Rica coast",
    "Powerful earthquake hits Costa Rica, tsunami warning issued",
    "Costa Rica earthquake: buildings shake along the coast",
    "Earthquake strikes Costa Rica, tsunami feared",
    "Strong earthquake hits the Pacific coast of Costa Rica",
]


def after(first):
    return [Message(first, ts=START), *timed(list(map(Message, QUAKE)), START + 16 * HOUR, 60)]


def view_after(first):
    return view_of(analyzer(), timed(noise(60), START, 900) + after(first), [*range(2, 62), *[1] * 7])


def test_an_early_message_that_only_shares_a_name_is_not_the_first():
    view = view_after(STRAY)
    story = view.story(1)
    assert (story.first_message.text, story.first_seen, story.size) == (QUAKE[0], START + 16 * HOUR, 7)
    assert view.strays(1, story.first_seen) == 1
    assert story.new


def test_an_early_report_is_the_first_in_any_script():
    for first in (
        "Earthquake felt on the coast of Costa Rica",
        "У берегов Коста-Рики произошло землетрясение",
    ):
        story = view_after(first).story(1)
        assert (story.first_message.text, story.first_seen, story.new) == (first, START, False)


def test_a_stray_does_not_become_the_first_by_expiring():
    engine = engine_of(timed(noise(60), START, 1) + after(STRAY), retention="2d")
    engine.add([Message(QUAKE[1] + " is lifted", ts=START + 2 * DAY)])
    *others, id = story_ids(engine)[60:]
    for other in others:
        engine.edit(Merge(other, id))
    for hours, expired in ((62, 1), (80, 7)):
        engine.add(timed(noise(400, hours), START + hours * HOUR, 1))
        story = engine.view().story(id)
        assert (story.expired, story.first_message.text) == (expired, QUAKE[0])
        assert story.first_seen == START + 16 * HOUR


def among_undated_rows(**settings):
    """As an unsorted file gives them: two rows of the story have the times of unrelated neighbours."""
    early, late = Message(QUAKE[0], near=START), Message(QUAKE[1], near=START + 20 * HOUR)
    engine = engine_of(
        [early, *timed(list(map(Message, QUAKE[2:])), START + 16 * HOUR, 60), late], **settings
    )
    *others, id = story_ids(engine)
    for other in others:
        engine.edit(Merge(other, id))
    return engine, id


def test_an_undated_row_neither_begins_nor_ends_a_story():
    engine, id = among_undated_rows()
    view, part = engine.view(), engine.view().selected(Selection(until=START + 17 * HOUR))
    for story, size in ((view.story(id), 6), (part.with_selected_ends(part.story(id)), 5)):
        assert (story.first_message.text, story.size, sum(story.activity)) == (QUAKE[2], size, size)
        assert (story.first_seen, story.last_seen) == (START + 16 * HOUR, START + 16 * HOUR + 180)
    assert view.strays(id, START + 16 * HOUR) == 0


def test_an_undated_row_does_not_become_the_first_by_expiring():
    engine, id = among_undated_rows(retention="2d")
    engine.add([Message(QUAKE[2] + " again", ts=START + 2 * DAY)])
    engine.edit(Merge(story_ids(engine)[-1], id))
    engine.add(timed(noise(400), START + 80 * HOUR, 1))
    story = engine.view().story(id)
    assert (story.expired, story.first_message.text, story.first_seen) == (6, QUAKE[2], START + 16 * HOUR)


def test_a_story_of_undated_rows_alone_is_seen_where_it_is_counted():
    engine = engine_of([*timed(noise(20), START, HOUR), Message(QUAKE[0], near=START + DAY)])
    story = engine.view().story(story_ids(engine)[-1])
    assert (story.first_message.ts, story.first_seen, story.last_seen) == (None, START + DAY, START + DAY)
