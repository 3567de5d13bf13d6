import csv
import io
import zipfile

import httpx
import pytest

from streamclust.store import edits, keys, subscriptions
from tests.servers import RedisServer, until
from tests.web.site import DIVIDEND, HOUR, NOON, OUTAGE, ROBBERY, alone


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
        ("a}:state", {}, "cannot name a subscription"),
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
    assert sizes(shared.get("stories", q="dividends OR porto")) == [8, 12]
    assert sizes(shared.get("stories", q="dividends", since="1h")) == []


def test_volume_counts_each_message_once(shared):
    story = shared.story(DIVIDEND)["id"]
    volume = shared.get("volume", story=story, steps=4)
    assert volume["stories"] == [{"id": story, "counts": [0, 0, 0, 8]}]
    assert volume["others"] == [6, 0, 0, 12]
    assert {"first": volume["since"], "last": volume["until"]} == shared.get("span")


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


def test_an_edit_waits_in_redis_while_no_worker_runs(shared, site, redis_url, redis_client):
    own = keys.of(shared.name)
    subscriptions.add(redis_client, shared.name, "*")
    for key in (own.messages, own.stories):
        redis_client.restore(key, 0, site.redis.client.dump(key))
    with alone(redis_url) as url:
        address = f"{url}/api/subscriptions/{shared.name}/stories/{shared.story(OUTAGE)['id']}/mute"
        assert httpx.post(address, timeout=120).json() == {"applied": False}
    assert edits.pending(redis_client, shared.name) == 1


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
