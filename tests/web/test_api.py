import csv
import io
import zipfile

import httpx
import pytest

from streamclust.store import keys, subscriptions
from tests.servers import RedisServer, until
from tests.web.site import DIVIDEND, HOUR, MUSEUM, NOON, OUTAGE, ROBBERY, alone


def sizes(page):
    return [story["size"] for story in page["stories"]]


def test_the_front_page_is_the_one_in_redis(site, shared):
    assert shared.http.get("headlines").content == site.redis.client.get(keys.of(shared.name).headlines)
    assert sizes(shared.get("headlines")) == [12, 8, 6]


def test_a_subscription_is_added_changed_and_removed(site):
    address = f"{site.url}/api/subscriptions/Сбербанк"
    assert httpx.put(address).json()["query"] == "Сбербанк"
    assert httpx.put(address, json={"query": "сбер OR sber"}).json()["query"] == "сбер OR sber"
    assert "Сбербанк" in [one["name"] for one in httpx.get(f"{site.url}/api/subscriptions").json()]
    assert httpx.get(f"{address}/stories", timeout=120).json()["stories"] == []
    assert httpx.get(f"{address}/span").json() is None
    assert sum(httpx.get(f"{address}/volume").json()["others"]) == 0

    assert httpx.delete(address).status_code == 204
    for path in ("", "/headlines", "/stories", "/events"):
        assert httpx.get(address + path).status_code == 404
    assert not site.redis.client.keys("*Сбербанк*")


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("!!!", {}, "cannot name a subscription"),
        ("fine", {"query": "(bank"}, "bracket"),
        ("fine", {"since": "soon"}, "since"),
        ("fine", {"qeury": "bank"}, "qeury"),
    ],
)
def test_a_wrong_subscription_is_refused_with_the_reason(site, name, body, reason):
    response = httpx.put(f"{site.url}/api/subscriptions/{name}", json=body)
    assert response.status_code == 422
    assert reason in response.json()["detail"]
    assert name not in [one.name for one in subscriptions.listed(site.redis.client)]


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ({}, [12, 8, 6]),
        ({"since": "1h"}, [12]),
        ({"since": "1d", "until": "1h"}, [8]),
        ({"until": NOON - 24 * HOUR}, [6]),
        ({"since": "2015-07-31T03:00+03:00", "until": "2015-07-31T09:00Z"}, [8]),
        ({"since": NOON - 150}, [3]),
    ],
)
def test_time_ranges_go_by_the_streams_own_time(shared, period, expected):
    assert sorted(sizes(shared.get("stories", **period)), reverse=True) == expected


def test_search_uses_the_query_language(shared):
    assert sizes(shared.get("stories", q="грабитель")) == [6]
    found = shared.get("stories", q="dividends OR porto")["stories"]
    assert [(story["size"], story["whole_size"]) for story in found] == [(8, 8), (3, 12)]
    assert sizes(shared.get("stories", q="dividends", since="1h")) == []


def test_volume_counts_each_message_once(shared):
    story = shared.story(DIVIDEND)["id"]
    volume = shared.get("volume", story=story, steps=4)
    assert [(one["id"], one["counts"]) for one in volume["stories"]] == [(story, [0, 0, 0, 8])]
    assert volume["others"] == [6, 0, 0, 12]
    assert shared.get("span") == {
        "first": volume["since"],
        "last": volume["until"],
        "counted_since": volume["since"],
    }


def test_a_corrected_tone_shows_in_every_answer_about_a_selection(watch):
    story = (
        watch.post(f"{DIVIDEND}, the board says", 2, NOON - 9 * HOUR, tone="neutral", reach=50)
        .settle()
        .story(DIVIDEND)["id"]
    )
    [entry] = watch.get(f"stories/{story}/messages", q="says")["messages"]
    assert (entry["count"], entry["tone_by"], entry["matches"]) == (2, "source", ["says"])
    edit = {"type": "set_tone", "story": story, "message": entry["number"], "tone": "negative"}
    assert watch.http.put("edits/a", json=edit).json()["state"] == "applied"

    chosen = {"since": NOON - 9.5 * HOUR, "until": NOON - 8 * HOUR, "tone": "negative", "hidden": False}
    page = watch.get("stories", **chosen)
    assert [(one["size"], one["reach"], one["whole_size"]) for one in page["stories"]] == [(1, 50, 10)]
    assert page["totals"] == watch.get("totals", **chosen)
    volume = watch.get("volume", **chosen, start=NOON - 12 * HOUR, end=NOON, steps=2)
    assert volume["tones"]["negative"] == volume["others"] == [1, 0]
    assert watch.get(f"stories/{story}", **chosen)["story"]["size"] == 1
    assert len(watch.get(f"stories/{story}/export", **chosen, format="json")) == 1
    report = watch.http.get("export", params=chosen | {"format": "html", "timezone": "Asia/Tokyo"}).text
    assert all(
        part in report for part in ("1 story from 1 message", "11:30 until", "only negative", "Asia/Tokyo")
    )
    assert watch.http.get("volume", params={"start": NOON, "end": NOON - 1}).status_code == 422
    assert (
        "cannot have tone:"
        in watch.http.put(str(watch.http.base_url).rstrip("/"), json={"query": "tone:negative"}).text
    )


def test_a_story_has_its_sources_and_paged_messages(shared):
    path = f"stories/{shared.story(OUTAGE)['id']}"
    assert shared.get(path)["sources"] == [{"name": "twitter", "count": 9}, {"name": "vk", "count": 3}]

    def counts(**parameters):
        return [entry["count"] for entry in shared.get(f"{path}/messages", **parameters)["messages"]]

    assert (counts(), counts(order="newest"), counts(order="copies")) == ([9, 3], [3, 9], [9, 3])
    last = shared.get(f"{path}/messages", fold=False, offset=10, limit=5)
    assert last["total"] == 12
    assert [entry["message"]["ts"] for entry in last["messages"]] == [NOON - 60, NOON]


@pytest.mark.parametrize(
    ("path", "status", "reason"),
    [
        ("stories/999999", 404, "no story 999999"),
        (f"stories/{10**30}", 422, "id:"),
        ("stories?since=soon", 422, "not a time"),
        ("stories?since=1h&until=2h", 422, "earlier"),
        ("stories?top=0", 422, "top:"),
        ('stories?q="open', 422, "quot"),
        ("volume?steps=100000", 422, "steps:"),
        ("events?after=yesterday", 422, "after:"),
        ("export?format=pdf", 422, "format:"),
    ],
)
def test_a_wrong_question_gets_one_sentence(shared, path, status, reason):
    response = shared.http.get(path)
    assert response.status_code == status
    assert reason in response.json()["detail"]


def test_edits_show_in_the_very_next_answer(watch):
    outage, dividend, robbery = (watch.story(text)["id"] for text in (OUTAGE, DIVIDEND, ROBBERY))

    def edit(story, kind, **body):
        assert watch.http.post(f"stories/{story}/{kind}", json=body).json() == {"applied": True}

    edit(outage, "mute")
    assert sizes(watch.get("headlines")) == [8, 6]
    assert [story["hidden"] for story in watch.get("stories", hidden=True)["stories"]] == ["muted"]
    edit(outage, "mute", muted=False)
    edit(outage, "pin", headline=" Cards are\ndown ")
    assert watch.story(OUTAGE)["headline"] == "Cards are down"
    edit(outage, "pin", headline=None)
    assert not watch.story(OUTAGE)["pinned"]

    edit(robbery, "merge", into=dividend)
    merged = watch.get(f"stories/{robbery}")
    assert (merged["story"]["id"], merged["story"]["size"]) == (dividend, 14)
    assert [(event["type"], event["story"]) for event in merged["lineage"]] == [("merged", robbery)]
    assert watch.http.post(f"stories/{robbery}/merge", json={"into": dividend}).status_code == 422
    assert watch.http.post(f"stories/{outage}/merge", json={"into": 999_999}).status_code == 404
    assert watch.http.post(f"stories/{outage}/pin", json={"headline": " "}).status_code == 422


def test_a_merge_is_undone_and_spam_is_vouched_for(watch):
    robbery, dividend = (watch.story(text)["id"] for text in (ROBBERY, DIVIDEND))
    assert watch.http.post(f"stories/{robbery}/unmerge").status_code == 422
    watch.http.post(f"stories/{robbery}/merge", json={"into": dividend})
    assert watch.get(f"stories/{dividend}")["undoable"] == [robbery]
    assert watch.http.post(f"stories/{robbery}/unmerge").json() == {"applied": True}
    assert sizes(watch.get("headlines")) == sizes(watch.get("stories")) == [12, 8, 6]

    [spam] = (
        watch.post("Win #money #cash #crypto #free #bonus", 4).settle().get("stories", hidden=True)["stories"]
    )
    watch.http.post(f"stories/{spam['id']}/not-spam")
    assert 4 in sizes(watch.get("headlines"))


def test_an_erasure_is_done_when_it_answers(watch, site):
    watch.post("Thieves take a van from the Quennell depot", 3, author="erasable").settle()
    erased = httpx.post(f"{site.url}/api/erasures", json={"author": "erasable"}, timeout=60)
    assert erased.json()["removed"] == {watch.name: 3}
    for path in ("headlines", "stories", "stories?hidden=true", "export?what=messages"):
        assert "Quennell" not in watch.http.get(path).text
    assert watch.get("../" + watch.name)["removed"] == 3
    assert httpx.post(f"{site.url}/api/erasures", json={}).status_code == 422


def test_history_outlives_the_messages_and_each_view_says_so(aged):
    ended = aged.story_headed(ROBBERY)
    assert (ended["size"], ended["expired"], aged.get(f"stories/{ended['id']}/messages")["expired"]) == (
        6,
        6,
        6,
    )
    assert sum(aged.get("volume")["others"]) == aged.get("stories")["matched"] == 66
    for path in ("headlines", "stories", "volume"):
        assert aged.get(path)["incomplete"]["expired"] == 26
    assert aged.get("stories", since="1d")["incomplete"] is None
    assert aged.http.post(f"stories/{ended['id']}/mute").status_code == 422

    table, report, book = (
        aged.http.get(f"export?what=messages&format={one}") for one in ("csv", "html", "xlsx")
    )
    assert "26 have expired" in table.headers["streamclust-incomplete"]
    assert "26 have expired" in report.text
    assert b"26 have expired" in zipfile.ZipFile(io.BytesIO(book.content)).read("xl/worksheets/sheet2.xml")
    assert "streamclust-incomplete" not in aged.http.get("export?what=messages&since=1d").headers


def test_other_columns_reach_the_exports(watch):
    watch.post(MUSEUM, 1, Sentiment="Positive", Reach="1,200", campaign="summer").settle()
    [row] = csv.DictReader(
        io.StringIO(watch.http.get("export?what=messages&q=museum").content.decode("utf-8-sig"))
    )
    assert (row["tone"], row["reach"], row["campaign"]) == ("positive", "1200", "summer")


def test_exports_follow_the_range_and_the_search(shared):
    def rows(path, **parameters):
        text = shared.http.get(path, params=parameters).content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    assert [row["size"] for row in rows("export", since="1h")] == ["12"]
    assert len(rows("export", what="messages")) == 26
    assert len(rows("export", what="messages", q="porto OR полиция", since="1d")) == 3
    assert len(rows(f"stories/{shared.story(DIVIDEND)['id']}/export")) == 8

    book = shared.http.get("export?format=xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(book.content)).namelist()
    report = shared.http.get("export?format=html")
    assert "Porto" in report.text
    assert report.headers["content-disposition"].startswith("attachment; filename*=UTF-8''%D0%91")


def test_openapi_describes_every_answer(site):
    response = httpx.get(f"{site.url}/api/openapi.json")
    document = response.json()
    named = {part.partition('"')[0] for part in response.text.split("#/components/schemas/")[1:]}
    assert (
        {"FrontPage", "Story", "StoredEvent", "MergeRequest"}
        <= named
        == document["components"]["schemas"].keys()
    )


def test_the_server_outlasts_redis(tmp_path):
    with RedisServer(tmp_path) as redis, alone(redis.url) as url:
        address = f"{url}/api/subscriptions"
        assert httpx.get(address, timeout=60).json() == []
        redis.kill()
        until(lambda: httpx.get(address).status_code == 503)
        assert "Redis" in httpx.get(f"{address}/any/headlines").json()["detail"]
        redis.start()
        until(lambda: httpx.get(address).status_code == 200)
