"""The commands, the API and the metrics, as real processes."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from fastapi.testclient import TestClient

from streamclust.config import Settings
from streamclust.live import public
from streamclust.store import sources
from streamclust.web.app import create_app
from tests.live.services import Feed, Jetstream, Mastodon, item
from tests.service.harness import Service, Up, environment, fails, succeeds


def test_adding_listing_and_removing(redis_settings, tmp_path):
    """No collector runs, so nothing is fetched."""
    links = ["https://a.example/rss?key=secret-1", "https://a.example/rss?key=secret-2", "query:unread"]
    outlines = "".join(f'<outline xmlUrl="{link}"/>' for link in links)
    (opml := tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    added = succeeds(redis_settings, "source", "add", opml, "@River", tmp_path)
    assert added.count("Added") == 4 and "streamclust collect" in added
    listed = succeeds(redis_settings, "source", "list")
    assert listed.count("no collector") == 4 and "secret" not in added + listed
    assert "one of their ids" in fails(redis_settings, "source", "remove", "https://a.example/rss?key=***")
    succeeds(redis_settings, "source", "remove", links[0], "t.me/river", tmp_path)
    [left] = json.loads(succeeds(redis_settings, "source", "list", "--json"))
    assert "Removed" in succeeds(redis_settings, "source", "remove", left["id"])
    assert "no such source" in fails(redis_settings, "source", "remove", left["id"])


@pytest.fixture
def api(redis_settings):
    with TestClient(create_app(redis_settings, lambda _: (200, b"")), "http://127.0.0.1") as client:
        yield client


def test_the_api_refuses_what_is_not_public(api, site, tmp_path):
    for body, error in [
        ({"url": site.url}, "not a public address"),
        ({"url": f"ws://localhost:{site.port}"}, "not a public address"),
        ({"url": str(tmp_path)}, "a folder or a file cannot"),
        ({"url": tmp_path.as_uri()}, "a folder or a file cannot"),
        ({"url": "tests"}, "not the address of a source"),
        ({"opml": f'<opml><outline xmlUrl="{tmp_path}"/></opml>'}, "no web address"),
        ({}, "either url or opml"),
    ]:
        response = api.post("/api/sources", json=body)
        assert response.status_code == 422 and error in response.json()["detail"]
    assert (api.get("/api/sources").json(), site.connections) == ([], 0)


def test_what_the_api_adds_is_checked_again_on_connecting(api, rig, site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(public, "is_public", lambda _: True)
        [added] = api.post("/api/sources", json={"url": site.url}).json()
    listed = api.post("/api/sources", json={"opml": f'<opml><outline xmlUrl="{site.url}/rss"/></opml>'})
    assert listed.status_code == 201
    with rig.running():
        rig.until(lambda: [one["state"] for one in api.get("/api/sources").json()] == ["failing"] * 2)
        assert f'source_up{{id="{added["id"]}",source="{site.url}/"}} 0.0' in api.get("/metrics").text
    assert site.connections == 0
    assert [api.delete(f"/api/sources/{added['id']}").status_code for _ in range(2)] == [204, 404]


def test_up_counts_each_post_once_under_kills_and_shows_no_secret(tmp_path, serve, site):
    jetstream, mastodon, done = serve(Jetstream(2)), serve(Mastodon()), threading.Event()
    secret = mastodon.token
    site.pages["/"] = feed = Feed(item(0).replace("/story/0", f"/story/0?key={secret}"))

    def post():
        while not done.wait(0.05):
            jetstream.commit(number := len(feed.items))
            mastodon.post(number)
            feed.items = [*feed.items, number]

    with Up(tmp_path, failover="1s", poll_every="0.2s") as up, ThreadPoolExecutor() as pool:
        processes = [up.start()]
        up.subscribe()
        up.wait(lambda: up.status().state == "live")  # a kill would throw the compiler's work away
        addresses = [
            jetstream.url,
            f"{mastodon.url}/public?access_token={secret}",
            f"{site.url}/?key={secret}",
        ]
        shown = succeeds(up.settings, "source", "add", *addresses)
        assert "streamclust collect" not in shown
        up.wait(lambda: jetstream.clients and mastodon.stream.clients)
        pool.submit(post)
        try:
            for _ in range(2):
                taken = len(feed.items)
                up.wait(lambda least=taken: all(one.posts > least for one in sources.statuses(up.client)))
                processes[-1].kill()
                processes[-1].wait()
                mastodon.stream.drop()
                processes.append(up.start())
        finally:
            done.set()
        pool.shutdown()
        posted = 3 * len(feed.items) - 2
        up.wait(lambda: sum(one.posts for one in sources.statuses(up.client)) >= posted)
        up.wait(lambda: up.status().matched >= posted and not up.status().lag)
        assert up.status().matched == posted
        up.wait(lambda: mastodon.stream.clients)
        jetstream.commit(1, operation="delete")
        mastodon.delete(1)
        up.wait(lambda: up.status().matched == posted - 2)
        mastodon.stream.frames.append({"error": f"Invalid access token {secret}"})
        processes[-1].logged("Invalid access token ***")
        with httpx.Client(base_url=f"http://{processes[-1].listen}", timeout=60) as http:
            paths = ["/api/sources", "/metrics", "/api/subscriptions/all/export?what=messages&format=json"]
            shown += "".join(http.get(path).raise_for_status().text for path in paths)
        shown += succeeds(up.settings, "source", "list") + "".join(process.log() for process in processes)
        assert "streamclust_source_posts_total" in shown and "/story/0?key=***" in shown
        assert secret not in shown


def test_collect_writes_to_kafka_and_a_standby_takes_over(kafka, topic, redis_url, tmp_path, site):
    site.pages["/"] = feed = Feed(1, 2, 3)
    settings = Settings(kafka=kafka, topic=topic, redis=redis_url, poll_every="0.2s")

    def collect():
        line = [sys.executable, "-m", "streamclust", "collect"]
        given = environment(settings) | {"STREAMCLUST_SOURCES": site.url, "STREAMCLUST_FAILOVER": "2s"}
        process = stack.enter_context(subprocess.Popen(line, env=given, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        return process

    with Service(settings, tmp_path) as service, ExitStack() as stack:
        service.subscribe()
        service.start()
        first = collect()
        service.counts_exactly(3)
        for _ in range(5):
            second = collect()
            if "Standing by" in (said := second.stderr.readline()):
                break
            first.kill()  # a busy machine kept it silent for so long that the second took over
            first = second
        assert "Standing by" in said
        service.wait(lambda: sources.statuses(service.client)[0].posts == 3)
        first.kill()
        feed.items.append(4)
        service.counts_exactly(4)
        second.terminate()
        assert second.wait() == 0
        assert sources.statuses(service.client)[0].state == "no collector"
