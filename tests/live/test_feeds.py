import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.formats.feeds import read_feed
from streamclust.live.feed import without_entries
from streamclust.live.links import page_links
from streamclust.store import sources
from tests.live.services import NOON, Answer, Feed, item, redirect, rss


def titles(messages):
    return [message.text.splitlines()[0] for message in messages]


def test_each_entry_is_taken_once_oldest_first_and_asked_for_conditionally(rig, site):
    site.pages["/feed"] = feed = Feed(1, 2, 3)
    rig.add(f"{site.url}/feed")
    with rig.running():
        first = rig.takes(3)[0]
        rig.polls(site)
    feed.items.append(4)
    with rig.running():
        rig.takes(4)
        rig.polls(site)
    assert [message.id for message in rig.takes(4)] == ["urn:1", "urn:2", "urn:3", "urn:4"]
    assert (first.ts, first.source, first.url) == (NOON + 60, "The Daily", f"{site.url}/story/1")
    assert all(asked.headers["If-None-Match"] for asked in site.asked[1:])
    assert site.asked[0].headers["User-Agent"].startswith("streamclust/")
    assert (rig.status().kind, rig.status().errors) == ("feed", 0)


def test_validators_go_back_as_they_came(rig, site):
    when = "Thu, 28 May 2026 20:26:40 GMT"
    site.pages["/"] = Answer(rss([1]), headers={"Last-Modified": when, "ETag": '"caf\xe9"'})
    rig.add(site.url)
    with rig.running():
        rig.polls(site)
    assert (site.asked[1].headers["If-Modified-Since"], site.asked[1].headers["If-None-Match"]) == (
        when,
        '"caf\xe9"',
    )
    rig.takes(1)


def test_a_new_headline_is_an_edit_and_other_changes_are_nothing(rig, site):
    site.pages["/"] = feed = Feed(1, 2)
    rig.add(site.url)
    with rig.running():
        rig.takes(2)
        feed.items = [
            item(1).replace("</item>", "<comments>9</comments></item>"),
            item(2, "Quite another title"),
        ]
        edit = rig.takes(3)[-1]
        rig.polls(site)
    assert (edit.id, edit.text, edit.edited, len(rig.written)) == ("urn:2", "Quite another title", True, 3)


def test_entries_that_share_an_id_do_not_replace_each_other(rig, site):
    def notice(number):
        return f"<item><title>Notice {number}</title><link>https://city.example/notices</link></item>"

    site.pages["/"] = feed = Feed(notice(1), notice(2))
    rig.add(site.url)
    with rig.running():
        rig.takes(2)
        feed.items.append(notice(3))
        assert [message.edited for message in rig.takes(3)] == [False] * 3


def json_feed(count):
    items = [{"id": str(number), "content_text": f"Story number {number}"} for number in range(count)]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "J", "items": items[::-1]})


def atom(count):
    entries = "".join(f"<entry><title>Story number {number}</title></entry>" for number in range(count)[::-1])
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Вести</title>{entries}</feed>'


@pytest.mark.parametrize("write", [json_feed, atom])
def test_a_long_feed_of_any_kind_without_validators_gives_only_what_is_new(rig, site, write):
    site.pages["/"] = write(400)
    rig.add(site.url)
    with rig.running():
        rig.takes(400)
    site.pages["/"] = write(401)
    with rig.running():
        assert titles(rig.takes(401)) == [f"Story number {number}" for number in range(401)]


def test_a_feed_that_overflowed_or_was_cut_off_says_so(rig, site):
    site.pages["/"] = rss([2, 1])
    rig.add(site.url)
    with rig.running():
        rig.takes(2)
        site.pages["/"] = rss([9, 8])
        assert "may have come and gone" in rig.error()
        site.pages["/"] = rss([11, 10, 9])[:-200]
        rig.until(lambda: "cut off" in rig.error())
        site.pages["/"] = rss([11, 10, 9])
        assert {message.id for message in rig.takes(6)[4:]} == {"urn:10", "urn:11"}


def test_a_sites_feed_is_found_and_found_again_when_it_moves(rig, site):
    page = '<html><link rel="alternate" type="application/rss+xml" href="{}"></html>'
    site.pages = {"/": redirect("/news/"), "/news/": page.format("old.xml"), "/news/old.xml": Feed(1)}
    rig.add(site.url)
    with rig.running():
        rig.takes(1)
        rig.polls(site)
        assert len(site.asked_for("/")) == 1
        site.pages = {"/": page.format("/new.xml"), "/new.xml": Feed(1, 2)}
        rig.takes(2)


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ("<LINK REL=Alternate TYPE='application/atom+xml' HREF=a?x=1&region=2>", ["/d/a?x=1&region=2"]),
        ('<base href="/b/"><link rel="alternate" type="application/feed+json" href="f">', ["/b/f"]),
        (
            '<link rel="alternate" type="application/json" href="/wp-json/7"><a href="/feed/">RSS</a>',
            ["/feed/"],
        ),
        ('<link rel="alternate" type="application/rss+xml" href="file:///feed"><a href="/feedback">', []),
        ('<link rel="alternate" type="application/rss+xml" href="http://[">  <![odd[ ', []),
    ],
)
def test_links_to_feeds(html, links):
    assert page_links(html.encode(), "https://a.example/d/") == [f"https://a.example{link}" for link in links]


@pytest.mark.parametrize("path", ["/about", "/tags/python", "/s/essays"])
def test_a_page_that_only_looks_like_a_timeline_or_a_channel_is_a_page(rig, site, path):
    site.pages[path] = "<html><p>Hello</p></html>"
    rig.add(site.url + path)
    with rig.running():
        assert "not a feed" in rig.error()
        site.pages = {path: '<html><a href="/rss">Follow</a></html>', "/rss": Feed(1)}
        rig.takes(1)
    assert rig.status().kind == "feed"


def opml(*urls):
    outlines = "".join(f'<outline text="Рыба & чипсы" type="rss" xmlUrl="{url}"/>' for url in urls)
    return f'<opml version="2.0"><body><outline text="All">{outlines}</outline></body></opml>'


def test_a_list_on_the_web_adds_each_feed_once_and_takes_them_with_it(rig, site):
    urls = [f"{site.url}/{number}" for number in (1, 2, 3)]
    site.pages = {"/list": opml(*urls[:2]), "/1": Feed(1), "/2": Feed(2), "/3": Feed(3)}
    whole = rig.add(f"{site.url}/list")
    with rig.running():
        rig.takes(2)
        sources.remove(rig.client, sources.find(rig.client, sources.statuses(rig.client)[0].id))
        site.pages["/list"] = opml(*urls)
        rig.until(lambda: len(rig.written) == 3)
        assert [one.address for one in sources.statuses(rig.client) if one.listed_in == whole.id] == urls[1:]
        sources.remove(rig.client, whole)
    assert rig.client.keys() == []


def test_a_list_cannot_name_a_folder(rig, site, tmp_path):
    site.pages = {"/": opml(tmp_path, f"{site.url}/1"), "/1": Feed(1)}
    whole = rig.add(site.url)
    with rig.running():
        assert rig.error(whole) == "the list's feed number 1 has no web address"
        rig.takes(1)
    assert len(sources.listed(rig.client)) == 2


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from(["", "</item>", "<item>", "<!--", "-->", "<entry>я", "<![CDATA["]), max_size=6),
    st.sets(st.integers(0, 5)),
)
def test_leaving_known_entries_out_changes_no_other(bodies, known):
    items = [f"<!-- <item> -->{item(number, body=body)}" for number, body in enumerate(bodies)]
    data = rss(items).encode()
    _, digests = without_entries(data, ())
    rest, again = without_entries(data, {digest for number, digest in enumerate(digests) if number in known})
    assert again == digests and len(digests) == len(items)
    assert read_feed(rest).outcomes == [
        one for at, one in enumerate(read_feed(data).outcomes) if at not in known
    ]
