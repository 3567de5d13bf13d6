"""The page, in headless Chromium."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler

from streamclust.store import subscriptions
from tests.servers import RedisServer, WebServer
from tests.web.browsing import address, expect, expect_sizes, module, press
from tests.web.site import DIVIDEND, MUSEUM, NOON, OUTAGE, ROBBERY, alone
from tests.web.unattended import Unattended


def test_ranges_search_and_the_chart(visit, shared):
    page = visit(address(shared))
    expect_sizes(page, 12, 8, 6)
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#volume .plot")).to_have_attribute("aria-label", re.compile("^26 messages.*2015"))

    box = page.locator("#volume .plot").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.up()
    expect_sizes(page, 6)
    press(page, "Overnight")
    expect_sizes(page, 8)
    press(page, "1h")
    expect_sizes(page, 12)
    press(page, "Custom")
    page.get_by_label("From", exact=True).fill("2015-07-31T01:00")
    press(page, "Show")
    expect(page.locator("#stories .row")).to_have_count(2)

    press(page, "All")
    page.get_by_label("Search the messages").fill("грабитель")
    expect_sizes(page, 6)
    page.get_by_label("Search the messages").fill("(unclosed")
    expect(page.locator("#no-stories")).to_contain_text("bracket")


def test_counts_follow_the_stream_but_rows_stay_under_the_pointer(visit, watch):
    page = visit(address(watch), reduced_motion="no-preference")
    expect_sizes(page, 12, 8, 6)
    expect(page.locator("#volume .plot")).to_be_visible()
    row = page.locator(".row", has_text="dividend")
    row.hover()
    place = row.bounding_box()

    watch.post(MUSEUM, 30, NOON + 1800).post(DIVIDEND, 1, NOON + 1800)
    expect_sizes(page, 12, 9, 6)
    expect(page.get_by_role("button", name="1 new story")).to_be_visible()
    assert row.bounding_box() == place

    page.mouse.move(0, 0)
    expect_sizes(page, 30, 12, 9, 6)
    expect(page.locator(".row").first.locator(".mark")).to_have_text(["↑ Rising", "New"])


def test_a_list_whose_rows_have_mostly_left_the_ranking_is_not_held(visit, watch):
    page = visit(address(watch, "?range=1h"))
    page.locator(".row", has_text="Lisbon").hover()
    watch.post(MUSEUM, 5, NOON + 7200)
    expect_sizes(page, 5)


def test_a_macro_clusters_stories_stand_together(visit, shared):
    def with_macros(route):
        overview = route.fetch().json()
        stories = overview["page"]["stories"]
        for story, macro in zip(stories, (1, 2, 1), strict=True):
            story["macro"] = macro
        stories.append(stories[2] | {"id": 999, "size": 1})
        route.fulfill(json=overview)

    page = visit(address(shared))
    page.route("**/overview?*", with_macros)
    press(page, "All")
    expect_sizes(page, 12, 6, 8, 1)
    expect(page.locator(".related .size")).to_have_text("6")
    page.unroute_all(behavior="ignoreErrors")


def test_a_story_by_keyboard_alone(visit, watch):
    page = visit(address(watch))
    expect_sizes(page, 12, 8, 6)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#messages .copies")).to_have_text(["9 copies", "3 copies"])
    expect(page.locator("#story-sources li").first).to_have_text("twitter9")
    expect(page.locator("#story-origin")).to_contain_text(OUTAGE)

    page.keyboard.press("p")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Cards are down\n")
    expect(page.locator(".headline").first).to_have_text("Cards are down")
    page.keyboard.press("j")
    expect(page.locator("#story-origin")).to_contain_text(DIVIDEND)
    page.keyboard.press("Escape")
    expect(page.locator(".row").nth(1)).to_be_focused()


def test_ended_stories_are_listed_and_the_page_says_what_is_missing(visit, aged):
    page = visit(address(aged, "?range=all"))
    expect_sizes(page, 40, 12, 8, 6)
    expect(page.locator("#incomplete")).to_contain_text("have expired cannot be read")
    expect(page.locator("#volume .plot")).to_have_attribute("aria-label", re.compile("^66 messages"))
    page.locator("#stories .row").last.click()
    expect(page.locator("#story")).to_contain_text("This story has ended")
    expect(page.locator("#mute")).to_be_disabled()
    press(page, "24h")
    expect(page.locator("#incomplete")).to_be_hidden()


def test_a_split_links_to_the_other_part(visit, shared):
    whole, part = shared.story(OUTAGE)["id"], shared.story(DIVIDEND)["id"]
    split = {"type": "split", "story": whole, "other": part, "headline": DIVIDEND, "size": 8, "ts": NOON}
    page = visit(address(shared))

    def with_split(route):
        answer = route.fetch().json()
        detail = (answer["panel"] or {}).get("detail", {}) if "panel" in answer else answer
        detail["lineage"] = [split]
        route.fulfill(json=answer)

    page.route(re.compile(r"/stories/\d+$|/overview\?"), with_split)
    page.locator(".row").first.click()
    expect(page.locator("#story-lineage")).to_contain_text("8 messages split off")
    page.locator("#story-lineage a", has_text=DIVIDEND).click()
    expect(page.locator("#story-origin")).to_contain_text(DIVIDEND)
    page.locator("#story-lineage a", has_text="another story").click()
    expect(page.locator("#story-origin")).to_contain_text(OUTAGE)
    page.unroute_all(behavior="ignoreErrors")


def test_text_stays_text_and_only_web_links_are_links(visit, site):
    markup = "<img src=x onerror=alert(1)><b id=bold>"
    text = f"{MUSEUM} {markup} javascript:alert(1) https://museum.example/glass."
    watch = site.watch().post(text, 3, author=markup, source=markup, url="javascript:alert(1)").settle()
    story = watch.get("stories", q="museum")["stories"][0]["id"]
    watch.http.post(f"stories/{story}/pin", json={"headline": markup})

    page = visit(address(watch, f"?story={story}"))
    expect(page.locator("#messages .text")).to_contain_text(text)
    expect(page.locator(".headline")).to_have_text(markup)
    expect(page.locator("#bold, main img, aside img")).to_have_count(0)
    assert [link.get_attribute("href") for link in page.locator("#messages a").all()] == [
        "https://museum.example/glass"
    ]


def test_a_page_of_another_site_can_neither_read_nor_change(browser, shared, tmp_path):
    story = shared.story(OUTAGE)["id"]
    api = str(shared.http.base_url)
    with (
        WebServer(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other,
        browser.new_page() as page,
    ):
        page.goto(other.url)
        attempt = "([url, options]) => fetch(url, options).then(answer => answer.text(), () => '')"
        assert "Directory listing" in page.evaluate(attempt, ["/", {}])
        assert page.evaluate(attempt, [f"{api}headlines", {}]) == ""
        page.evaluate(attempt, [f"{api}stories/{story}/mute", {"method": "POST", "mode": "no-cors"}])
    assert shared.get(f"stories/{story}")["story"]["hidden"] is None


def test_a_download(visit, shared):
    page = visit(address(shared, "?range=1h"))
    expect_sizes(page, 12)
    press(page, "Export")
    page.get_by_role("combobox", name="Rows").select_option("messages")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "Банк & Co-messages.csv"
    assert len(download.value.path().read_bytes().splitlines()) == 1 + 12


def test_from_sign_in_through_the_first_subscription_to_its_removal(visit, redis_url, redis_client):
    with alone(redis_url, token="секрет") as url:
        page = visit(url)
        page.get_by_label("Access token").fill("guess")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        page.get_by_label("Access token").fill("секрет")
        press(page, "Sign in")

        press(page, "Add a subscription")
        page.get_by_label("Name", exact=True).fill("Сбербанк")
        page.get_by_label("Query").fill("сбер AND")
        press(page, "Save")
        expect(page.locator("dialog[open] output")).to_contain_text("AND")
        page.get_by_label("Query").fill("")
        press(page, "Save")
        expect(page.locator("#no-stories")).to_contain_text("Waiting for the first message")
        expect(page.locator("#state")).to_have_text("No worker")
        assert subscriptions.find(redis_client, "Сбербанк").query == "Сбербанк"

        press(page, "Settings")
        press(page, "Remove…")
        press(page, "Remove")
        expect(page.locator("#no-board")).to_contain_text("What would you like to watch?")
        assert not subscriptions.listed(redis_client)


def test_it_says_when_it_is_disconnected_and_comes_back_by_itself(visit, watch, line):
    page = visit(address(watch, url=f"http://{line.address}"))
    expect_sizes(page, 12, 8, 6)
    line.cut()
    expect(page.locator("#state")).to_have_text("Disconnected")
    expect(page.locator("#outage")).to_contain_text("The server does not answer")
    expect_sizes(page, 12, 8, 6)

    watch.post(OUTAGE, 1)
    line.open = True
    expect_sizes(page, 13, 8, 6)
    expect(page.locator("#outage")).to_be_hidden()


def test_an_answer_that_stops_half_way_is_an_outage(visit, shared):
    never_ends = f"{shared.http.base_url}events"
    ask = f"async url => (await {module('api.js')}).get(url, 1000).catch(error => error.isOutage)"
    assert visit(address(shared)).evaluate(ask, never_ends) is True


def test_while_redis_is_down_no_story_stands_under_another_subscriptions_name(visit, shared, tmp_path):
    with RedisServer(tmp_path) as redis, alone(redis.url) as url:
        first, second = (Unattended(shared, redis.url, url) for _ in range(2))
        redis.client.save()
        page = visit(address(first, f"?story={first.outage}", url))
        expect_sizes(page, 12, 8, 6)
        expect(page.locator("#mute")).to_be_enabled()
        redis.kill()
        expect(visit(url).locator("#outage")).to_contain_text("Redis is not available")
        expect(page.locator("#outage")).to_contain_text("Redis is not available")

        page.locator("#subscriptions").get_by_text(second.name, exact=True).click()
        expect(page.locator("#name")).to_have_text(second.name)
        expect_sizes(page)
        for part in ("#story", "#volume", "#totals span"):
            expect(page.locator(part)).to_be_hidden()
        page.keyboard.press("m")
        redis.start()
        expect_sizes(page, 12, 8, 6)
        assert first.waiting() == second.waiting() == []


def test_the_api_reference_needs_nothing_from_outside(visit, site):
    page = visit(f"{site.url}/api/docs")
    expect(page.locator("article", has_text="{name}/volume")).to_contain_text("list of integer")
    expect(page.locator("#FrontPage")).to_contain_text("list of Story")


def test_a_story_in_two_languages_shows_a_headline_in_each(visit, watch):
    robbery, outage = watch.story(ROBBERY)["id"], watch.story(OUTAGE)["id"]
    watch.http.post(f"stories/{robbery}/merge", json={"into": outage}).raise_for_status()
    page = visit(address(watch))
    page.locator(".row", has_text="EN + RU").click()
    expect(page.locator(".other-headline")).to_contain_text(f"Russian{ROBBERY}")
