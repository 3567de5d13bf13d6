"""Reading on the page: a post's markup, a small phone, the focus and the browser's history."""

import re

from tests.web.browsing import PHONE, RUSSIAN, address, expect, expect_sizes, expect_to_fit, press
from tests.web.site import HOUR, MUSEUM, NOON, ROBBERY

# A post's text, and the HTML that shows it without the attributes that all links share.
MARKUP = {
    "**Bold** __slanted__ ~~gone~~ `a**b**`": "<b>Bold</b> <i>slanted</i> <s>gone</s> <code>a**b**</code>",
    "[Read](https://a.test/x)**Where**: here": '<a href="https://a.test/x">Read</a><b>Where</b>: here',
    "[**A [b]**](https://a.test/x_(y)).": '<a href="https://a.test/x_(y)"><b>A [b]</b></a>.',
    "__https://a.test/a__b__, so": '<i><a href="https://a.test/a__b">https://a.test/a__b</a></i>, so',
    "(https://a.test/?a&amp;b)🔥": '(<a href="https://a.test/?a&amp;b">https://a.test/?a&amp;b</a>)🔥',
    "**One\n\n****two** Meta**!***": "<b>One\n\n</b><b>two</b> Meta<b>!</b><b>*</b>",
    "f**k, s**t and ****: 2 ** 3": "f**k, s**t and ****: 2 ** 3",
    "[\u200b](https://a.test/picture)News": "\u200bNews",
    "[bank.test](https://a.test/)": '<a href="https://a.test/">bank.test</a><small> (a.test)</small>',
    "[Anna](tg://user?id=1) [x](javascript:alert(1))": "Anna [x](javascript:alert(1))",
    "&lt;img src=x&gt; it&#39;s": "&lt;img src=x&gt; it's",
}


def test_a_posts_markup_is_shown_as_its_readers_saw_it(visit, shared):
    show = """async texts => {
        const {postCard} = await import('./assets/js/post.js');
        return texts.map(text => postCard({text}).querySelector('.text').innerHTML);
    }"""
    shown = visit(address(shared)).evaluate(show, list(MARKUP))
    assert [re.sub(' (title|target|rel)="[^"]*"', "", html) for html in shown] == list(MARKUP.values())


def test_every_screen_fits_a_small_phone_in_russian_and_a_tapped_bar_shows_its_figures(visit, shared):
    page = visit(address(shared, "?range=all"), **PHONE, **RUSSIAN, color_scheme="dark")
    expect(page.locator("#totals")).to_contain_text("26 сообщений в 3 сюжетах")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    page.locator("#volume .plot").tap(position={"x": 1, "y": 40})
    expect(page.locator(".tooltip b")).to_have_text("5")  # the sixth is on the hour, in the next bar
    expect_to_fit(page)
    assert page.locator(".headline").first.bounding_box()["width"] > 160

    page.locator(".row", has_text="Lisbon").tap()
    expect(page.locator("#messages .copies")).to_have_text(["9 копий", "3 копии"])
    expect_to_fit(page)
    page.go_back()
    for tab in page.locator("#tabs a").all():
        tab.tap()
        expect(tab).to_have_attribute("aria-current", "page")
        expect(page.locator(".screen > *:visible, #stories:visible").first).to_be_visible()
        expect_to_fit(page)


def test_a_tapped_bar_keeps_its_figures_as_messages_come(visit, watch):
    page = visit(address(watch, "?range=all"), **PHONE)
    page.locator("#volume .plot").tap(position={"x": 1, "y": 40})
    watch.post(ROBBERY, 1, NOON - 48 * HOUR - 90)
    expect(page.locator(".tooltip b")).to_have_text("6")
    page.locator("#name").tap()
    expect(page.locator(".tooltip")).to_be_hidden()


def test_messages_come_a_page_at_a_time_and_the_focus_goes_with_them(visit, site):
    watch = site.watch()
    for hall in range(25):
        watch.post(f"{MUSEUM}: {hall + 100} vases, {hall + 200} bowls and {hall + 300} mirrors", 1)
    page = visit(address(watch, f"?story={watch.settle().story(MUSEUM)['id']}"))
    expect(page.locator("#messages li")).to_have_count(20)
    press(page, "Next", "#messages")
    expect(page.locator("#messages footer span")).to_have_text("21–25 of 25")
    expect(page.locator("#messages h3")).to_be_focused()


def test_each_search_is_one_step_in_the_history(visit, shared):
    page = visit(address(shared))
    for typed in ("divi", "dividend", "грабитель"):
        page.get_by_label("Search the messages").fill(typed)
        expect(page.locator("#list-title")).to_contain_text(f"“{typed}”")
    expect_sizes(page, 6)
    page.go_back()
    expect_sizes(page, 8)
    expect(page.get_by_label("Search the messages")).to_have_value("dividend")
    page.go_back()
    expect_sizes(page, 12, 8, 6)
