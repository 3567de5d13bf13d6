"""What a brief counts, and what it declines to compare."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.brief.asking import Asked
from streamclust.brief.counting import count_brief
from streamclust.config import Settings
from streamclust.domain.category import Category
from streamclust.domain.edits import Mute, Pin
from streamclust.domain.message import TONES
from streamclust.domain.schedule import Bookmark
from streamclust.engine import Engine
from streamclust.errors import UserError
from tests.brief.streams import (
    DAY,
    DIVIDEND,
    END,
    FERRY,
    HOUR,
    MUSEUM,
    OUTAGE,
    ROBBERY,
    Stream,
    eventful,
    worded,
)
from tests.service.harness import analyzer


def lists(brief):
    return [(one.name, [(s.headline, s.totals.posts, s.earlier) for s in one.stories]) for one in brief.lists]


def engine_of(stream, **settings):
    engine = Engine(analyzer(), Settings(**settings))
    engine.add(sorted(stream.messages, key=lambda one: one.ts))
    return engine


def brief_of(engine):
    return count_brief(engine.view(), name="Otterbank", asked=Asked(), categories=(), now=END)


def test_each_story_is_in_the_list_of_its_kind_and_the_bad_one_comes_first():
    brief = eventful().brief()
    assert lists(brief) == [
        ("negative", [(OUTAGE, 9, 0)]),
        ("new", [(FERRY, 3, 0)]),
        ("grown", [(DIVIDEND, 21, 4)]),
        ("steady", [(MUSEUM, 6, 5)]),
        ("faded", [(ROBBERY, 1, 12)]),
    ]
    outage = brief.lists[0].stories[0]
    assert (outage.trend, outage.first.author, outage.first.ts) == ("new", "kim", END - HOUR)
    assert (sum(brief.volume), sum(brief.negative_volume), brief.subject.earlier.posts) == (40, 9, 21)
    assert worded(brief).notes == []


def test_in_a_calm_stream_a_story_is_negative_with_less_than_half():
    stream = Stream().post(OUTAGE, 4, 3, "negative").post(OUTAGE, 6, 2).post(DIVIDEND, 20, 1)
    assert lists(stream.brief())[0] == ("negative", [(OUTAGE, 10, 0)])
    assert lists(stream.post(FERRY, 30, 1, "negative").brief())[0] == ("negative", [(FERRY, 30, 0)])


THANKS = "Big thanks to the baggage claim desk at Otterbank airport"
COMPLAINTS = [
    "My umbrella is still missing",
    "Slowest baggage claim ever, we lost two hours and our train",
    "Two hours of waiting at baggage claim and nobody came",
    "For two hours the phone at baggage claim just rings and rings",
]
UNRELATED = [
    "Zorvik lost my suitcase",
    "The Zorvik website rejects every password",
    "Rude steward on Zorvik tonight",
    "Zorvik owes me a refund",
    "Cold coffee again, Zorvik",
    "Zorvik cancelled our honeymoon",
]


def test_a_negative_story_is_not_headed_by_praise_and_quotes_a_typical_complaint():
    stream = Stream().post(THANKS, 4, 5, "positive").story(COMPLAINTS, 4, "negative", joining=THANKS)
    assert stream.view().headline(1) == THANKS
    [story] = stream.brief().lists[0].stories
    assert len({story.headline, story.quote.text} & set(COMPLAINTS[1:])) == 2


def test_a_welcome_denial_stays_above_the_rumour():
    rumour, denial = (
        "Otterbank will close its Lisbon branches",
        "Otterbank will not close its Lisbon branches",
    )
    stream = Stream().post(rumour, 5, 5, "negative").story([denial] * 4, 2, "positive", joining=rumour)
    assert lists(stream.brief()) == [("negative", [(denial, 9, 0)])]


def test_a_neutral_headline_stays_above_negative_reactions():
    stream = (
        Stream().post(FERRY, 4, 5).story(["Awful", "What a horrible thing"], 4, "negative", joining=FERRY)
    )
    assert lists(stream.brief()) == [("negative", [(FERRY, 6, 0)])]


@pytest.mark.parametrize(("pin", "is_replaced"), [(None, True), (THANKS, False)])
def test_a_pinned_headline_stays_even_if_it_is_praise(pin, is_replaced):
    stream = Stream().post(THANKS, 9, 5, "positive").post(f"Nonsense: no {THANKS[4:]}", 6, 4, "negative")
    engine = engine_of(stream)
    engine.edit(Pin(int(engine.view().story_ids[0]), pin))
    [story] = brief_of(engine).lists[0].stories
    assert (story.totals.posts, story.headline != THANKS) == (15, is_replaced)


def test_complaints_that_share_only_a_name_rank_below_a_smaller_story_but_not_below_any():
    stream = Stream().story(UNRELATED, 5, "negative").story(COMPLAINTS, 4, "negative")
    stream.post(FERRY, 2, 3, "negative").post(FERRY, 1, 3)
    assert [story.totals.posts for story in stream.brief().lists[0].stories] == [4, 6, 3]


def test_who_spread_it_goes_by_reach_and_else_by_posts():
    stream = Stream().post(OUTAGE, 3, 5, author="busy").post(OUTAGE, 2, 4)
    assert [(one.author, one.posts) for one in stream.brief().lists[0].stories[0].spreaders] == [("busy", 3)]
    assert "The posts give no reach." in worded(stream.brief()).footnotes

    stream.post(OUTAGE, 2, 3, author="paper", reach=5000).post(OUTAGE, 1, 2, author="star", reach=9000)
    brief = stream.post(FERRY, 1, 1, "negative", author="lone", reach=700).brief()
    story = brief.lists[0].stories[0]
    assert [(one.author, one.reach) for one in story.spreaders] == [("star", 9000), ("paper", 5000)]
    assert (story.totals.reach, brief.loudest.text) == (19_000, FERRY)


def test_without_authors_nobody_is_named():
    words = worded(Stream().post(OUTAGE, 5, 1, "negative", author=None).brief())
    assert [line.text for line in words.sections[0].entries[0].lines][1] == "First post: 12 Mar, 07:56."
    assert "The posts name no authors." in words.footnotes
    assert [one.label for one in words.figures] == ["posts", "negative", "positive"]


@pytest.mark.parametrize(
    ("first", "note"),
    [(30, "the period before is only partly covered"), (12, "this period is only partly covered")],
)
def test_a_period_that_is_partly_covered_is_not_compared(first, note):
    brief = Stream().post(DIVIDEND, 12, first).post(DIVIDEND, 40, 1).brief()
    words = worded(brief)
    assert note in words.notes[0]
    assert words.figures[0].remark == "the period before cannot be compared"
    assert [one.name for one in brief.lists] == ["largest"]


def test_an_empty_period_before_gives_no_percentage():
    words = worded(Stream().post(MUSEUM, 1, 100).post(DIVIDEND, 40, 1).brief())
    assert [one.remark for one in words.figures[:2]] == ["against none in the period before", "0 of 40 posts"]


def test_a_source_that_was_down_for_most_of_the_period_before_gives_no_percentage():
    stream = Stream().post(MUSEUM, 1, 100).post(DIVIDEND, 31, 25)
    for hours in range(0, 24, 4):
        stream.post(DIVIDEND, 30, hours)
    words = worded(stream.brief())
    assert words.notes[0].startswith("Otterbank has no posts from 10 Mar 2024, 09:00 to 11 Mar 2024, 07:30")
    assert words.figures[0].remark == "against 31 in the period before"


def test_expired_posts_still_count_but_make_no_story_look_grown():
    stream = Stream().post(MUSEUM, 1, 60)
    for hours in (45, 40, 35, 30, 20, 15, 10, 5, 0):
        stream.post(DIVIDEND, 50, hours)
    brief = brief_of(engine_of(stream, capacity=200))
    subject = brief.subject
    assert (subject.totals.posts, subject.earlier.posts, subject.earlier.expired) == (250, 200, 200)
    assert not {"new", "grown"} & {one.name for one in brief.lists}
    assert any("expired" in note for note in worded(brief).notes)


def test_a_silent_stream_is_called_so():
    at_its_end = worded(eventful().brief(until=None, now=END + 3 * DAY))
    assert at_its_end.notes == [
        "Otterbank has had no post since 12 Mar 2024, 09:00, which is a gap of 3 days."
    ]

    brief = eventful().brief(until=END + 3 * DAY, now=END + 3 * DAY)
    assert (brief.subject.totals.posts, brief.lists) == (0, [])
    assert worded(brief).notes == ["Otterbank has no posts in this period.", *at_its_end.notes]


def test_a_stream_with_no_posts_at_all_has_a_brief():
    brief = Stream().brief(until=None)
    assert (brief.until, worded(brief).notes) == (END, ["Otterbank has no posts in this period."])


def test_a_muted_story_is_counted_but_neither_listed_nor_quoted():
    engine = engine_of(eventful().post(OUTAGE, 1, 0, "negative", reach=900))
    before = brief_of(engine)
    engine.edit(Mute(before.lists[0].stories[0].id))
    after = brief_of(engine)
    assert (after.subject.totals, after.hidden - before.hidden) == (before.subject.totals, 10)
    assert (OUTAGE in repr(before), OUTAGE in repr(after)) == (True, False)


def test_categories_that_moved_come_first():
    stream = Stream().post(MUSEUM, 1, 60).post(DIVIDEND, 60, 30).post(OUTAGE, 2, 30).post(FERRY, 50, 30)
    stream.post(DIVIDEND, 40, 3).post(OUTAGE, 22, 2, "negative").post(FERRY, 50, 1)
    defined = (Category("Ships", "ferry"), Category("Cards", "card payments"), Category("Shares", "dividend"))
    found = {one.name: one for one in stream.brief(categories=defined).categories}
    assert [(name, one.has_moved) for name, one in found.items()][:3] == [
        ("Cards", True),
        ("Shares", True),
        ("Ships", False),
    ]
    assert (found["Cards"].posts, found["Cards"].negative, found["Cards"].earlier) == (22, 22, 2)


def test_a_period_must_have_a_length():
    with pytest.raises(UserError, match="since must be earlier"):
        eventful().brief(since="2030-01-01")


ARRIVALS = st.lists(
    st.tuples(st.integers(0, 8), st.sampled_from(TONES), st.booleans()), min_size=1, max_size=12
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(ARRIVALS)
def test_briefs_since_the_last_count_each_post_once_in_whatever_order_they_come(arrivals):
    stream, bookmark, counted, negative = Stream(), Bookmark(END - DAY, 0), 0, 0
    for at, (hours_ago, tone, is_briefed) in enumerate(arrivals, 1):
        stream.post(OUTAGE, 1, hours_ago, tone)
        if is_briefed or at == len(arrivals):
            brief = stream.brief("last", None, END + at, bookmark=bookmark)
            bookmark = Bookmark(brief.until, brief.serial)
            for totals in filter(None, (brief.subject.totals, brief.late)):
                counted, negative = counted + totals.posts, negative + totals.tone.negative
    assert (counted, negative) == (len(arrivals), sum(tone == "negative" for _, tone, _ in arrivals))


def test_late_posts_have_their_own_note_and_stories():
    stream = eventful()
    first = stream.brief()
    stream.post(FERRY, 4, 3, "negative").post(MUSEUM, 1, -1)
    brief = stream.brief("last", None, END + HOUR, bookmark=Bookmark(first.until, first.serial))
    assert (brief.subject.totals.posts, dict(lists(brief))["late"]) == (1, [(FERRY, 4, 0)])
    assert worded(brief).notes[-1].startswith("4 more posts (4 negative), dated before this period")


def test_a_date_is_in_the_readers_zone():
    periods = [Asked("2024-03-12", None, zone).period(END, END) for zone in (UTC, ZoneInfo("Asia/Tokyo"))]
    assert [period.length / HOUR for period in periods] == [9, 18]


@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "Asia/Kathmandu"])
@pytest.mark.parametrize("last", [date(2024, 4, 3), date(2024, 10, 30)])  # London's clocks have just changed
def test_posts_with_a_date_but_no_time_are_compared_with_as_many_days(zone, last):
    midnights = [datetime.combine(last - timedelta(back), time.min, ZoneInfo(zone)) for back in range(20)]
    stream = Stream()
    for midnight in midnights:
        stream.post(DIVIDEND, 4, 0, ts=midnight.timestamp())
    view, categories = stream.view(), (Category("Money", "dividend"),)
    for since in ["12h", "24h", "36h", "2d", "3d", "4d", "7d", *(f"{one:%F}" for one in midnights[1:8])]:
        brief = count_brief(view, "Otterbank", Asked(since, zone=ZoneInfo(zone)), categories, now=None)
        assert brief.subject.totals.posts == brief.subject.earlier.posts, since
        assert sum(one.earlier for one in brief.categories) == brief.subject.earlier.posts, since


def test_a_few_posts_before_give_no_share_of_tone():
    words = worded(Stream().post(MUSEUM, 1, 100).post(MUSEUM, 2, 30).post(OUTAGE, 8, 1, "negative").brief())
    assert [one.remark for one in words.figures[:2]] == ["against 2 in the period before", "8 of 8 posts"]


def test_posts_that_stream_time_ignores_are_pointed_out():
    stream = eventful().post(FERRY, 2, -24 * 300)
    brief = stream.brief(until=None, now=None)
    assert (brief.until, brief.subject.totals.posts) == (END, 40)
    assert worded(brief).notes == [
        "2 posts of Otterbank lie far ahead of the rest in time, after this period, and are not counted."
    ]
    assert "2 сообщения намного позже" in worded(brief, "ru").notes[0]
    assert not stream.brief(until=END - HOUR).subject.ahead
