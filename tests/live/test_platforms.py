"""Telegram, Bluesky and Mastodon."""

import json

import pytest

from streamclust.domain.message import Message
from streamclust.formats.rejected import Rejected
from streamclust.live import bluesky, telegram
from tests.live.services import NOON, Answer, Channel, Jetstream, Mastodon, telegram_post


def numbers(messages):
    return [int(message.id.rpartition("/")[2]) for message in messages]


def changes(messages):
    return [(*numbers([one]), "deleted" if one.deleted else one.edited and one.text) for one in messages]


def test_a_preview_gives_each_posts_own_text():
    reply = '<div class="tgme_widget_message_text js-message_reply_text">An earlier post</div>'
    text = 'Мост <b>закрыт</b>\n   до утра<br/>R&amp;D <i class="emoji"><b>🔥</b></i>'
    page = telegram.read_page(
        telegram_post(1, "Channel created", classes="service_message")
        + telegram_post(2, f'<div class="tgme_widget_message_text js-message_text">{text}</div>', reply)
        + telegram_post(3, "", reply)
        + telegram_post(4, "", '<div class="tgme_widget_message_poll_question">Идём?</div>')
    )
    assert page.posts[2] == Message(
        "Мост закрыт до утра\nR&D 🔥",
        "rivernews/2",
        NOON + 2,
        "Речные вести",
        "t.me/rivernews",
        "https://t.me/rivernews/2",
        reach=12_500,
    )
    assert (page.posts[1], type(page.posts[3]), page.posts[4].text) == (None, Rejected, "Идём?")


@pytest.mark.parametrize("page", [7, 20])
def test_a_channel_is_paged_back_to_the_last_post_seen(rig, site, page):
    site.pages["/s/rivernews"] = channel = Channel(range(1, 51), page)
    rig.add(f"{site.url}/s/rivernews")
    with rig.running():
        rig.takes(page)
    later = [*range(51, 120), *range(300, 420, 2)]
    channel.post(later)
    rig.writes_left = 1
    with rig.running():
        assert rig.error() == "the topic is away"
    rig.writes_left = 100
    with rig.running():
        assert numbers(rig.takes(page + len(later))) == [*range(51 - page, 51), *later]
        del channel.posts[416]  # which brings an older post back on the page
        channel.posts = channel.posts | {418: "Поправка", 421: ""}
        rig.until(lambda: rig.status().skipped)
        channel.posts = channel.posts | {421: "Подпись"}
        rig.polls(site)
    assert changes(rig.written[page + len(later) :]) == [(418, "Поправка"), (421, False)]
    assert (rig.status().kind, rig.status().skipped) == ("telegram", 1)


def test_a_channel_says_what_is_too_far_back_and_when_its_preview_is_gone(rig, site, monkeypatch):
    monkeypatch.setattr(telegram, "LONGEST_GAP", 11)
    site.pages["/s/rivernews"] = channel = Channel([1])
    rig.add(f"{site.url}/s/rivernews")
    with rig.running():
        rig.takes(1)
        channel.post(range(2, 101))
        assert numbers(rig.takes(31)) == [1, *range(71, 101)]
        assert "posts 2 to 70" in rig.error()
        site.pages["/s/rivernews"] = "<html>Open in Telegram</html>"
        rig.until(lambda: "no public preview" in rig.error())


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_resumes_by_cursor_with_updates_and_deletes(rig, serve, version):
    jetstream = serve(Jetstream(version))
    rig.add(jetstream.url)
    with rig.running():
        rig.until(lambda: rig.status().state == "ok")
    jetstream.commit(1)  # before any event has given a cursor
    with rig.running():
        jetstream.commit(2)
        jetstream.commit(9, collection="app.bsky.feed.like")
        jetstream.frames += ["{broken", "[]"]
        jetstream.commit(3)
        rig.takes(3)
        jetstream.drop()
        jetstream.commit(1, "Put better", "update")
        rig.takes(4)
    jetstream.commit(2, operation="delete")
    with rig.running():
        assert changes(rig.takes(5)) == [
            (1, False),
            (2, False),
            (3, False),
            (1, "Put better"),
            (2, "deleted"),
        ]
    filters = {"wantedCollections"} if version == 1 else {"kinds", "collections"}
    assert jetstream.asked[-1].query.keys() == {"cursor", *filters}
    assert "app.bsky.feed.repost" in jetstream.asked[-1].query.values()
    assert (rig.status().kind, rig.status().skipped) == ("bluesky", 2)


def test_a_cursor_that_is_too_old_is_a_gap_and_the_rest_is_taken(rig, serve):
    jetstream = serve(Jetstream(2))
    rig.add(f"{jetstream.url}{jetstream.path}?dids=did:plc:ann")
    with rig.running():
        rig.until(lambda: jetstream.clients)
        jetstream.commit(1)
        rig.takes(1)
    too_old = Answer(json.dumps({"error": "CursorTooOld", "message": "floor 2"}), 400)
    jetstream.refuse = lambda asked: too_old if asked.query["cursor"] == "1" else None
    jetstream.start = lambda asked: 1
    jetstream.commit(2)
    with rig.running():
        assert numbers(rig.takes(2)) == [1, 2]
        assert "some posts are missing" in rig.error()
        jetstream.frames.append({"$type": "error", "error": "ConsumerTooSlow"})
        rig.until(lambda: "ConsumerTooSlow" in rig.error())
    assert jetstream.asked[-1].query["dids"] == "did:plc:ann"


def test_v1s_silent_gap_is_told(rig, serve, monkeypatch):
    monkeypatch.setattr(bluesky, "REPLAYED", 0)
    jetstream = serve(Jetstream(1))
    rig.add(jetstream.url + jetstream.path)
    with rig.running():
        rig.until(lambda: rig.status().state == "ok")
    assert not rig.status().errors
    with rig.running():
        assert "some posts are missing" in rig.error()


def test_a_stream_that_is_refused_waits_as_it_is_told(rig, serve):
    jetstream = serve(Jetstream(2))
    jetstream.refuse = lambda _: Answer(status=429, headers={"Retry-After": "600"})
    rig.add(jetstream.url)
    with rig.running():
        assert "429" in rig.error()
    assert rig.status().due - rig.status().last_error_at == pytest.approx(600, abs=5)


@pytest.mark.parametrize("has_token", [False, True])
def test_mastodon_fills_a_gap_with_its_edits_and_deletes(rig, serve, has_token):
    server = serve(Mastodon())
    for number in range(50, 95):
        server.post(number)
    rig.add(f"{server.url}/tags/rivers" + f"?access_token={server.token}" * has_token)
    with rig.running():
        assert numbers(rig.takes(40)) == list(range(55, 95))
        rig.until(lambda: server.stream.clients or not has_token)
        server.delete(50)  # never taken
        server.post(95)
        server.post(96, "")
        server.post(94, "Put better")
        server.delete(93)
        assert set(changes(rig.takes(43)[40:])) == {(95, False), (94, "Put better"), (93, "deleted")}
    for number in range(97, 200):
        server.post(number)
    server.post(60, "Put right")
    server.delete(55)
    server.unlisted.add(70)
    with rig.running():
        missed = changes(rig.takes(148)[43:])
        rig.until(lambda: len(server.stream.asked) == 2) if has_token else rig.polls(server, 8)
    assert missed == [(60, "Put right"), *((number, False) for number in range(97, 200)), (55, "deleted")]
    deletion, post = rig.takes(148)[-1], rig.written[0]
    assert (deletion.id, deletion.source) == (post.id, post.source)
    assert (rig.status().kind, rig.status().skipped, rig.status().errors) == ("mastodon", 1, 0)
    assert [one.query for one in server.stream.asked] == [
        {"stream": "hashtag", "tag": "rivers"}
    ] * 2 * has_token
    assert not any("access_token" in asked.query for asked in server.asked)


def test_a_streamed_delete_finds_an_old_status_after_a_restart(rig, serve):
    server = serve(Mastodon())
    rig.add(f"{server.url}/public/local?access_token={server.token}")
    with rig.running():
        rig.until(lambda: server.stream.clients)
        for number in range(1, 120):
            server.post(number)
        rig.takes(119)
    with rig.running():
        rig.until(lambda: len(server.stream.asked) == 2)
        server.post(2, "Put better")
        server.stream.frames.append(server.stream.frames[1])  # its first version again
        server.delete(1)
        assert changes(rig.takes(121)[119:]) == [(2, "Put better"), (1, "deleted")]
    assert (server.stream.asked[0].query, server.asked[0].query["local"]) == (
        {"stream": "public:local"},
        "true",
    )


def test_posts_still_come_while_the_stream_is_refused_and_a_new_token_keeps_the_place(rig, serve):
    server = serve(Mastodon())
    first = rig.add(f"{server.url}/public?access_token=wrong-token")
    with rig.running():
        assert "401" in rig.error()
        server.post(1)
        rig.takes(1)
        assert rig.add(f"{server.url}/public?access_token={server.token}").id == first.id
        rig.until(lambda: server.stream.clients)
        server.post(2)
        rig.takes(2)


def test_a_closed_timeline_asks_for_a_token(rig, site):
    site.pages["/api/v1/timelines/public"] = Answer(
        '{"error":"This method requires an authenticated user"}', 422
    )
    rig.add(f"{site.url}/public")
    with rig.running():
        assert "needs a valid token" in rig.error()
