import re
import shutil

import httpx
import pytest

from streamclust.store import subscriptions
from streamclust.web.page_files import PAGE, page_routes
from tests.web.site import TOKEN

BEARER = {b"authorization": f"Bearer {TOKEN}".encode()}


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "other.example", "origin": "http://other.example", "sec-fetch-site": "same-origin"},
        {"host": "127.0.0.1.other.example"},
    ],
)
def test_another_site_can_neither_read_nor_change(site, headers):
    with httpx.Client(base_url=site.url, headers=headers, timeout=60) as http:
        for method, path in [
            ("GET", "/metrics"),
            ("GET", "/api/subscriptions"),
            ("PUT", "/api/subscriptions/x"),
        ]:
            assert http.request(method, path).status_code == 403
    assert not subscriptions.find(site.redis.client, "x")


@pytest.mark.parametrize("host", ["localhost:8080", "127.0.0.1", "[::1]:8080"])
def test_the_pages_own_requests_pass(site, host):
    response = httpx.get(f"{site.url}/api/subscriptions", headers={"host": host, "origin": f"http://{host}"})
    assert response.status_code == 200
    assert "access-control-allow-origin" not in response.headers


def test_a_link_from_another_site_opens_the_page_but_no_frame_can(site):
    response = httpx.get(site.url, headers={"sec-fetch-site": "cross-site"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_a_browser_may_keep_only_the_pages_files_whose_address_names_their_contents(
    site, monkeypatch, tmp_path
):
    def script_of(url):
        return f"{url}/{re.search('src=.(assets/[^ ]*main.js)', httpx.get(url).text)[1]}"

    kept = httpx.get(script := script_of(site.url))
    assert kept.content == (PAGE / "assets/js/main.js").read_bytes()
    assert "immutable" in kept.headers["cache-control"]
    for url in (site.url, f"{site.url}/api/subscriptions", script.replace("main.js", "missing.js")):
        assert httpx.get(url).headers["cache-control"] == "private, no-cache"

    monkeypatch.setattr("streamclust.web.page_files.PAGE", shutil.copytree(PAGE, tmp_path / "page"))
    before = page_routes()[-1].path
    (tmp_path / "page/assets/js/words.js").write_text("")
    assert page_routes()[-1].path != before


def test_bodies_are_bounded(site):
    address = f"{site.url}/api/subscriptions/x"
    assert httpx.put(address, json={"query": "a" * 70_000}).status_code == 413
    assert httpx.put(address, content=iter([b"{}"])).status_code == 411
    nested = httpx.put(address, content=b"[" * 60_000, headers={"content-type": "application/json"})
    assert nested.is_client_error


@pytest.mark.parametrize("path", ["/", "/api/docs", "/api/openapi.json", "/api/subscriptions"])
def test_the_page_and_the_api_need_the_token(locked, path):
    assert httpx.get(locked + path).status_code == 401
    assert httpx.get(locked + path, headers={"authorization": "Bearer correct"}).status_code == 401
    assert httpx.get(locked + path, headers=BEARER | {b"host": b"news.example"}).status_code == 200


def test_a_session_cookie_stands_for_the_token_on_this_site_only(locked):
    with httpx.Client(base_url=locked) as http:
        assert http.post("/api/session").status_code == 401
        assert "HttpOnly" in http.post("/api/session", headers=BEARER).headers["set-cookie"]
        assert http.get("/api/subscriptions").status_code == 200
        assert http.put("/api/subscriptions/x", headers={"origin": "http://other.example"}).status_code == 403


def test_probes_need_no_token_but_metrics_do_since_they_name_subscriptions(locked):
    def status(path, host, headers=()):
        return httpx.get(locked + path, headers={"host": host, **dict(headers)}).status_code

    for host in ("news.example", "worker:8080", "10.1.2.3:8080"):
        assert [status(path, host) for path in ("/livez", "/healthz", "/readyz")] == [200, 200, 200]
        assert (status("/metrics", host), status("/metrics", host, BEARER)) == (401, 200)
