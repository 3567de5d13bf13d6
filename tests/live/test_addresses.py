"""Nothing here is fetched."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.errors import UserError
from streamclust.live.addresses import local_addresses, web_address


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (" <HTTPS://News.Example/RSS#top>\n", "https://news.example/RSS"),
        ("news.example", "https://news.example/"),
        ("пример.рф/лента", "https://пример.рф/лента"),
        ("feed://news.example/rss", "https://news.example/rss"),
        ("feed:http://news.example/rss", "http://news.example/rss"),
        ("@RiverNews", "https://t.me/s/rivernews"),
        ("t.me/RiverNews/123?single", "https://t.me/s/rivernews"),
        ("http://telegram.me/s/rivernews/", "https://t.me/s/rivernews"),
        ("https://ann:hunter2@news.example/rss", "https://***@news.example/rss"),
        ("social.example/tags/cats?access_token=abc", "https://social.example/tags/cats?access_token=***"),
        ("a.example/?apiKey=1&feed=0123456789abcdef01234567", "https://a.example/?apiKey=***&feed=***"),
        ("a.example/?keyword=x&author=y&id=UC0123456789abcdef012345", None),
    ],
)
def test_addresses_as_people_type_them(typed, shown):
    assert web_address(typed).shown == (shown or f"https://{typed}")


@pytest.mark.parametrize(
    "typed",
    [
        *("", "news", "/tmp", "file:///tmp", "ftp://a.example", "http://", "http://[", "http://a.example:x"),
        *(
            "http://a b/",
            "http://a.example/\x1b[2J",
            "t.me/+invite",
            "t.me/c/12/3",
            "a.example/" + "x" * 3000,
        ),
    ],
)
def test_what_is_no_address_on_the_web(typed):
    with pytest.raises(UserError):
        web_address(typed)


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(st.sampled_from([*"/:@?&=#[]% я.", "a.example", "http://", "public"]), max_size=6).map("".join)
)
def test_a_secret_is_never_shown(noise):
    for typed in (f"https://ann:s3cr3t@a.example{noise}", f"https://a.example/?token=s3cr3t{noise}"):
        with suppress(UserError):
            assert "s3cr3t" not in web_address(typed).shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_an_opml_file_stands_for_its_feeds(tmp_path, encoding):
    outlines = (
        '<outline text="Новости & погода"><outline xmlurl=" http://a.example/?a=1&copy=2&amp;b"/></outline>'
    )
    (tmp_path / "list.xml").write_text(f"<opml><body>{outlines}</body></opml>", encoding=encoding)
    assert [one.whole for one in local_addresses(str(tmp_path / "list.xml"))] == [
        "http://a.example/?a=1&copy=2&b"
    ]


def test_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (inbox := tmp_path / "in box").mkdir()
    (tmp_path / "posts.csv").write_text("text\nHello")
    assert {local_addresses(typed)[0].whole for typed in ("in box/", "./in box", inbox.as_uri())} == {
        str(inbox)
    }
    for typed, error in (("posts.csv", "use `feed`"), ("lost.opml", "No such file")):
        with pytest.raises(UserError, match=error):
            local_addresses(typed)
