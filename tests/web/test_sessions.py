"""Sessions, and the slowing of wrong tokens."""

from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from streamclust.config import Settings
from streamclust.store import keys
from streamclust.web import guesses
from streamclust.web.app import create_app
from streamclust.web.guesses import Guesses, hops_of
from tests.servers import free_port

DOORS = [
    ("GET", "/"),
    ("GET", "/api/docs"),
    ("GET", "/metrics"),
    ("POST", "/api/session"),
    ("POST", "/api/messages"),
]


@pytest.fixture
def serve(redis_url):
    with ExitStack() as stack:

        def serve(token="secret", redis=redis_url, **options):
            app = create_app(Settings(redis=redis, token=token), lambda probe: (200, b""))
            return stack.enter_context(TestClient(app, **options))

        yield serve


def bearer(token, forwarded=""):
    return {"authorization": f"Bearer {token}", "x-forwarded-for": forwarded}


def signed_in(server):
    assert server.post("/api/session", headers=bearer("secret")).status_code == 204
    return dict(server.cookies)


def test_a_sign_out_ends_that_session_on_every_server_and_no_other(serve, redis_client):
    server, colleague = serve(), serve()
    cookies, _ = signed_in(server), signed_in(colleague)
    assert serve(cookies=cookies).get("/api/session").json() == {"signed_in": True}
    assert serve("another token", cookies=cookies).get("/api/session").status_code == 401
    assert "set-cookie" not in server.post("/api/session").headers
    assert not set(cookies.values()) & set(map(bytes.decode, redis_client.zrange(keys.SESSIONS, 0, -1)))

    assert server.delete("/api/session").status_code == 204
    assert not server.cookies
    assert serve(cookies=cookies).get("/api/subscriptions").status_code == 401
    assert colleague.get("/api/subscriptions").status_code == 200


def test_the_server_ends_a_session_in_time_whatever_the_browser_keeps(serve, redis_client):
    cookies = signed_in(serve())
    redis_client.zadd(keys.SESSIONS, dict.fromkeys(redis_client.zrange(keys.SESSIONS, 0, -1), 1))
    assert serve(cookies=cookies).get("/api/subscriptions").status_code == 401


def test_without_redis_a_cookie_opens_only_the_empty_page(serve):
    server = serve(redis=f"redis://127.0.0.1:{free_port()}", cookies=signed_in(serve()))
    assert [server.get(path).status_code for path in ("/", "/metrics", "/api/openapi.json")] == [
        200,
        503,
        503,
    ]


def test_a_full_redis_lets_people_in_and_out(serve, redis_client):
    server = serve()
    redis_client.config_set("maxmemory", 1)
    try:
        signed_in(server)
        assert server.delete("/api/session").status_code == 204
    finally:
        redis_client.config_set("maxmemory", 0)


@pytest.fixture
def frozen(monkeypatch):
    monkeypatch.setattr(Guesses.__init__, "__defaults__", (lambda: 0.0,))


@pytest.mark.usefixtures("frozen")
def test_wrong_tokens_at_any_door_close_every_door_to_that_address_only(serve):
    server = serve()
    signed_in(server)
    for door in DOORS * 2:
        assert server.request(*door, headers=bearer("guess", "192.0.2.1")).status_code == 401
    for door in DOORS:
        wrong, right = (
            server.request(*door, headers=bearer(one, "192.0.2.1")) for one in ("guess", "secret")
        )
        assert (right.status_code, right.headers["retry-after"], right.text) == (429, "6", wrong.text)
    assert (
        server.get("/metrics", headers={"x-forwarded-for": "192.0.2.1"}).status_code == 200
    )  # by its cookie
    assert server.get("/metrics", headers=bearer("secret", "192.0.2.2")).status_code == 200


@pytest.mark.usefixtures("frozen")
def test_a_long_token_works_even_from_the_guessers_address(serve):
    server = serve(token := "0123456789abcdef" * 2)
    assert [server.get("/metrics", headers=bearer("guess")).status_code for _ in range(11)][-2:] == [401, 429]
    assert server.get("/metrics", headers=bearer(token)).status_code == 200


@pytest.mark.parametrize(
    ("forwarded", "allowed"),
    [
        (lambda n: [], 10),
        (lambda n: [f"192.0.2.1:{n}"], 10),
        (lambda n: [f"[2001:db8::{n:x}]:80"], 10),
        (lambda n: [f"unknown{n}"], 10),
        (lambda n: [f"10.0.{n // 256}.{n % 256}", "192.0.2.1"], 60),
        (lambda n: [f"10.0.{n // 256}.{n % 256}"], 360),
    ],
    ids=["direct", "new ports", "one network", "no address", "invented behind a proxy", "invented"],
)
def test_no_header_buys_endless_guesses(forwarded, allowed):
    now, checked = 0.0, 0
    counted = Guesses(lambda: now)
    for n in range(1200):
        now = n / 20
        if not counted.wait(hops := hops_of("127.0.0.1", forwarded(n))):
            counted.count(hops)
            checked += 1
    assert allowed < checked <= 2 * allowed  # the allowance, and what came back in the minute


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.ip_addresses().map(str), min_size=1, max_size=20))
def test_nothing_that_a_stranger_claims_makes_a_neighbour_wait(claims):
    counted = Guesses(lambda: 0.0)
    for claim in claims * 30:
        if not counted.wait(hops := hops_of("10.0.0.1", [f"{claim}, 192.0.2.66"])):
            counted.count(hops)
    assert not counted.wait(hops_of("10.0.0.1", ["192.0.2.1"]))


def test_the_memory_of_guesses_is_bounded(monkeypatch):
    monkeypatch.setattr(guesses, "_MOST_REMEMBERED", 30)
    counted = Guesses(lambda: 0.0)
    for n in [0] * 10 + list(range(1, 11)):
        assert not counted.wait(hops_of(f"192.0.2.{n}", []))
        counted.count(hops_of(f"192.0.2.{n}", []))
    assert not counted.wait(hops_of("192.0.2.0", []))
