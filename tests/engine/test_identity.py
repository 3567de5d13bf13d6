"""Which message is which: repeats, namesakes, edits and deletions."""

import pytest
from msgspec.structs import replace

from streamclust.domain.edits import Mute
from streamclust.domain.message import Message, withdrawals
from tests.engine.streams import DAY, HOUR, START, Store, about, engine_of, noise, numbered, story_ids, timed

POST = Message("The ferry to Tallinn will leave at nine tonight", id=7, ts=START, author="port", source="a")
FIXED = "The ferry to Tallinn will leave at ten tonight"
OTHER = "Tea prices soar in Kenya"


def texts(*messages):
    """The same among many others, after a restart, and when all is sent twice."""
    found = []
    for others, times in ((0, 1), (400, 1), (0, 2)):
        engine, store = engine_of(noise(others)), Store()
        for message in messages * times:
            engine.add([message])
            engine = store.save(engine).open()
        found.append([message.text for message in store.view().messages[others:]])
        assert engine.stats().matched == others + len(found[-1])
    assert found[0] == found[1] == found[2] == [one.text for one in engine_of(messages).view().messages]
    return found[0]


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({"id": "7"}, [POST.text]),
        ({"source": "b", "ts": START + 9}, [POST.text]),
        ({"text": f" {POST.text}\n"}, [POST.text]),
        ({"edited": True}, [POST.text]),
        ({"text": FIXED}, [FIXED]),
        ({"text": OTHER, "ts": START + 9, "edited": True}, [OTHER]),
        ({"text": OTHER}, [POST.text, OTHER]),
        ({"text": FIXED, "ts": START + 9}, [POST.text, FIXED]),
        ({"text": FIXED, "ts": None}, [POST.text, FIXED]),
        ({"text": FIXED, "source": "b"}, [POST.text, FIXED]),
        ({"text": OTHER, "source": "b", "edited": True}, [POST.text, OTHER]),
        ({"text": OTHER, "author": "shop", "edited": True}, [POST.text, OTHER]),
        ({"text": "", "deleted": True}, []),
        ({"deleted": True}, []),
        ({"text": "", "deleted": True, "source": None, "author": None}, []),
        ({"text": "", "deleted": True, "source": "b"}, [POST.text]),
        ({"text": OTHER, "deleted": True, "author": "shop"}, [POST.text]),
    ],
    ids=str,
)
def test_a_second_message_with_a_known_id(changes, kept):
    assert texts(POST, replace(POST, **changes)) == kept


@pytest.mark.parametrize("changes", [{"text": ""}, {}])
def test_a_deletion_that_overtakes_its_post_still_takes_effect(changes):
    assert texts(replace(POST, deleted=True, **changes), POST) == []


def test_an_edit_that_overtakes_its_post_stays():
    later, latest = (
        replace(POST, text=text, ts=START + n, edited=True) for n, text in ((1, FIXED), (2, OTHER))
    )
    assert texts(later, POST) == [FIXED]
    assert texts(POST, latest, later) == [OTHER]


def test_an_edit_that_no_longer_matches_takes_its_post_away():
    edit = replace(POST, text=OTHER, edited=True)
    assert texts(POST, withdrawals([edit])[0]) == []
    assert texts(POST, withdrawals([edit])[0], replace(edit, text=FIXED)) == [FIXED]


def test_an_edit_keeps_what_it_does_not_mention():
    engine = engine_of()
    engine.add(
        [replace(POST, reach=5), Message(OTHER, id=7, source="a", edited=True)], [START + 9, START + 99]
    )
    assert engine.view().messages == [replace(POST, text=OTHER, reach=5, edited=True)]
    assert (engine.view().story(int(story_ids(engine)[0])).authors, engine.view().span) == (1, (START, START))


def test_a_late_edit_does_not_bring_a_deleted_post_back():
    assert texts(POST, Message("", id=7, deleted=True), replace(POST, text=OTHER, edited=True)) == []


def test_a_number_that_is_used_again_can_be_deleted_again():
    again = replace(POST, text=OTHER, ts=START + DAY)
    deletions = [Message("", id=7, ts=START + hours * HOUR, deleted=True) for hours in (1, 25)]
    assert texts(POST, deletions[0], again) == texts(deletions[0], again) == [OTHER]
    assert texts(POST, deletions[0], again, deletions[1]) == []


def test_rows_of_one_day_with_the_same_numbers_and_much_the_same_words_are_no_edits():
    first, second = (
        numbered([Message(f"Order {n} arrived late and the box was damaged", ts=START) for n in numbers])
        for numbers in (range(100), range(100, 200))
    )
    assert engine_of(first + second).stats().matched == 200


def test_two_files_with_the_same_numbers_are_both_taken():
    first, second = (numbered(timed(noise(1000, seed), START, 60)) for seed in (1, 2))
    assert engine_of(first + second + first).stats().matched == 2000


def test_an_edited_post_keeps_its_story_and_what_analysts_asked():
    engine = engine_of([POST])
    engine.edit(Mute(1))
    engine.add([replace(POST, text=FIXED)])
    story = engine.view().story(1)
    assert (story.size, story.headline, story.hidden) == (1, FIXED, "muted")


def test_copies_outlive_their_original():
    posts = numbered(
        [*about(range(8), 1) * 1, *(Message(f"RT @a: {about(range(8), 1)[0].text}") for _ in "ab")]
    )
    engine = engine_of(noise(400) + posts)
    story = max(engine.publish(), key=lambda story: story.size)
    engine.add([Message("", id=1, deleted=True)])
    for view in (engine.view(), Store().save(engine).open().view()):
        assert (view.story(story.id).size, view.story(story.id).texts) == (2, 1)
