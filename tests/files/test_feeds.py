import json

import pytest

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.formats.feeds import NotAFeed, read_feed
from streamclust.formats.records import Decoder

NINE = 1768381200
RSS = """<?xml version="1.0" encoding="{encoding}"?>{doctype}
<rss version="2.0"><channel><title>Вести порта</title>
<item><title>Паром сел на мель</title><guid>n1</guid><link>/news/1</link><author>Анна</author>
<description>&lt;p&gt;Все &lt;b&gt;спасены&lt;/b&gt;{more}&lt;script&gt;x()&lt;/script&gt;</description>
<pubDate>Wed, 14 Jan 2026 12:00:00 MSK</pubDate></item>
<item><title>Банк не работает</title><source url="https://example.org/">Деньги</source></item>
</channel></rss>"""
FERRY = Message(
    "Паром сел на мель\nВсе спасены", "n1", NINE, "Анна", "Вести порта", "https://example.org/news/1"
)


def rss(declared="utf-8", actual=None, doctype="", more=""):
    return RSS.format(encoding=declared, doctype=doctype, more=more).encode(actual or declared)


@pytest.mark.parametrize(
    "data",
    [
        rss(),
        rss("windows-1251"),
        rss("koi8-r"),
        rss("utf-16"),
        rss("windows-1251", "utf-8"),
        b"Warning\n" + rss(),
        rss("utf-8", "windows-1251"),
        rss("windows-1251").partition(b"?>")[2],
        rss().replace(b"</channel>", b"<!-- \xd0 --></channel>"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("served", ["text/xml", "text/xml; charset=UTF-8"])
def test_rss_in_any_encoding(data, served):
    feed = read_feed(data, "https://example.org/rss", served)
    assert feed == ("Вести порта", [FERRY, Message("Банк не работает", source="Деньги")], True)


def test_the_servers_charset_serves_only_a_feed_that_names_none():
    for data, charset in ((rss("koi8-r"), "ISO-8859-1"), (rss("utf-8", "koi8-r"), '"KOI8-R"')):
        assert read_feed(data, "", f"text/xml; charset={charset}").title == "Вести порта"


def test_atom_and_json_feed_give_the_same_message():
    atom = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Gazette</title><entry><id>a</id>
    <title>1 &lt; 2</title><content type="html">&lt;p&gt;Tea &amp;amp; cake&lt;/p&gt;</content>
    <updated>2026-01-14T09:00:00Z</updated><author><name>Ann</name></author></entry></feed>"""
    item = {"id": "a", "title": "1 < 2", "content_html": "<p>Tea &amp; cake</p>", "date_modified": NINE}
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Gazette", "authors": [{"name": "Ann"}]}
    as_json = json.dumps(feed | {"items": [item]}).encode()
    expected = [Message("1 < 2\nTea & cake", "a", NINE, "Ann", "Gazette")]
    assert read_feed(atom.encode()).outcomes == read_feed(as_json).outcomes == expected
    assert Decoder().decode(as_json) == expected


def test_a_feed_that_was_cut_off_keeps_its_whole_entries():
    feed = read_feed(rss()[:-80], "https://example.org/rss")
    assert (feed.outcomes, feed.is_whole) == ([FERRY], False)


@pytest.mark.parametrize(
    "data", [b"", b"<html><p>An <rss> tag</p></html>", b'{"items": []}', b"{", b"\xff\0"]
)
def test_what_is_no_feed(data):
    with pytest.raises(NotAFeed):
        read_feed(data)


def test_nothing_is_opened_and_no_entity_is_expanded(tmp_path):
    path = tmp_path / "feed.xml"
    path.write_bytes(rss())
    with pytest.raises(NotAFeed):
        read_feed(bytes(path))
    path.write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY a SYSTEM "{path.as_uri()}"><!ENTITY b "swollen">]>'
    text = read_feed(rss(doctype=doctype, more=" &a; &b;")).outcomes[0].text
    assert text.startswith(FERRY.text) and "private" not in text and "swollen" not in text


@pytest.mark.parametrize("operation", ["create", "update", "delete"])
def test_both_versions_of_jetstream_agree(operation):
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "3k"}
    commit |= {} if operation == "delete" else {"record": {"text": "Ferry aground"}}
    first = {"did": "did:plc:a", "time_us": NINE * 10**6, "kind": "commit", "commit": commit}
    second = {"$type": "message", "payload": commit | {"did": "did:plc:a", "time": "2026-01-14T09:00:00Z"}}
    (message,) = Decoder().read(second)
    assert [message] == Decoder().read(first)
    assert (message.ts, message.deleted) == (NINE, operation == "delete")
    assert Decoder().read({"$type": "message", "payload": {"name": "OutdatedCursor"}}) == []


@pytest.mark.parametrize(
    "odd",
    [
        "<author_detail>x</author_detail>",
        '<summary_detail a="b"/>',
        "<created>soon</created><created_parsed>x</created_parsed>",
        '<content type="xhtml"><div>a</content></div>&</content>',
        "<id><id></id></id>",
    ],
)
def test_an_entry_that_confuses_the_parser_costs_no_other_entry(odd):
    feed = f"<feed><entry><title>First</title>{odd}</entry><entry><title>Second</title></entry></feed>"
    assert read_feed(feed.encode()).outcomes[-1].text == "Second"


def test_a_feed_that_would_take_minutes_is_refused_and_the_next_is_read(monkeypatch):
    def feed(author):
        return f"<rss><item><title>Ferry</title><author>{author}</author></item></rss>".encode()

    with monkeypatch.context() as sooner, pytest.raises(UserError, match="takes over 2 s to read"):
        sooner.setattr("streamclust.formats.feeds._SECONDS_PER_MB", 0)
        read_feed(feed("a" * 500_000))
    assert read_feed(feed("Ann")).outcomes[0].author == "Ann"
