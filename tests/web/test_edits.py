"""Edits through the API: each is applied once or never, and its receipt says which."""

import pytest

from streamclust.domain.edits import Merge, Mute
from streamclust.store import commits, edits, keys
from tests.web.site import DIVIDEND, OUTAGE, ROBBERY


def states(copy, *ids):
    return [copy.http.get(f"edits/{id}").json()["state"] for id in ids]


def test_an_edit_sent_again_is_made_once(watch):
    outage, dividend, robbery = (watch.story(text)["id"] for text in (OUTAGE, DIVIDEND, ROBBERY))
    steps = {
        "a": {"type": "merge", "story": robbery, "into": outage},
        "b": {"type": "merge", "story": dividend, "into": outage},
        "c": {"type": "unmerge", "story": outage},
    }
    for id in "aabbccab":
        assert watch.http.put(f"edits/{id}", json=steps[id]).json()["state"] == "applied"
    assert watch.get(f"stories/{outage}")["undoable"] == [robbery]
    assert "id of its own" in watch.http.put("edits/a", json=steps["b"]).json()["detail"]
    assert watch.http.delete("edits/a").json()["state"] == "applied"


def test_edits_wait_in_sight_and_are_applied_cancelled_or_refused(unattended):
    copy = unattended
    old = copy.http.post(f"stories/{copy.outage}/pin", json={"headline": "Cards are down"})
    assert (old.status_code, old.json()) == (202, {"applied": False})
    copy.put("mute", "mute", copy.outage)
    copy.put("merge", "merge", copy.robbery, into=copy.dividend, exact=True)
    copy.put("third", "merge", copy.robbery, into=copy.outage, exact=True)
    assert [one["edit"]["type"] for one in copy.http.get("edits").json()] == ["pin", "mute", "merge", "merge"]

    for id in ("mute", "late"):
        assert copy.http.delete(f"edits/{id}").json()["state"] == "cancelled"
        assert copy.put(id, "mute", copy.outage).json()["state"] == "cancelled"
    copy.work()
    assert copy.sizes() == [14, 12]
    assert states(copy, "mute", "merge", "third") == ["cancelled", "applied", "refused"]
    assert copy.http.get(old.url.join(old.headers["location"])).json()["state"] == "applied"
    [refused] = copy.http.get("edits").json()
    assert (refused["edit_id"], refused["code"]) == ("third", "edit_overtaken")
    assert b"Cards" not in b"".join(copy.client.lrange(keys.of(copy.name).receipts, 0, -1))


def test_cancel_wins_against_a_worker_that_has_taken_the_edit(unattended, monkeypatch):
    copy, send, outcomes = unattended, commits.send, []
    copy.put("merge", "merge", copy.robbery, into=copy.dividend)
    copy.put("mute", "mute", copy.outage)

    def cancel_first(client, requests):
        if not any(keys.of(copy.name).edits in request for request in requests):  # another site's worker
            return send(client, requests)
        assert copy.http.delete("edits/merge").json()["state"] == "cancelled"
        outcomes.append(send(client, requests))
        return outcomes[-1]

    monkeypatch.setattr(commits, "send", cancel_first)
    monkeypatch.setattr("streamclust.service.held._AFTER_REFUSAL", 0)
    copy.work()
    assert outcomes[0] == ["cancelled"]
    assert (states(copy, "merge", "mute"), copy.sizes()) == (["cancelled", "applied"], [8, 6])


def test_a_correction_of_tone_goes_the_same_way(unattended):
    copy = unattended
    [entry] = copy.http.get(f"stories/{copy.robbery}/messages").json()["messages"]
    for id, message in (("wild", 10**30), ("sound", entry["number"])):
        sent = copy.put(id, "set_tone", copy.robbery, message=message, tone="positive", copies=True)
        assert sent.json()["state"] == "waiting"
    copy.work()
    assert states(copy, "wild", "sound") == ["refused", "applied"]
    assert copy.http.get(f"stories/{copy.robbery}").json()["story"]["tone"]["positive"] == 6


def test_a_lost_reply_from_redis_queues_it_once(unattended, relay):
    lost, relay.lose_reply_to = relay.lost, b"'full'"
    assert unattended.http.post(f"stories/{unattended.outage}/mute").status_code == 202
    assert (relay.lost - lost, unattended.waiting()) == (1, [Mute(unattended.outage)])


def test_a_refusal_by_the_worker_is_an_error_on_the_story_routes(watch):
    van = "Thieves take a van from the Quennell depot"
    thieves = watch.post(van, 3, id=None, author="parted").settle().story(van)["id"]
    watch.http.post(f"stories/{thieves}/merge", json={"into": watch.story(OUTAGE)["id"]})
    watch.http.post(f"{watch.site.url}/api/erasures", json={"author": "parted"})
    refusal = watch.http.post(f"stories/{thieves}/unmerge")
    assert (refusal.status_code, refusal.json()["code"]) == (422, "edit_inseparable")


def test_edits_of_an_earlier_release_are_listed_and_applied_and_a_broken_one_stops_none(unattended):
    copy = unattended
    entries = [b'{"type":"mute","story":%d,"muted":true}' % story for story in (copy.outage, copy.dividend)]
    merge = b'{"type":"merge","story":%d,"into":%d}' % (copy.robbery, copy.dividend)
    copy.client.rpush(keys.of(copy.name).edits, b'{"type":"paint"}', b"\xff", *entries, merge)
    assert copy.waiting()[2:] == [Mute(copy.outage), Mute(copy.dividend), Merge(copy.robbery, copy.dividend)]
    copy.http.delete(f"edits/{copy.http.get('edits').json()[3]['edit_id']}")
    copy.work()
    assert copy.sizes() == [14]
    assert [one["state"] for one in copy.http.get("edits").json()] == ["refused"] * 2


def test_an_edit_does_not_reach_a_later_subscription_of_the_same_name(unattended):
    copy, created = unattended, unattended.http.get(f"../{unattended.name}").json()["created"]
    mute = {"type": "mute", "story": copy.outage}
    assert copy.http.put("edits/a", params={"created": created}, json=mute).json()["state"] == "waiting"
    copy.unsubscribe()
    copy.subscribe()
    assert copy.http.put("edits/a", params={"created": created}, json=mute).json()["code"] == "edit_replaced"
    with pytest.raises(edits.Replaced):  # between the server's check and its write
        edits.queue(copy.client, copy.name, Mute(copy.outage), "b", created)
    assert copy.waiting() == []


@pytest.mark.parametrize(
    "body",
    [
        "[]",
        '{"story": 1}',
        '{"type": "mute", "story": 1, "mute": false}',
        '{"type": "mute", "story": -1}',
        '{"type": "merge", "story": 1, "into": 99999999999999999999}',
        '{"type": "pin", "story": 1, "headline": " "}',
        '{"type": "pin", "story": 1, "headline": "\\ud800"}',
        '{"type": "mute", "story": 1, "\\ud800": 1}',
        f'{{"type": "pin", "story": 1, "headline": "{"a" * 301}"}}',
    ],
    ids=range(9),
)
def test_a_wrong_edit_is_refused_and_not_queued(shared, body):
    assert (
        shared.http.put("edits/a", content=body, headers={"content-type": "application/json"}).status_code
        == 422
    )
    assert shared.http.get("edits/a").status_code == 404
