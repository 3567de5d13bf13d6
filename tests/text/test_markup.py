import pytest

from streamclust.text.cleaning import body, plain_text


@pytest.mark.parametrize(
    ("post", "shown"),
    [
        ('<a href="https://example.org/?v=1&amp;t=7">1:15</a> ferry<br>aground', "1:15 ferry\naground"),
        ("<P class=lead>Fer<b>ry</b></P>", "\nFerry\n"),
        ("&lt;i&gt;Ferry&lt;/i&gt;", "Ferry"),
        ('<img alt="a > b" src="x.png"/>Ferry<!-- note --><style>p {color: red}</style>', "Ferry"),
        ("<tg-spoiler>Ferry</tg-spoiler>", "Ferry"),
        ('Ferry <a href="https://exam', "Ferry "),
        ('[Ferry](https://example.org/a_(b) "Title") ![tug](tug.png)', "Ferry tug"),
        ("[![Ferry](a.png)](/r/ferries)", "Ferry"),
        ("## **F**erry _ran_ *far* ~~away~~ `today`", "Ferry ran far away today"),
    ],
)
def test_markup_is_taken_away(post, shown):
    assert plain_text(post) == shown


@pytest.mark.parametrize(
    "post",
    [
        "I <3 it, 1<2 and 3>2",
        "<sigh> <a lot of fog>",
        "if x<y z=3 wins",
        "2*3*4 f*ck",
        "@_ann_ #a_b_c # 1",
        "don`t [sic]",
    ],
)
def test_what_only_looks_like_markup_stays(post):
    assert plain_text(post) == post


def test_tags_do_not_use_up_what_is_read():
    assert body(f'<img src="data:{"A" * 5000}">Ferry aground') == "Ferry aground"
