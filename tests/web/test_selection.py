"""The list, chart, panel, totals and exports of one selection agree with counts made from the messages."""

import csv
import io
import random
import re
from collections import Counter
from typing import NamedTuple

import msgspec
import pytest
from msgspec.structs import asdict, replace

from streamclust.domain.edits import Merge, Mute, SetTone, Unmerge
from streamclust.domain.message import TONES, Message
from streamclust.domain.story import Selection
from streamclust.engine import StoryView
from streamclust.export import write_messages, write_stories
from streamclust.web.snapshot import Bars, Listing, Paging, Period, Snapshot, Wanted
from tests.engine.streams import DAY, HOUR, Store, analyzer, engine_of, stream, word

MIDNIGHT = 19_675 * DAY
SPAM = "Cheap loans online no credit check click here to get cash now best offer http://loans.example/{}"
ALL_STORIES = Listing(top=10_000)


class Post(NamedTuple):
    message: Message
    story: int
    tone: str
    is_hidden: bool


def toned(seed, count):
    rng, messages = random.Random(seed), stream(seed, count)
    for n, message in enumerate(messages):
        message.id, message.ts = n, MIDNIGHT + 200 * n
        message.tone, message.reach = rng.choice([None, *TONES]), rng.choice([None, rng.randrange(5000)])
        message.text = (
            SPAM.format(n) if n % 40 == 7 else message.text + rng.choice(["", "", " awful", " great"])
        )
    return messages


def guessed(message):
    return TONES[analyzer()([message.text]).shapes["tone"][0]]


@pytest.fixture(scope="module", params=[1, 2])
def edited(request):
    """A reader's snapshot after mutes and corrections, and its posts as the test knows them."""
    rng, engine, store, messages = (
        random.Random(request.param),
        engine_of(),
        Store(),
        toned(request.param, 600),
    )
    tones = [message.tone or guessed(message) for message in messages]
    for end in range(100, 601, 100):
        engine.add(messages[end - 100 : end])
        ids = engine.view().story_ids.tolist()
        engine.edit(Mute(rng.choice(ids)))
        for at in rng.sample(range(end), 10):
            tones[at] = rng.choice(TONES)
            engine.edit(SetTone(ids[at], at, tones[at]))
        engine.publish(10)
        # What a reader remembers of searches and verdicts must follow the commits.
        store.save(engine).view().selected(Selection(query="tone:negative", hidden=False)).totals()
    view = store.view()
    ids = view.story_ids.tolist()
    hidden = {id: view.story(id).hidden for id in set(ids)}
    assert {"muted", None} < set(hidden.values())
    return Snapshot("S", store.view()), list(
        map(Post, messages, ids, tones, (bool(hidden[id]) for id in ids))
    )


def some_selection(rng, posts):
    since, until = sorted(rng.sample([post.message.ts for post in posts], 2))
    one, other = (word(rng.randrange(90)) for _ in range(2))
    query, holds = rng.choice(
        [
            *[("", lambda post: True)] * 3,
            (f"{one} OR {other}", lambda post: bool({one, other} & {*post.message.text.split()})),
            ("tone:negative", lambda post: post.tone == "negative"),
            ("awful -tone:neutral", lambda post: "awful" in post.message.text and post.tone != "neutral"),
        ]
    )
    since, until = rng.choice([(since, until), (since, None), (None, until), (None, None)])
    tone, hidden = rng.choice([None, None, *TONES]), rng.choice([False, False, True])
    chosen = [
        post
        for post in posts
        if (since or 0) <= post.message.ts <= (until or 1e10) and holds(post) and tone in (None, post.tone)
    ]
    wanted = Wanted(
        Period(since and str(since), until and str(until)), Selection(query=query, tone=tone, hidden=hidden)
    )
    return wanted, [post for post in chosen if post.is_hidden == hidden], len(chosen)


def numbers(posts):
    tones = Counter(post.tone for post in posts)
    split = {tone: tones[tone] for tone in (*TONES, "unknown")}
    return len(posts), split, sum(post.message.reach or 0 for post in posts) or None


def written(write, format, *arguments):
    write(out := io.BytesIO(), format, *arguments)
    return out.getvalue().decode("utf-8-sig")


def table(write, *arguments):
    return list(csv.DictReader(io.StringIO(written(write, "csv", *arguments), newline="")))


@pytest.mark.parametrize("seed", range(20))
def test_every_part_of_a_view_describes_the_selected_posts(edited, seed):
    (snapshot, posts), rng = edited, random.Random(seed)
    wanted, chosen, with_hidden = some_selection(rng, posts)
    by_story = {id: [post for post in chosen if post.story == id] for id in {post.story for post in chosen}}

    page = snapshot.stories(wanted, ALL_STORIES)
    totals = page.totals
    assert (totals.messages, asdict(totals.tone), totals.reach) == numbers(chosen)
    assert totals.hidden == (0 if wanted.selection.hidden else with_hidden - len(chosen))
    assert totals.stories == len(page.stories) == len(by_story)
    for story in page.stories:
        assert (story.size, asdict(story.tone), story.reach) == numbers(own := by_story[story.id])
        assert (sum(story.activity), story.authors) == (
            len(own),
            len({post.message.author for post in own} - {None}),
        )
        assert story.whole_size == sum(post.story == story.id for post in posts)

    # Its bars are whole hours, and reach past the range.
    some = rng.sample(page.stories, min(3, len(page.stories)))
    volume = snapshot.volume(
        wanted, tuple(story.id for story in some), Bars(48, MIDNIGHT, MIDNIGHT + 2 * DAY)
    )
    for tone in TONES:
        hours = Counter((post.message.ts - MIDNIGHT) // HOUR for post in chosen if post.tone == tone)
        assert getattr(volume.tones, tone) == [hours[hour] for hour in range(48)]
    assert [sum(series.counts) for series in volume.stories] == [story.size for story in some]
    assert (sum(volume.others), volume.uncharted) == (len(chosen) - sum(story.size for story in some), 0)

    for story in some:
        ids, bars = tuple(story.id for story in some), Bars(48, MIDNIGHT, MIDNIGHT + 2 * DAY)
        overview = snapshot.overview(wanted, ALL_STORIES, ids, bars, story.id, bars)
        assert (overview.page.stories, overview.volume) == (page.stories, volume)
        assert (
            sum(overview.panel.timeline.stories[0].counts) == overview.panel.detail.story.size == story.size
        )
        own = [(post.message.id, post.tone) for post in by_story[story.id]]
        assert replace(snapshot.detail(story.id, wanted).story, score=0) == replace(story, score=0)
        entries = snapshot.messages(story.id, wanted, Paging(False, "oldest", 0, 1000, None)).messages
        assert [(entry.message.id, entry.tone) for entry in entries] == own
        assert [
            (int(row["id"]), row["tone"])
            for row in table(write_messages, *snapshot.story_rows(story.id, wanted))
        ] == own

    rows = table(write_messages, *Snapshot("S", StoryView(snapshot.view.facts)).rows(wanted))
    assert {int(row["story"]): row["story_headline"] for row in rows} == {
        story.id: story.headline for story in page.stories
    }
    assert [(int(row["id"]), row["tone"]) for row in rows] == [
        (post.message.id, post.tone) for post in chosen
    ]
    assert [
        [int(row[name]) for name in ("id", "size", "negative")] for row in table(write_stories, page)
    ] == [[story.id, story.size, story.tone.negative] for story in page.stories]
    saved, quotes = snapshot.quotes(wanted, ALL_STORIES)
    assert [story.id for story in saved.stories] == [story.id for story in page.stories]
    for story in saved.stories:
        own = [post.message for post in by_story[story.id]]
        assert story.first_message in own
        assert (story.first_seen, story.last_seen) == (story.first_message.ts, own[-1].ts)
    report = written(write_stories, "html", saved, quotes)
    assert ("of whole stories" in report) == any(story.size < story.whole_size for story in page.stories)
    assert f"from {len(chosen)} message" in report and wanted.selection.query in report
    quoted = set(re.findall(r'<p class="text" dir="auto">(.*?)</p>', report))
    assert quoted <= {post.message.text for post in chosen} and bool(quoted) == bool(chosen)


@pytest.mark.parametrize("order", ["best", "recent", "size", "reach", "negative"])
def test_the_pages_of_a_list_make_up_the_whole_list(edited, order):
    snapshot, wanted = edited[0], Wanted()
    whole = snapshot.stories(wanted, ALL_STORIES._replace(order=order)).stories
    pages = [
        snapshot.stories(wanted, Listing(order, offset, 70)).stories for offset in range(0, len(whole), 70)
    ]
    assert len(pages) > 1 and [story for page in pages for story in page] == whole
    measures = {
        "size": lambda s: s.size,
        "reach": lambda s: s.reach or 0,
        "negative": lambda s: s.tone.negative,
    }
    measured = list(map(measures.get(order, lambda story: story.score), whole))
    assert measured == sorted(measured, reverse=True)
    assert snapshot.stories(wanted, Listing(order, ids=(whole[5].id, 10**9, whole[2].id))).stories == [
        whole[5],
        whole[2],
    ]


def test_an_overview_keeps_its_list_when_the_open_story_is_gone(edited):
    overview = edited[0].overview(Wanted(), Listing(), (), Bars(10), 10**9, Bars(10))
    assert (len(overview.page.stories), overview.panel) == (50, None)
    assert sum(overview.volume.others) == overview.page.totals.messages


def test_the_list_of_now_is_the_published_front_page():
    engine = engine_of(toned(3, 2500))
    engine.edit(Mute(engine.publish()[2].id))
    published = engine.publish()
    assert (
        Snapshot("S", Store().save(engine).view()).stories(Wanted(), Listing("recent")).stories == published
    )


def test_copies_can_be_opened_and_the_newest_first_goes_by_the_latest_copy():
    texts = ["Ferry runs aground near Tallinn", "Tallinn ferry has run aground, say police"]
    engine = engine_of([Message(texts[at], id=n, ts=MIDNIGHT + n) for n, at in enumerate([0, 0, 1, 0])])
    snapshot = Snapshot("S", engine.view())

    def listed(order, copies_of=None, query=""):
        page = snapshot.messages(
            1, Wanted(selection=Selection(query=query)), Paging(True, order, 0, 9, copies_of)
        )
        return [(entry.message.id, entry.count, *entry.matches) for entry in page.messages]

    assert listed("oldest") == [(0, 3), (2, 1)]
    assert listed("newest") == [(3, 3), (2, 1)]
    assert listed("oldest", copies_of=3) == [(0, 1), (1, 1), (3, 1)]
    assert listed("oldest", copies_of=77) == []
    assert listed("oldest", query='"ferries run" OR run -police') == [(0, 3, "Ferry runs", "runs")]


@pytest.fixture(scope="module")
def aged():
    """Most have expired, some while their stories were merged or muted."""
    rng, engine, store, messages = random.Random(5), engine_of(capacity=150), Store(), toned(5, 900)
    for end in range(50, 901, 50):
        engine.add(messages[end - 50 : end])
        one, other, third = (story.id for story in rng.sample(engine.publish(10), 3))
        engine.edit(Merge(one, other))
        engine.edit(Unmerge(one) if end % 100 else Mute(third))
        engine = store.save(engine).open(capacity=150)
    return Snapshot("S", store.view()), [Post(one, 0, one.tone or guessed(one), False) for one in messages]


@pytest.mark.parametrize("seed", range(25))
def test_expired_posts_keep_their_tone_and_reach_in_every_number(aged, seed):
    (snapshot, posts), rng = aged, random.Random(seed)
    since, until = (
        (MIDNIGHT + hour * HOUR for hour in sorted(rng.sample(range(51), 2))) if seed % 4 else (0, 0)
    )
    tone, period = rng.choice([None, *TONES]), Period(str(since), str(until - 1)) if since else Period()
    chosen = [
        post
        for post in posts
        if (not since or since <= post.message.ts < until) and tone in (None, post.tone)
    ]
    totals = snapshot.selected(Wanted(period, Selection(tone=tone))).totals()
    assert (totals.messages, asdict(totals.tone), totals.reach) == numbers(chosen)
    kept = {message.id for message in snapshot.view.messages}
    assert totals.expired == sum(post.message.id not in kept for post in chosen)

    # History knows a story by the hour. In a range that cuts one, the list and the chart must still agree.
    period, sums = (
        Period(str(since + rng.randrange(1800)), str(until - rng.randrange(1800))) if since else period,
        0,
    )
    for hidden in (False, True):
        wanted = Wanted(period, Selection(tone=tone, hidden=hidden))
        page = snapshot.stories(wanted, ALL_STORIES)
        volume = snapshot.volume(
            wanted, tuple(story.id for story in page.stories), Bars(rng.randrange(1, 200))
        )
        assert (sum(map(sum, asdict(volume.tones).values())), volume.uncharted) == (page.totals.messages, 0)
        for story, series in zip(page.stories, volume.stories, strict=True):
            assert {tone: sum(bars) for tone, bars in asdict(series.tones).items()} == asdict(story.tone)
            assert story.size == story.tone.total == sum(story.activity) and not story.tone.unknown
        for story in snapshot.quotes(wanted, ALL_STORIES)[0].stories if since else ():
            if story.size < story.whole_size:
                assert float(period.since) <= story.first_seen <= story.last_seen <= float(period.until)
        sums += page.totals.messages
    assert sums == snapshot.selected(Wanted(period, Selection(tone=tone))).totals().messages


def test_a_search_counts_no_expired_post_and_says_that_some_were_not_searched(aged):
    page = aged[0].stories(Wanted(selection=Selection(query="*")), ALL_STORIES)
    assert (page.totals.messages, page.totals.expired) == (len(aged[0].view), 0)
    assert page.incomplete.expired == 900 - len(aged[0].view)
    assert msgspec.json.decode(written(write_stories, "json", page))["scope"]["query"] == "*"
