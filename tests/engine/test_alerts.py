"""What raises an alert, and what must not."""

import math
import random
from functools import cache

import pytest
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.domain.alert import KEPT_ALERTS, AlertRules
from streamclust.domain.alert_words import AlertWords
from streamclust.domain.edits import Mute, NotSpam
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.engine.backtest import backtest, replayed
from streamclust.engine.facts.marks import ERASED, Erasure, Erasures, author_mark
from tests.engine.streams import DAY, HOUR, Store, about, analyzer, noise, revised, stream, timed, word

START = 19_700 * DAY  # a midnight
NOW = START + 3 * DAY


@cache
def _usual(daily, swing, seed):
    rng, times, time = random.Random(seed), [], START
    while (time := time + rng.expovariate((1 + swing) * daily / DAY)) < NOW + DAY:
        if rng.random() * (1 + swing) < 1 - swing * math.cos(time / DAY * math.tau):
            times.append(time)
    tones = rng.choices(["neutral", "negative"], [9, 1], k=len(times))
    return [
        replace(*one[:1], ts=one[1], tone=one[2])
        for one in zip(noise(len(times), seed), times, tones, strict=True)
    ]


def usual(*extras, daily=150, swing=0.0, seed=0):
    """Four days of unrelated posts, fewest at midnight, with some more among them."""
    return sorted(
        _usual(daily, swing, seed) + [post for extra in extras for post in extra], key=lambda m: m.ts
    )


def outage(count=24, start=NOW, step=10, **fields):
    """Each in its own words."""
    return timed(
        noise(count, int(start) + count, **{"source": "outage", "tone": "neutral"} | fields), start, step
    )


def story(count=12, start=NOW, step=300, topic=0, **fields):
    return timed(about(range(8 * topic, 8 * topic + 7), count, **{"tone": "neutral"} | fields), start, step)


def engine_with(stored=None, **rules):
    return Engine(analyzer(), Settings(), stored, alerts=AlertRules(**rules))


def raised(messages, arrived=None, **rules):
    return backtest([(messages, arrived)], AlertRules(**rules), analyzer(), Settings())


def reasons(messages, arrived=None, **rules):
    return [alert.reason for alert in raised(messages, arrived, **rules)]


@pytest.mark.parametrize(("daily", "swing"), [(10, 0), (150, 0), (150, 0.9), (6000, 0), (6000, 0.9)])
def test_a_usual_stream_is_silent(daily, swing):
    assert raised(usual(daily=daily, swing=swing)) == []


def test_an_outage_in_peoples_own_words_is_one_alert_that_says_why():
    [alert] = raised(usual(outage()))
    assert (alert.reason, alert.follows) == ("volume", None)
    assert alert.ts - NOW <= 150 and 11 <= alert.posts <= 18 and alert.usual < 3
    assert [post.source for post in alert.examples].count("outage") >= 4


def test_a_surge_is_judged_against_its_time_of_day():
    def surge(at):
        return reasons(usual(outage(150, at, 12), daily=6000, swing=0.9))

    assert (surge(NOW), surge(NOW + 12 * HOUR)) == (["volume"], [])


def test_a_slow_rise_of_unrelated_posts_alerts_only_where_no_past_day_had_one():
    def rise(day):
        return outage(40, START + day * DAY + 10 * HOUR, 400)

    def days(*extras):
        """The other days are as busy, but at another time."""
        evenings = [outage(40, START + day * DAY + 20 * HOUR, 401) for day in range(3)]
        return [int((one.ts - START) / DAY) for one in raised(usual(*evenings, *extras, daily=10))]

    assert 3 in days(rise(3))
    assert 3 not in days(rise(1), rise(3))
    assert 3 in days(rise(1), rise(3), outage(start=NOW + 14 * HOUR))


def test_negative_posts_alert_though_the_volume_does_not():
    assert reasons(usual(outage(80, tone="negative", step=20), daily=6000)) == ["negative"]
    assert reasons(usual(outage(80, step=20), daily=6000)) == []


def test_a_story_alerts_once_and_so_does_another():
    first, second = raised(usual(story(40), story(12, NOW + 5 * HOUR, topic=1)))
    assert (first.reason, second.reason, second.follows) == ("story", "story", None)
    assert first.story != second.story and first.size == first.posts < 12


def test_stories_of_the_usual_size_are_no_spikes():
    hourly = [story(30, START + n * HOUR, 30, topic=n) for n in range(40)]
    assert raised([post for one in hourly for post in one]) == []


@pytest.mark.parametrize("kind", [outage, story])
def test_an_incident_alerts_again_only_when_it_grows_severalfold(kind):
    assert len(raised(usual(kind(120, NOW, 90)))) == 1
    first, second = raised(usual(kind(30, NOW, 90), kind(200, NOW + HOUR, 3)))
    assert second.follows == first.number and second.ts > NOW + HOUR


@pytest.mark.parametrize("kind", [outage, story])
def test_a_burst_that_comes_all_at_once_is_one_alert_at_first(kind):
    assert len(raised([post for post in usual(kind(300, NOW, 0)) if post.ts <= NOW + 500])) == 1


def test_a_story_that_turns_bad_alerts_again():
    assert reasons(usual(story(20), story(20, NOW + 2 * HOUR, tone="negative", seed=1))) == [
        "story",
        "negative",
    ]


def test_an_outage_is_not_lost_in_a_story_or_after_an_earlier_one():
    assert reasons(usual(story(60), outage(start=NOW + 2 * HOUR))) == ["story", "volume"]
    assert reasons(usual(outage(), outage(start=NOW + 6 * HOUR))) == ["volume", "volume"]
    slow_rise = outage(13, NOW - 3000, 230)
    assert [alert.follows for alert in raised(usual(slow_rise, outage(30), daily=10))] == [None, 1]


def test_sensitivity_moves_the_levels():
    def sensed(count):
        return [
            len(raised(usual(outage(count)), sensitivity=one)) for one in ("off", "low", "normal", "high")
        ]

    assert (sensed(9), sensed(18), sensed(40)) == ([0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 1])


JUNK = {
    "spam": "кредит наличными онлайн заявка без справок взять займ срочно {} http://loans.example/{}",
    "advert": "Барсукбанк запускает осеннюю акцию по потребительским кредитам http://news.example/{}",
    "chatter": "@user{} Здравствуйте! Спасибо за обращение, напишите нам, пожалуйста, в ЛС.",
}


@pytest.mark.parametrize("text", JUNK.values(), ids=JUNK)
def test_junk_raises_nothing_and_hides_nothing(text):
    flood = timed([Message(text.format(n, n), tone="neutral") for n in range(300)], NOW - 600, 5)
    assert raised(usual(flood), watches=("займ",)) == []
    [alert] = raised(usual(flood, outage()))
    assert alert.ts - NOW <= 300 and alert.posts < 30


def test_one_author_is_no_crowd():
    assert raised(usual(outage(100, author="bot"), story(40, NOW + 9 * HOUR, author="bot"))) == []


@pytest.mark.parametrize(("text", "edit", "count"), [(None, Mute, 0), (JUNK["advert"], NotSpam, 1)])
def test_an_analysts_verdict_on_a_story_holds(text, edit, count):
    posts = [
        replace(post, text=text.format(n)) if text else post for n, post in enumerate(story(40, step=20))
    ]
    engine = engine_with()
    engine.add([post for post in usual() if post.ts < NOW] + posts[:4])
    engine.edit(edit(int(engine.view().story_ids[-1])))
    engine.add(posts[4:])
    assert len(engine.alerts) == count


def arrivals(messages, extra, at):
    """The same with `extra` coming all at once."""
    pairs = sorted(
        [(post, post.ts) for post in messages] + [(post, at) for post in extra], key=lambda pair: pair[1]
    )
    return [post for post, _ in pairs], [time for _, time in pairs]


MISTIMED = {
    "late": timed(noise(200, 7), NOW - 34 * HOUR, 600),
    "an hour's backlog": timed(noise(8, 7), NOW - HOUR, 450),
    "undated": noise(500, 7),
    "ahead": timed(noise(500, 7), NOW + 3 * HOUR, 1),
    "years ahead": timed(noise(500, 7), NOW + 900 * DAY, 1),
    "years behind": timed(noise(500, 7), NOW - 900 * DAY, 1),
}


@pytest.mark.parametrize("extra", MISTIMED.values(), ids=MISTIMED)
def test_mistimed_posts_neither_raise_nor_hide_an_alert(extra):
    assert raised(*arrivals(usual(), extra, NOW + 45)) == []
    [alert] = raised(*arrivals(usual(outage()), extra, NOW + 45))
    assert alert.ts - NOW <= 200


def test_wrong_dates_in_a_file_neither_raise_nor_hide_an_alert():
    ancient, undated = timed(noise(3, 7), START - 4000 * DAY, 99 * DAY), noise(100, 8, near=NOW - DAY)
    posts = usual(outage(), daily=600)
    day = next(at for at, post in enumerate(posts) if post.ts > NOW - DAY)
    [alert] = raised(ancient + posts[:day] + undated + noise(1, 9, ts=NOW + 50 * DAY) + posts[day:])
    assert 0 < alert.ts - NOW <= 240


def test_a_stream_with_no_times_is_judged_by_arrival():
    posts = usual(outage())
    assert reasons([replace(post, ts=None) for post in posts], [post.ts for post in posts]) == ["volume"]


def test_posts_dated_to_the_day_are_silent_until_a_day_stands_out():
    days = [
        noise(900 if day == 6 else 100 + day, day, ts=START + day * DAY, tone="neutral") for day in range(8)
    ]
    assert [alert.ts for alert in raised([post for day in days for post in day])] == [START + 6 * DAY]


def test_a_watched_post_in_the_quiet_hour_alerts_when_that_ends():
    other = story(1, NOW + 1200, topic=1, author="rbc")
    first, second = raised(usual(story(3, author="rbc"), other), sensitivity="off", watches=("author:rbc",))
    assert (first.ts, second.ts, second.examples) == (NOW, NOW + HOUR, other)


def test_a_held_watch_alert_comes_though_no_post_follows():
    """The worker's clock is not the stream's, and the wait outlasts a restart."""
    posts, rules = (
        [*story(1, author="rbc"), *story(1, NOW + 1200, topic=1, author="rbc")],
        {"watches": ("author:rbc",)},
    )
    engine, store, clock = engine_with(**rules), Store(), NOW + 5 * HOUR
    engine.add(posts)
    assert not engine.release_held_alerts(clock)
    engine = engine_with(dict(store.save(engine).fields), **rules)
    assert not engine.release_held_alerts(clock + 2400)
    assert engine.release_held_alerts(clock + 2500)
    assert not engine.release_held_alerts(clock + DAY)
    engine = engine_with(dict(store.save(engine).fields), **rules)
    assert [(alert.ts, alert.examples) for alert in engine.alerts] == [
        (NOW, posts[:1]),
        (NOW + HOUR, posts[1:]),
    ]
    assert engine.alerts == raised(posts, **rules)


def test_a_held_watch_alert_is_dropped_if_its_post_is_erased_with_a_flood():
    engine = engine_with(sensitivity="off", watches=("source:wire",))
    engine.add(story(1, source="wire"))
    engine.add(timed(noise(2000, author="bot"), NOW + 1, 0.1))
    engine.add(story(1, NOW + 1200, topic=1, source="wire", author="bot"))
    engine.erase(Erasures([Erasure(author_mark("bot"))]))
    engine.close_up()
    assert [engine.release_held_alerts(NOW + days * DAY) for days in (1, 2)] == [False, True]
    assert [alert.ts for alert in engine.alerts] == [NOW]


def test_a_held_watch_alert_among_posts_without_times_has_none():
    posts = [Message("The ferry has sunk", author="Kim"), Message("Rates rise at the bank", author="Kim")]
    found = raised(posts, watches=("author:kim",))
    assert [(alert.ts, alert.examples) for alert in found] == [(None, posts[:1]), (None, posts[1:])]


@pytest.mark.parametrize(
    ("later", "order"), [(-3, ["watch", "story"]), (0, ["story", "watch"]), (2, ["story", "watch"])]
)
def test_a_watch_and_a_spike_on_one_story_say_so(later, order):
    posts = story(14)
    [spike] = raised(usual(posts))
    at = [post.ts for post in posts].index(spike.ts) + later
    posts[at] = replace(posts[at], author="rbc")
    unrelated = story(1, NOW + 3 * HOUR, topic=1, author="rbc")
    found = raised(usual(posts, unrelated), watches=("author:rbc",))
    assert [(alert.reason, alert.follows) for alert in found] == [
        (order[0], None),
        (order[1], 1),
        ("watch", None),
    ]
    assert "alert 1" in AlertWords(found[1]).why().lower()


@pytest.mark.parametrize("batch", [1, 1000])
def test_a_footer_is_no_headline_for_an_alert(batch):
    news = [
        "The ferry ran aground near Dover in thick fog, and coastguards rescued its passengers",
        "The central bank raised interest rates again on Tuesday as inflation climbed",
        "The striker signed for Arsenal after the champions rejected a record transfer fee",
        "Mayor quits",
    ]
    posts = timed([Message(f"{text}.\nRead more on our site") for text in news], NOW, DAY)
    posts[-1] = replace(posts[-1], author="Kim")
    engine = engine_with(watches=("author:kim",))
    for start in range(0, len(posts), batch):
        engine.add(posts[start : start + batch])
    assert [alert.headline for alert in engine.alerts] == news[-1:]


@pytest.mark.parametrize("batch", [1, 2])
def test_the_words_of_a_later_post_do_not_sway_an_alerts_headline(batch):
    """The first post is too long for its last words to be terms, so only the second makes them known."""
    start = (
        "We have been standing on the quay since dawn with hundreds of other people, watching tugs, "
        "helicopters and lifeboats come and go through thick fog while officials refuse to tell anybody what "
        "happened aboard the ferry that ran aground near Dover or when passengers might finally reach land"
    )
    report = "Ferry aground near Dover lighthouse beach"
    posts = timed([Message(f"{start}. {report}", author="Kim"), Message("Lighthouse beach")], NOW, 1)
    engine = engine_with(watches=("author:kim",))
    for at in range(0, len(posts), batch):
        engine.add(posts[at : at + batch])
    assert [alert.headline for alert in engine.alerts] == [report]


def test_a_watch_alerts_on_one_post_and_then_on_a_new_story_or_many():
    def died(topic, count, start, step=60):
        return [replace(post, text=f"{post.text} умер") for post in story(count, start, step, topic)]

    posts = usual(died(0, 5, NOW, HOUR), died(1, 1, NOW + 6 * HOUR), died(1, 35, NOW + 6.1 * HOUR))
    found = raised(posts, sensitivity="off", watches=("умерли",))
    assert [(alert.watch, alert.posts, alert.follows) for alert in found] == [
        ("умерли", 1, None),
        ("умерли", 1, None),
        ("умерли", 10, 2),
    ]
    assert found[0].ts == NOW


def test_a_watch_that_has_grown_does_not_call_unrelated_posts_one_incident():
    _, grown = raised(outage(11, step=70, author="rbc"), watches=("author:rbc",))
    assert AlertWords(grown).why().startswith("This follows on from alert 1. 10 posts in ")


def test_a_watch_knows_authors_and_tones_and_needs_no_times():
    posts = [
        Message("Fine ferry", author="Kim", tone="positive"),
        Message("Bad bus", author="Kim", tone="negative"),
    ]
    [alert] = raised(posts, watches=("author:kim tone:negative",))
    assert (alert.examples, alert.ts) == (posts[1:], None)


def eventful(seed):
    """Untidy posts with bursts of all kinds, and the times of their arrival."""
    rng, posts, arrived, now = random.Random(seed), [], [], START
    for n, post in enumerate(stream(seed, 2500)):
        now += rng.expovariate(1 / (600 if n % 400 < 300 else rng.choice([2, 40])))
        ts = rng.choices([now, None, now - 2 * HOUR, now - 900, now + 3 * HOUR], [90, 3, 3, 3, 1])[0]
        posts.append(replace(post, ts=ts, tone="negative" if n % 700 > 500 else "neutral"))
        arrived.append(now)
    return posts, arrived


@pytest.mark.parametrize("seed", range(3))
def test_batches_pages_restarts_and_a_replay_change_no_alert(seed):
    (posts, arrived), rules = eventful(seed), {"watches": (word(60), "author:a7 tone:negative")}
    expected = raised(posts, arrived, **rules)
    assert {alert.reason for alert in expected} >= {"volume", "watch"}

    rng, engine, store, start = random.Random(seed), engine_with(**rules), Store(), 0
    while start < len(posts):
        part = slice(start, start := start + rng.choice([1, 1, 2, 7, 30, 150]))
        engine.add(posts[part], arrived[part])
        if rng.random() < 0.3:
            engine.publish(5, hurried=rng.random() < 0.5)
        if rng.random() < 0.15:
            engine = engine_with(dict(store.save(engine).fields), **rules)
    assert store.save(engine) and engine.alerts == expected[-KEPT_ALERTS:]
    events = [(event.alert, event.story, event.headline, event.ts) for event in store.of_type("spiked")]
    assert events == [(alert.number, alert.story, alert.headline, alert.ts) for alert in expected]
    assert all(store.types(alert.story)[0] == "published" for alert in expected)
    assert backtest(replayed(store.mirror.facts), AlertRules(**rules), analyzer(), Settings()) == expected


@pytest.mark.parametrize("seed", range(2))
def test_batches_and_restarts_change_no_alert_among_edits_deletions_and_expiry(seed):
    """A restart takes deleted posts out of the index, so the steady engine does so at the same times."""
    posts = revised([replace(post, id=n) for n, post in enumerate(eventful(seed)[0])], seed)
    settings, rules = Settings(capacity=700, retention="5d"), AlertRules(watches=(word(60), "author:a7"))
    rng, store = random.Random(seed), Store()
    steady = Engine(analyzer(), settings, alerts=rules)
    for start in range(0, len(posts), 400):
        steady.add(part := posts[start : start + 400])
        steady.close_up()
        restarted = Engine(analyzer(), settings, dict(store.fields), alerts=rules)
        while part:
            restarted.add(part[: (count := rng.choice([1, 2, 7, 30]))])
            part = part[count:]
            if rng.random() < 0.3:
                store.save(restarted)
        store.save(restarted)
    steady.changes()
    assert restarted.alerts == steady.alerts
    stats = steady.stats()
    assert stats.removed and stats.edited and stats.live_messages < stats.matched
    assert {alert.reason for alert in steady.alerts} >= {"volume", "watch"}


def test_state_from_before_alerts_or_under_another_query_learns_its_level_from_the_kept_posts():
    posts = [post for post in usual(daily=600) if post.ts < NOW]
    old = Engine(analyzer(), Settings(), alerts=None)
    old.add(posts)
    engine = engine_with(Store().save(old).fields)
    engine.add(outage())
    assert [alert.reason for alert in engine.alerts] == ["volume"]

    engine = engine_with()
    engine.change_query("*")
    engine.add([replace(post, source="loud") for post in usual(daily=6000) if post.ts < NOW])
    engine.change_query("-source:loud")
    engine.add(usual(outage()))
    assert [alert.reason for alert in engine.alerts] == ["volume"]


@pytest.mark.parametrize("how", ["erased", "deleted"])
def test_a_post_that_is_gone_leaves_past_alerts(how):
    post = Message("Quennell saw the ferry sink", id="q", author="Quennell", ts=NOW)
    engine, store = engine_with(watches=("ferry",)), Store()
    engine.add([post])
    engine = engine_with(dict(store.save(engine).fields), watches=("ferry",))
    if how == "erased":
        engine.erase(Erasures([Erasure(author_mark("quennell"))]))
    else:
        engine.add([Message("", id="q", deleted=True)])
    assert [(alert.headline, alert.examples) for alert in engine.alerts] == [(ERASED, [])]
    assert b"Quennell" not in b"".join(store.save(engine).fields.values())


@pytest.mark.parametrize("kept_id", ["copy", "q"])
def test_a_deletion_spares_the_alert_on_a_post_that_is_kept(kept_id):
    """It is a copy of the deleted post, or has taken its id."""
    said = "Quennell saw the ferry sink"
    gone = Message(said if kept_id == "copy" else "A bus is late", id="q", author="Kim", ts=NOW)
    kept = Message(said, id=kept_id, author="Lee", ts=NOW + 2 * HOUR)
    engine = engine_with(watches=("author:Lee",))
    engine.add([gone, Message("", id="q", deleted=True, ts=NOW + 60), kept])
    assert [(alert.headline, alert.examples) for alert in engine.alerts] == [(said, [kept])]


def test_only_the_last_alerts_are_stored():
    engine, store = engine_with(watches=("*",)), Store()
    engine.add(timed(noise(KEPT_ALERTS + 20), START, 2 * HOUR))
    assert len(engine.alerts) == KEPT_ALERTS + 20
    assert sum(field.startswith("alert:") for field in store.save(engine).fields) == KEPT_ALERTS


def test_examples_go_when_their_posts_expire():
    engine = engine_with(watches=("ferry",))
    engine.add([Message("Quennell saw the ferry", ts=START), *timed(noise(600), START + 90 * DAY, HOUR)])
    assert Store().save(engine) and [alert.examples for alert in engine.alerts] == [[]]
