"""A source from the API reaches only public addresses. Each one used here is the test's own server."""

import asyncio
import json
import shutil
import socket
import ssl
from ipaddress import IPv6Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.errors import UserError
from streamclust.live import network, public
from streamclust.live.public import is_public
from streamclust.store import sources
from tests.live.services import Feed, Jetstream, Mastodon, Site, Sockets, redirect, self_signed

REFUSAL = "is not a public address"


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "127.0.0.1", "127.9.9.9", "168.63.129.16"),
        *("169.254.169.254", "172.16.0.1", "192.0.0.192", "192.168.1.1", "198.18.0.1", "224.0.0.1"),
        *("240.0.0.1", "255.255.255.255", "::", "::1", "::7f00:1", "fd00::1", "fe80::1%lo", "fec0::1"),
        *("ff0e::1", "64:ff9b:1::1", "2001::1", "2001:db8::1", "2002:7f00:1::"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_addresses_that_are_public():
    assert all(map(is_public, ["11.0.0.1", "172.32.0.1", "100.128.0.1", "2a00::1"]))


@settings(derandomize=True)
@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:0:0", "64:ff9b::"]))
def test_an_address_inside_another_is_judged_as_itself(inner, prefix):
    assert is_public(str(IPv6Address(prefix) + int(inner))) == is_public(str(inner))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"])
@pytest.mark.parametrize("scheme", ["http", "ws"])
def test_a_private_server_sees_no_connection(rig, site, scheme, host):
    rig.add(f"{scheme}://{host}:{site.port}/", "api")
    with rig.running():
        assert REFUSAL in rig.error()
    assert site.connections == 0


@pytest.fixture
def inner(serve, monkeypatch):
    """A private server, while 127.0.0.1 passes for public."""
    monkeypatch.setattr(public, "is_public", lambda address: address == "127.0.0.1")
    inner = serve(Site("127.0.0.2"))
    inner.pages["/"] = Feed(1)
    return inner


@pytest.mark.parametrize(
    "lead",
    [
        redirect,
        '<html><link rel="alternate" type="application/rss+xml" href="{}"></html>'.format,
        '<opml><body><outline xmlUrl="{}"/></body></opml>'.format,
    ],
    ids=["redirect", "page", "list"],
)
def test_a_public_server_leads_to_a_private_one_only_for_a_trusted_source(rig, site, inner, lead):
    site.pages = {"/": redirect("/next"), "/next": lead(inner.url)}
    entry = rig.add(site.url, "api")
    with rig.running():
        rig.until(lambda: any(REFUSAL in (one.last_error or "") for one in sources.statuses(rig.client)))
        assert inner.connections == 0
        sources.remove(rig.client, entry)
        rig.add(site.url)
        rig.takes(1)


def test_a_stream_leads_to_no_private_server(rig, serve, inner):
    jetstream, mastodon, moved = serve(Jetstream(2)), serve(Mastodon()), serve(Sockets())
    private = inner.url.replace("http", "ws")
    moved.refuse = lambda _: redirect(private)
    mastodon.pages["/api/v2/instance"] = json.dumps({"configuration": {"urls": {"streaming": private}}})
    rig.add(jetstream.url, "api")
    with rig.running():
        assert "cannot follow" in rig.error(rig.add(moved.url, "api"))
        assert REFUSAL in rig.error(rig.add(f"{mastodon.url}/public?access_token={mastodon.token}", "api"))
        rig.until(lambda: jetstream.clients)
    assert inner.connections == 0


def test_a_proxy_serves_only_trusted_sources(rig, site, inner, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, inner.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    site.pages["/"] = Feed(7)
    rig.add(site.url, "api")
    with rig.running():
        rig.takes(1)
        assert inner.connections == 0
        rig.add(f"{site.url}/?trusted")
        assert [message.id for message in rig.takes(2)] == ["urn:7", "urn:1"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_address_that_was_checked_is_reached_and_tls_checks_the_name(serve, inner, monkeypatch, tmp_path):
    tls, certificate = self_signed(tmp_path, "DNS:news.test")
    site = serve(Site(port=inner.port, tls=tls))
    site.pages["/"] = "public"
    monkeypatch.setattr(network, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    answers, look_up = (
        {"news.test": ["127.0.0.1", "127.0.0.2"], "other.test": ["127.0.0.1"]},
        socket.getaddrinfo,
    )
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: look_up(answers[host].pop(0), *rest))

    def get(host):
        return asyncio.run(
            network.Network(network.HostSpacing(), is_trusted=False).get(f"https://{host}:{site.port}/")
        )

    assert get("news.test").body == b"public"
    assert site.asked[0].headers["Host"] == f"news.test:{site.port}"
    with pytest.raises(UserError, match=REFUSAL):
        get("news.test")
    with pytest.raises(UserError, match="CERTIFICATE_VERIFY_FAILED"):
        get("other.test")
    assert inner.connections == 0


def test_the_api_cannot_change_a_trusted_source_and_keep_its_trust(rig, site):
    assert rig.add(f"{site.url}/public?access_token=a") == rig.add(f"{site.url}/public?access_token=a", "api")
    assert rig.add(f"{site.url}/public?access_token=b", "api").origin == "api"
