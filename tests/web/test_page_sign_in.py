"""Signing in and out, behind nginx with TLS and a prefix, as deploy/nginx.conf sets it up."""

import shutil
import ssl
from pathlib import Path

import httpx
import pytest

from tests.live.services import self_signed
from tests.servers import Server, free_port
from tests.web.browsing import PHONE, RUSSIAN, address, expect, expect_sizes, expect_to_fit, press
from tests.web.site import OUTAGE, alone

TOKEN = "секрет"
SITE = Path(__file__).parents[2] / "deploy/nginx.conf"


@pytest.fixture(scope="module")
def proxy(site, tmp_path_factory):
    if not (shutil.which("nginx") and shutil.which("openssl")):
        pytest.skip("needs nginx and openssl")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    _, certificate = self_signed(folder, "IP:127.0.0.1")
    with alone(site.redis.url, token=TOKEN) as url:
        server = SITE.read_text().replace("443", f"127.0.0.1:{port}").replace("/etc/streamclust", str(folder))
        paths = "".join(f"{one}_temp_path .;" for one in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {} "
            f"http {{ access_log off; {paths}\n{server.replace('http://127.0.0.1:8080', url)} }}"
        )
        with Server(port, ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"], folder):
            yield f"https://127.0.0.1:{port}/streamclust", ssl.create_default_context(cafile=certificate)


def sign_in(page, token):
    page.locator("[name=token]").fill(token)
    page.keyboard.press("Enter")


def test_from_sign_in_through_an_edit_to_sign_out(visit, proxy, site):
    (url, trust), watch = proxy, site.watch("AC/DC").fill()
    link = address(watch, f"?story={watch.story(OUTAGE)['id']}", url)
    page = visit(link, ignore_https_errors=True)
    sign_in(page, "guess")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    sign_in(page, TOKEN)
    expect_sizes(page, 12, 8, 6)
    press(page, "Mute")
    expect_sizes(page, 8, 6)

    [cookie] = page.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"]
    with httpx.Client(verify=trust, cookies={cookie["name"]: cookie["value"]}, timeout=60) as copied:
        with copied.stream("GET", f"{url}/api/subscriptions/AC%2FDC/events") as events:
            lines = events.iter_lines()
            assert next(lines).startswith("id:")
            press(page, "Sign out")
            expect(page.get_by_label("Access token")).to_be_visible()
            assert not any(line.startswith("data:") for line in lines)  # and the stream has ended
        assert copied.get(f"{url}/api/subscriptions").status_code == 401


def test_signing_in_at_the_api_reference(visit, proxy):
    page = visit(f"{proxy[0]}/api/docs", ignore_https_errors=True, **PHONE, **RUSSIAN)
    expect(page.get_by_role("button", name="Войти")).to_be_visible()
    expect_to_fit(page)
    sign_in(page, TOKEN)
    expect(page.locator("article", has_text="Make an edit")).to_contain_text("Merge")


def test_a_stranger_behind_the_proxy_keeps_nobody_else_waiting(visit, proxy):
    url, trust = proxy
    with httpx.Client(transport=httpx.HTTPTransport(verify=trust, local_address="127.0.0.9")) as stranger:
        claims = ({"authorization": "Bearer guess", "x-forwarded-for": f"127.0.{n}.1"} for n in range(250))
        assert 429 in (stranger.get(f"{url}/metrics", headers=claim).status_code for claim in claims)
    page = visit(url + "/", ignore_https_errors=True)
    sign_in(page, TOKEN)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
