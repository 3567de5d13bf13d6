"""The list, chart, panel, header and export describe one selection, and agree with the messages sent."""

import csv
import json
import random
import re
from collections import Counter
from urllib.parse import urlencode

import pytest

from tests.web.browsing import RUSSIAN, address, expect, expect_sizes, press
from tests.web.site import DIVIDEND, HOUR, MUSEUM, NOON, OUTAGE

TONES = ("negative", "neutral", "positive")
FERRY = "A ferry with 200 passengers runs aground in thick fog off Bergen"


@pytest.fixture(scope="module")
def mixed(site):
    """Four stories over six hours, one of them muted, and each of their messages as a dict."""
    chance, watch, sent = random.Random(15), site.watch(), []
    for minute in range(360, 0, -3):
        topic, ending = chance.choice((OUTAGE, DIVIDEND, FERRY, MUSEUM)), chance.choice(("", " refunds"))
        sent.append(
            {"topic": topic, "ending": ending, "ts": NOON - 60 * minute, "tone": chance.choice(TONES)}
        )
        watch.post(topic + ending, 1, sent[-1]["ts"], tone=sent[-1]["tone"])
    ids = {topic: watch.settle().story(topic)["id"] for topic in (OUTAGE, DIVIDEND, FERRY, MUSEUM)}
    watch.http.post(f"stories/{ids[MUSEUM]}/mute").raise_for_status()
    return watch, [message | {"story": ids[message["topic"]]} for message in sent]


def is_selected(message, since=0, until=NOON, q=None, tone=None, hidden=None, **_):
    is_listed = (message["topic"] == MUSEUM) == bool(hidden) or (q and not hidden)
    is_found = (not q or message["ending"]) and tone in (None, message["tone"])
    return is_listed and is_found and since <= message["ts"] <= until


def saved(page, rows, format, button="Export"):
    press(page, button)
    page.get_by_role("combobox", name="Rows").select_option(rows)
    page.get_by_label("Format").select_option(format)
    with page.expect_download() as download:
        press(page, "Download")
    return download.value.path().read_text(encoding="utf-8-sig")


def expect_bars(chart, messages):
    expect(chart.locator(".plot")).to_have_attribute("aria-label", re.compile(f"^{messages} messages?,"))


def charted(page, story):
    heights = re.findall(r"v(\d+)", page.locator(f'#volume path[data-id="{story}"]').get_attribute("d"))
    return sum(map(int, heights))


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"since": NOON - 4 * HOUR - 100, "until": NOON - HOUR - 1000, "q": "refund"},
        {"since": NOON - 5 * HOUR, "until": NOON - 2 * HOUR, "tone": "negative", "order": "size"},
        {"hidden": 1},
    ],
    ids=["now", "search", "tone", "muted"],
)
def test_every_part_of_the_page_counts_the_selected_messages(visit, mixed, choices):
    watch, sent = mixed
    selected = [message for message in sent if is_selected(message, **choices)]
    sizes = Counter(message["story"] for message in selected)
    page = visit(address(watch, f"?{urlencode(choices)}"))

    expect(page.locator("#totals")).to_contain_text(f"{len(selected)} messages in {len(sizes)} stor")
    tones = Counter(message["tone"] for message in selected)
    split = " · ".join(f"{tone.title()} {tones[tone]}" for tone in TONES if tones[tone])
    expect(page.locator("#totals .tone-bar")).to_have_attribute("aria-label", split)
    expect_bars(page.locator("#volume"), len(selected))
    listed = [int(row.get_attribute("data-id")) for row in page.locator("#stories li").all()]
    expect_sizes(page, *(sizes[story] for story in listed))
    assert {story: charted(page, story) for story in listed} == sizes

    stories = json.loads(saved(page, "shown", "json"))["stories"]
    assert [(story["id"], story["size"]) for story in stories] == [(story, sizes[story]) for story in listed]
    rows = csv.DictReader(saved(page, "messages", "csv").splitlines())
    assert Counter(int(row["story"]) for row in rows) == sizes

    page.locator(".row").first.click()
    expect(page.locator(".figures b").first).to_have_text(str(sizes[listed[0]]))
    expect_bars(page.locator("#story"), sizes[listed[0]])
    assert len(saved(page, "story", "csv", "Export the story").splitlines()) == 1 + sizes[listed[0]]


WATCH_NUMBERS = """() => {
    const numbers = (selector, read) => [...document.querySelectorAll(selector)].map(read).map(parseFloat);
    const texts = selector => numbers(selector, one => one.textContent);
    window.seen = new Set();
    new MutationObserver(() => setTimeout(() => seen.add(JSON.stringify([
        ...texts("#totals > span:first-child, #stories .size, #story .figures p:first-child"),
        ...numbers(".plot", one => one.ariaLabel),
    ])))).observe(document.body, {childList: true, subtree: true});
}"""


def test_all_parts_show_one_count_while_commits_come_between_the_pages_requests(visit, site):
    watch = site.watch().post(OUTAGE, 3).settle()
    page = visit(address(watch, f"?story={watch.story(OUTAGE)['id']}"))
    for part in ("#volume", "#story"):
        expect_bars(page.locator(part), 3)
    page.evaluate(WATCH_NUMBERS)

    def after_a_commit(route):
        watch.post(OUTAGE, 1).settle()
        route.continue_()

    page.route(re.compile(r"/api/subscriptions/.*/(?!edits|span|categories)"), after_a_commit, times=5)
    page.wait_for_function("() => seen.size > 1")
    page.unroute_all(behavior="wait")
    expect_sizes(page, watch.sent)
    for counts in map(json.loads, page.evaluate("[...seen]")):
        assert len(counts) == 5 and len(set(counts)) == 1, counts


def test_a_report_is_in_the_readers_language_and_time_zone(visit, shared):
    page = visit(address(shared, "?q=machine"), timezone_id="Europe/Moscow", **RUSSIAN)
    expect_sizes(page, 3)
    press(page, "Экспорт")
    page.get_by_label("Формат").select_option("html")
    with page.expect_download() as download:
        press(page, "Скачать")
    report = download.value.path().read_text()
    for part in ('lang="ru"', "1 сюжет · 3 сообщения", "по запросу «machine»", "во всём сюжете 12 сообщений"):
        assert part in report
    assert "2015-07-31 14:58 – 2015-07-31 15:00" in report


def test_a_dragged_range_holds_what_its_bars_held(visit, mixed):
    page = visit(address(mixed[0], "?range=all"))
    expect_bars(page.locator("#volume"), r"\d+")
    box = page.locator("#volume .plot").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 20)
    promised = sum(map(int, page.locator(".tooltip b").all_inner_texts()))
    page.mouse.up()
    expect(page.locator("#totals")).to_contain_text(f"{promised} messages in")
    expect_bars(page.locator("#volume"), promised)


def test_a_search_counts_marks_and_shows_only_its_matches(visit, shared):
    page = visit(address(shared, "?q=machine"))
    expect_sizes(page, 3)
    page.locator(".row", has_text="3 of 12").click()
    expect(page.locator("#messages mark")).to_have_text(["machines"])
    page.get_by_role("link", name="Show the whole story").click()
    expect(page.locator("#messages .copies")).to_have_text(["9 copies", "3 copies"])


def test_a_long_list_has_its_total_a_way_to_the_rest_and_an_order_by_size(visit, site):
    chance, watch = random.Random(3), site.watch()
    for story in range(53):
        text = " ".join("".join(chance.choices("bdfgklmnprtvz", k=3)) + "ara" for _ in range(8))
        watch.post(f"The news is that {text}", 5 if story == 0 else 2, NOON + 600 * story)
    page = visit(address(watch.settle()))
    expect(page.locator("#board .more span")).to_have_text("1–50 of 53")
    first = {row.get_attribute("data-id") for row in page.locator("#stories li").all()}
    press(page, "Next")
    expect(page.locator("#stories li")).to_have_count(3)
    assert len(first | {row.get_attribute("data-id") for row in page.locator("#stories li").all()}) == 53
    page.get_by_label("Order of stories").select_option("size")
    expect_sizes(page, 5, *[2] * 49)
    assert len(json.loads(saved(page, "stories", "json"))["stories"]) == 53


def test_copies_open_and_newest_first_follows_the_stream(visit, watch):
    page = visit(address(watch, f"?story={watch.story(OUTAGE)['id']}"))
    press(page, "3 copies")
    expect(page.locator("#messages header b")).to_have_text(["reader24", "reader25", "reader26"])
    press(page, "← Back to all the messages")
    page.get_by_label("Order of messages").select_option("newest")
    expect(page.locator("#messages .copies")).to_have_text(["3 copies", "9 copies"])
    watch.post(OUTAGE, 1, NOON + 60)
    expect(page.locator("#messages .copies")).to_have_text(["10 copies", "3 copies"])


def test_a_corrected_tone_counts_everywhere(visit, site):
    watch = (
        site.watch().post(OUTAGE, 4, tone="neutral", reach=1500).post(DIVIDEND, 3, tone="positive").settle()
    )
    page = visit(address(watch, f"?chart=tone&story={watch.story(OUTAGE)['id']}"))
    expect(page.locator(".row", has_text="Lisbon")).to_contain_text("reach 6K")
    page.get_by_label("Correct the tone").select_option("negative")
    expect(page.locator(".tones a")).to_have_text("Negative 4")
    expect(page.locator("#totals")).to_contain_text("57% negative")
    expect(page.locator('#volume path[data-colour="negative"]')).to_have_attribute("d", re.compile("v"))
    page.get_by_label("Tone", exact=True).select_option("negative")
    expect_sizes(page, 4)
    page.get_by_label("Correct the tone").select_option(label="Take the correction back")
    expect(page.locator("#no-stories")).to_contain_text("Nothing found")


def test_a_category_narrows_the_list_and_a_removed_one_can_be_chosen_away(visit, watch):
    categories = [{"name": "Cards", "examples": "payments OR outage"}]
    watch.http.put("categories", json={"categories": categories}).raise_for_status()
    page = visit(address(watch, "?category=Gone"))
    expect(page.locator("#no-stories")).to_contain_text("Gone")
    page.get_by_label("Category").select_option("Cards")
    expect_sizes(page, 12)
    expect(page.locator("#totals")).to_contain_text("12 messages in 1 story")


def test_a_link_to_a_night_shows_that_night_in_any_time_zone(visit, shared):
    page = visit(address(shared))
    press(page, "Overnight")
    expect_sizes(page, 8)
    elsewhere = visit(page.url, timezone_id="Asia/Vladivostok")
    expect_sizes(elsewhere, 8)
    expect(elsewhere.locator("#totals")).to_contain_text("31 Jul 2015, 04:00–19:00")


def test_the_header_says_how_many_have_expired(visit, aged):
    page = visit(address(aged, "?range=all"))
    expect(page.locator("#totals")).to_contain_text("66 messages (26 no longer kept) in 4 stories")
