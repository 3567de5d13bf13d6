"""Which category a post gets, and that it depends on nothing but the definitions and the kept posts."""

import random
from collections import Counter

import numpy as np
import pytest

import streamclust
from streamclust import History, Message, Settings
from streamclust.domain.category import Category, names_of
from streamclust.engine import Engine, StoryView
from streamclust.engine.categories import assignment, bags
from streamclust.engine.categories.assignment import categorise
from streamclust.engine.facts.stored import FactsReader
from streamclust.errors import UserError
from streamclust.text.analyzer import Analyzer
from streamclust.text.category_rules import checked
from tests.categories.posts import AS_MAPPING, CATEGORIES, DAY, NOON, WORDS, posts

STREAM = posts(400)


def categories_of(texts, categories=AS_MAPPING):
    return streamclust.cluster([*STREAM, *texts], categories=categories).categories[len(STREAM) :]


def test_posts_without_an_example_word_are_learnt_and_the_unrelated_are_other():
    found = streamclust.cluster(STREAM, categories=AS_MAPPING).categories
    assert found == [post.label for post in STREAM]


def test_either_language_serves_for_examples_and_for_posts():
    russian = ["Потеряли мой чемодан", "Рейс задержали", "Не отвечают по телефону", "Рецепт борща со свёклой"]
    assert categories_of(russian) == ["Bags", "Delays", "Phones", "other"]
    examples = {"Bags": "багаж сумка", "Delays": "задержка опоздание", "Phones": "телефон звонок"}
    found = streamclust.cluster(STREAM, categories=examples).categories
    assert np.mean([name == post.label for name, post in zip(found, STREAM, strict=True)]) > 0.95


def test_a_post_that_says_nothing_is_other_even_where_the_categories_cover_all_else():
    covered = [post for post in STREAM if post.label != "other"]
    strays = ["😀😀", "https://example.com/a", "Parliament debates the wheat tariff"]
    assert streamclust.cluster([*covered, *strays], categories=AS_MAPPING).categories[-3:] == ["other"] * 3


def test_an_example_word_works_before_any_post_has_had_it():
    assert categories_of(["An outage of the app"], AS_MAPPING | {"Outages": "outage"}) == ["Outages"]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_the_smallest_streams(count):
    texts = ["lost luggage", "phone on hold", "a lovely opera", "another delay", "my bag"][:count]
    expected = ["Bags", "Phones", "other", "Delays", "Bags"][:count]
    assert streamclust.cluster(texts, categories=AS_MAPPING).categories == expected
    assert streamclust.cluster(texts, categories="auto").categories == ["other"] * count


def test_a_query_always_gets_its_matches_never_what_it_excludes_and_learns_the_rest():
    defined = {"Press": "author:reuters", **AS_MAPPING, "Bags": '(luggage OR bag OR "chess puzzle") -voucher'}
    found = categories_of(
        [
            Message("luggage carousel claim", author="Reuters"),
            "guitar violin opera chess puzzle",
            "luggage carousel claim voucher",
            "carousel tag claim zipper",
        ],
        defined,
    )
    assert found[:2] + found[3:] == ["Press", "Bags", "Bags"]
    assert found[2] not in ("Bags", "Press")


def test_a_proposal_finds_the_kinds_and_gives_the_same_once_accepted():
    found = streamclust.cluster(STREAM, categories="auto")
    for kind in ("Bags", "Delays", "Phones"):
        given = Counter(
            name for name, post in zip(found.categories, STREAM, strict=True) if post.label == kind
        )
        [(name, count)] = given.most_common(1)
        assert count > 0.95 * given.total()
        assert set(name.lower().split(", ")) <= set(" ".join(WORDS[kind]).split())
    proposed = found.history.categorise("auto")
    assert streamclust.cluster(STREAM, categories=proposed).categories == found.categories


@pytest.mark.parametrize("seed", range(3))
def test_a_reader_that_followed_every_commit_agrees_with_a_new_one(seed, monkeypatch):
    """Through growth, deletions and expiry. Mixed posts lie near the borders, where a difference shows."""
    monkeypatch.setattr(bags, "SAMPLE", 120)
    draw, analyzer = random.Random(seed), Analyzer.load()
    defined = (*CATEGORIES, Category("Music", "guitar OR violin -opera"))
    words = " ".join(" ".join(pair) for pair in WORDS.values()).split()
    stream = [Message(" ".join(draw.sample(words, 5)), id=n, ts=NOON + 60 * n) for n in range(700)]
    engine, follower, stored, done = Engine(analyzer, Settings(capacity=300)), FactsReader(analyzer), {}, 0
    while done < len(stream):
        batch = stream[done : (done := done + draw.choice([1, 3, 80]))]
        engine.add(batch + [Message("", id=draw.randrange(done), deleted=True)] * (draw.random() < 0.3))
        stored |= (fields := engine.changes().fields)
        follower.apply(dict(fields))
        (fresh := FactsReader(analyzer)).apply(
            {name: value for name, value in stored.items() if value is not None}
        )
        followed, anew = (categorise(StoryView(one.facts), defined).tolist() for one in (follower, fresh))
        assert followed == anew
    assert engine.stats().matched > len(anew) > len(set(anew)) > 3


def test_a_growing_stream_is_learnt_again_only_now_and_then(monkeypatch):
    lessons, learn = [], assignment.Categoriser.learn
    monkeypatch.setattr(assignment.Categoriser, "learn", lambda *given: lessons.append(learn(*given)))
    history, stream = History(), posts(640)
    history.add(stream[:540])
    for post in stream[540:]:
        history.add([post])
        categorise(history.view(), CATEGORIES)
    assert len(lessons) == 3  # at the start, and at 576 and 640 posts


def test_a_stream_longer_than_capacity_has_a_category_for_every_post():
    history = History(settings=Settings(capacity=100))
    history.add(STREAM[:300])
    assert len(history.categorise("auto")) >= 3
    history.categorise(AS_MAPPING)
    history.add(STREAM[300:])
    assert [row.category for row in history.rows()] == [post.label for post in STREAM]
    found = history.breakdown()
    assert {one.name: one.count for one in found.categories} == Counter(post.label for post in STREAM)
    assert (found.tone, found.undated) == (history.totals().tone, 0)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/New_York"])
@pytest.mark.parametrize("seed", range(2))
def test_counts_equal_those_worked_out_from_the_rows(zone, seed):
    from datetime import datetime
    from zoneinfo import ZoneInfo

    draw, history = random.Random(seed), History()
    history.add(posts(300, seed, step=DAY // 2 + 1234))  # across a change of the clocks
    history.categorise(AS_MAPPING)
    rows = list(history.rows())
    since, until = (rows[at].message.ts for at in (draw.randrange(150, 200), draw.randrange(240, 300)))
    found = history.breakdown(str(since), str(until), zone)
    assert history.breakdown(since, datetime.fromtimestamp(until, ZoneInfo(zone)), zone) == found
    inside = [row for row in rows if since <= row.message.ts <= until]
    earlier = [row.category for row in rows if 2 * since - until <= row.message.ts < since]
    assert [one.name for one in found.categories] == names_of(CATEGORIES)
    assert (found.total, found.earlier_total) == (len(inside), len(earlier))
    for one in found.categories:
        own = [row for row in inside if row.category == one.name]
        days = Counter(
            datetime.fromtimestamp(row.message.ts, ZoneInfo(zone)).date().isoformat() for row in own
        )
        assert one.daily == [days[day] for day in found.days]
        assert sum(one.daily) == one.count == len(own)
        assert one.tone.negative == sum(row.tone == "negative" for row in own)
        assert one.change == pytest.approx(len(own) / len(inside) - earlier.count(one.name) / len(earlier))


def test_a_frame_keeps_its_own_column_of_that_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["lost luggage", None, "phone on hold"], "category": ["a", "b", "c"]})
    found = streamclust.cluster(streamclust.cluster(frame).to_frame(), categories=AS_MAPPING)
    assert found.to_frame()["category"].tolist() == ["a", "b", "c"]
    assert found.to_frame()["category_"].fillna("").tolist() == ["Bags", "", "Phones"]
    assert found.category_table()["count"].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("defined", "cause"),
    [
        ([("Bags", "bag"), ("bags\u200b ", "luggage")], "two categories are named 'bags'"),
        ([("Other", "rest")], "fit no category"),
        ([(" ", "bag")], "needs a name"),
        ([("Bags", " , ")], "'Bags' needs some example words"),
        ([("Bags", "(lost OR bag")], "'Bags': wrong query .* closing bracket"),
        ([("Bags", "bag -tone:positive")], "cannot depend on tone"),
        ([("Bags", "bag " * 501)], "over 2,000 characters"),
        ([(str(n), "bag") for n in range(51)], "over 50 categories"),
    ],
)
def test_a_wrong_definition_says_why(defined, cause):
    with pytest.raises(UserError, match=cause):
        checked(Category(*pair) for pair in defined)
