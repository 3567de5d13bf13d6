"""Names, colleagues' changes, previews and rejected records, through the API."""

import json
from urllib.parse import unquote

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamclust.client import Client
from streamclust.config import Settings
from streamclust.kafka.latest import latest_records
from streamclust.kafka.producer import Producer
from streamclust.store import erasing
from streamclust.store.dead_letters import DeadLetter, keep
from streamclust.store.stream import chunks
from streamclust.store.stream import topic as stream
from tests.servers import make_topic, until
from tests.web.install import path
from tests.web.site import alone

NAMES = [
    "Procter & Gamble",
    "McDonald’s",
    "Yahoo!",
    "24/7",
    "24%2F7",
    'Toys "R" Us?',
    "a}:state",
    "24/7/span",
]

# Two of these stand, and one of them matches `heron`.
REVISED = [
    {"id": "h1", "text": "A heron in the park"},
    {"id": "h1", "text": "A heron in the park"},
    {"id": "h2", "text": "A heron on the roof"},
    {"id": "h2", "text": "A stork on the roof", "edited": True},
    {"id": "h3", "text": "A heron at my door"},
    {"id": "h3", "deleted": True},
    {"id": "h4", "text": "A heron stole my fish", "author": "angler"},
]


def test_names_as_people_write_them_stay_apart_everywhere(install):
    install.post([{"id": n, "text": f"Report number{n}"} for n in range(len(NAMES))])
    for number, name in enumerate(NAMES):
        install.http.put(path(name), json={"query": f"number{number}"}).raise_for_status()
    until(lambda: [one["matched"] for one in install.get("subscriptions")] == [1] * len(NAMES), 300)
    with Client(install.url) as client:
        for number, name in enumerate(NAMES):
            page = client.stories(name)
            assert (page.subscription, page.stories[0].first_message.id) == (name, number)
    saved = install.http.get(path("24/7", "/export")).headers["content-disposition"]
    assert unquote(saved).endswith("''24_7-stories.csv")
    families = text_string_to_metric_families(httpx.get(f"{install.url}/metrics").text)
    [lag] = [family for family in families if family.name == "streamclust_lag"]
    assert {sample.labels["subscription"] for sample in lag.samples} == set(NAMES)
    install.http.delete(path("24/7")).raise_for_status()
    assert {one["name"] for one in install.get("subscriptions")} == set(NAMES) - {"24/7"}


def test_a_change_that_expects_an_earlier_state_is_refused(install):
    def put(query, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return install.http.put(path("Otter"), json={"query": query}, headers=headers)

    first = put("otter", if_none_match="*")
    assert first.json()["state"] != "no worker"
    assert put("beaver", if_none_match="*").status_code == 412
    second = put("otter OR mink", if_match=first.headers["etag"])
    assert put("beaver", if_match=first.headers["etag"]).status_code == 412
    assert install.http.delete(path("Otter"), headers={"if-match": first.headers["etag"]}).status_code == 412
    assert install.get(path("Otter"))["query"] == "otter OR mink"

    assert install.http.delete(path("Otter"), headers={"if-match": second.json()["version"]}).is_success
    assert [put("otter", if_match=tag).status_code for tag in (second.headers["etag"], "*")] == [412, 412]
    assert install.get("subscriptions") == []
    assert put("otter OR mink").is_success  # without a condition, it is made anew
    assert put("beaver", if_match=second.headers["etag"]).status_code == 412


def test_a_preview_counts_what_a_subscription_would(install):
    before = install.get("preview", query="*")["read"]
    install.post(REVISED)
    assert install.get("preview", name="Heron!")["matched"] == 2
    erasing.erase(install.client, install.settings, author="angler")
    preview = install.get("preview", name="Heron!")
    assert (preview["query"], preview["read"] - before, preview["matched"]) == ("Heron!", 2, 1)
    assert [one["text"] for one in preview["examples"]] == ["A heron in the park"]
    install.subscribe("Heron!", matched=1)
    assert install.http.get("preview", params={"query": "(heron"}).status_code == 422


def test_the_latest_records_of_the_stream_are_bounded(redis_client):
    chunks.create(redis_client, 1 << 30)
    assert stream.latest_records(redis_client, 5, 1000) == []
    for start in range(0, 40, 10):
        chunks.append(redis_client, [b"%10d" % n for n in range(start, start + 10)], "")
    assert [one.offset for one in stream.latest_records(redis_client, 15, 1000)] == list(range(25, 40))
    assert [int(one.value) for one in stream.latest_records(redis_client, 99, 150)] == list(range(20, 40))


def test_a_preview_on_kafka_leaves_out_what_was_erased(apache_kafka, redis_url, redis_client):
    settings = Settings(kafka=apache_kafka, topic=make_topic(apache_kafka, 3), redis=redis_url)
    with Producer(settings) as producer:
        for post in REVISED:
            producer.send(json.dumps(post).encode(), 1)
        for number in range(300):
            producer.send(b'{"text": "Filler %d"}' % number, 0)
    erasing.erase(redis_client, settings, author="angler")
    with alone(redis_url, kafka=apache_kafka, topic=settings.topic) as url:
        preview = httpx.get(f"{url}/api/preview", params={"query": "heron"}, timeout=120).json()
    assert (preview["read"], preview["matched"]) == (302, 1)
    offsets = sorted(record.offset for record in latest_records(settings, 107, 1 << 20))
    assert offsets == [*range(7), *range(200, 300)]
    assert 0 < len(latest_records(settings, 300, 2000)) <= 75


@pytest.mark.parametrize("which", [{"author": "@Kim"}, {"id": 2**62 + 1}, {"id": "7", "source": "vk"}])
def test_an_erasure_removes_what_its_preview_said(install, which):
    tag = f"plover{len(str(which))}"
    posts = [(2**62 + 1, "lee", "x"), (2**62, "lee", "x"), (7, "lee", "vk"), (7, "lee", "x"), (8, "kim", "x")]
    install.post(
        [
            {"id": id, "author": author, "source": source, "text": f"{tag} seen by {author} on {source}"}
            for id, author, source in posts
        ]
    )
    count = install.get("preview", query=tag)["matched"]
    install.subscribe("Plovers", tag, count)
    preview = install.http.post("erasures/preview", json=which).json()
    assert (preview["removed"], install.get(path("Plovers"))["matched"]) == ({"Plovers": 1}, count)
    assert any(tag in one["text"] for one in preview["examples"])
    erased = install.http.post("erasures", json=which).json()
    assert (erased["removed"], erased["stream"]) == (preview["removed"], preview["stream"])
    assert install.http.post("erasures/preview", json=which).json() == {
        "removed": {},
        "stream": 0,
        "examples": [],
    }


def test_rejected_records_are_listed_with_their_reasons(redis_client, workerless):
    values = [("not_json", b"{oops\xff"), ("private", b"between us"), ("not_json", b"{again")]
    keep(
        redis_client, [DeadLetter(why, "t", 0, at, 1, 9, value) for at, (why, value) in enumerate(values)], 60
    )
    whole = httpx.get(f"{workerless}/api/rejected", timeout=60).json()
    part = httpx.get(f"{workerless}/api/rejected", params={"reason": "not_json", "limit": 1}).json()
    assert [one["value"] for one in whole["records"]] == ["{again", "", "{oops\ufffd"]
    assert (part["reasons"], part["total"], len(part["records"])) == ({"not_json": 2, "private": 1}, 2, 1)
