"""Edits on the page: what it says of each is what happens."""

import re

from streamclust.domain.edits import Merge
from tests.servers import redis_sentinel, until
from tests.web.browsing import PHONE, RUSSIAN, address, expect, expect_sizes, expect_to_fit, press
from tests.web.site import DIVIDEND, HOUR, NOON, ROBBERY, alone
from tests.web.unattended import Unattended


def opened(visit, watch, story, **options):
    page = visit(address(watch, f"?story={story}", getattr(watch, "url", None)), **options)
    expect(page.locator("#mute")).to_be_enabled()
    return page


def choose(page, words):
    """Opens the dialog of a merge, and picks the one story with these words."""
    page.locator("#merge").click()
    page.locator("#merge-dialog [type=search]").fill(words)
    expect(page.locator("#merge-dialog .choices label")).to_have_count(1)
    page.locator("#merge-dialog").get_by_role("radio").check()
    return page.locator("#merge-dialog .consequences")


def merge(page, words):
    choose(page, words)
    page.locator("#merge-dialog .primary").click()


def undo(page, done):
    expect(page.locator("#toast")).to_contain_text(done)
    press(page, "Undo")
    expect(page.locator("#toast")).to_contain_text("Undone")


def test_every_edit_can_be_undone_and_an_old_link_leads_to_the_merged_story(visit, watch):
    robbery = watch.story(ROBBERY)["id"]
    page = opened(visit, watch, robbery)
    press(page, "Mute")
    expect_sizes(page, 12, 8)
    undo(page, "Story muted")
    expect_sizes(page, 12, 8, 6)

    for headline in ("First", "Second"):
        page.locator("#pin").click()
        page.get_by_role("textbox", name="Headline").fill(headline)
        page.keyboard.press("Enter")
        expect(page.locator("#story-headline")).to_have_text(headline)
    undo(page, "Headline pinned")
    expect(page.locator("#story-headline")).to_have_text("First")

    merge(page, "dividend")
    expect_sizes(page, 12, 14)
    again = opened(visit, watch, robbery)
    expect(again.locator("#story-lineage")).to_contain_text("Took in 6 messages")
    press(again, "Undo the last merge")
    expect_sizes(again, 12, 8, 6)
    undo(again, "Merge undone")
    assert watch.get(f"stories/{robbery}")["story"]["size"] == 14


def test_a_merge_says_what_it_will_hide_and_which_headline_stays(visit, watch):
    dividend, robbery = (watch.story(text)["id"] for text in (DIVIDEND, ROBBERY))
    watch.http.post(f"stories/{robbery}/pin", json={"headline": "Robbers caught"})
    watch.http.post(f"stories/{dividend}/pin", json={"headline": "A record"})
    watch.http.post(f"stories/{dividend}/mute")
    page = opened(visit, watch, robbery)
    said = choose(page, "dividend").locator("p")
    expect(said).to_contain_text(
        [
            "will be hidden with it",
            "will have the pinned headline “A record”",
            "“Robbers caught” will be put aside",
        ]
    )
    press(page, "Merge", "dialog[open]")
    expect(page.locator("#story-headline")).to_have_text("A record")
    assert watch.get(f"stories/{robbery}")["story"]["hidden"] == "muted"
    undo(page, "Stories merged")
    restored = watch.get(f"stories/{robbery}")["story"]
    assert (restored["headline"], restored["hidden"]) == ("Robbers caught", None)


def test_spam_merged_into_spam_stays_hidden_until_it_is_marked_as_not_spam(visit, site):
    watch = site.watch().fill().post("Win #money #cash #crypto #free #bonus", 4)
    watch.post("Follow #followback #f4f #like4like #instagood #teamfollow", 3, NOON - 100 * HOUR).settle()
    page = opened(visit, watch, watch.get("stories", q="followback")["stories"][0]["id"])
    expect(choose(page, "crypto")).to_contain_text("stays hidden")
    press(page, "Merge", "dialog[open]")
    expect(page.locator("#toast")).to_contain_text("Stories merged")
    assert len(watch.get("headlines")["stories"]) == 3
    press(page, "Not spam")
    expect(page.locator("#stories .row")).to_have_count(4)
    undo(page, "Marked as not spam")
    assert len(watch.get("headlines")["stories"]) == 3


def test_every_reader_sees_an_edit_wait_and_can_cancel_it_or_learns_that_it_was_refused(visit, unattended):
    copy = unattended
    page, other = opened(visit, copy, copy.robbery), visit(address(copy, url=copy.url), **PHONE, **RUSSIAN)
    merge(page, "dividend")
    expect(page.locator("#edits .waiting")).to_contain_text(re.compile("Merge “Полиция.*into “Shareholders"))
    merge(page, "Lisbon")
    expect(page.locator("#merge-dialog output")).to_contain_text("waiting already")
    press(page, "Cancel", "dialog[open]")

    expect(other.locator("#edits")).to_contain_text("Присоединить «Полиция")
    expect_to_fit(other)
    press(other, "Отменить", "#edits")
    expect(page.locator("#toast")).to_have_text("The edit was cancelled")
    assert copy.waiting() == []

    copy.put("first", "merge", copy.robbery, into=copy.dividend, exact=True)
    copy.put("second", "merge", copy.robbery, into=copy.outage, exact=True)
    copy.work()
    expect(page.locator("#edits li")).to_contain_text(["merged into a third one"])
    press(page, "Dismiss")
    expect(page.locator("#edits")).to_be_hidden()
    assert copy.sizes() == [14, 12]


def test_an_edit_with_no_answer_is_not_called_failed_and_cancelling_it_holds(visit, unattended):
    copy, held = unattended, []
    page = opened(visit, copy, copy.robbery)

    def lose(route):
        held.append(route.request)
        route.abort()

    page.route("**/edits/*", lose)
    press(page, "Mute")
    expect(page.locator("#edits .sending")).to_contain_text("Still trying")
    page.reload()
    press(page, "Cancel", "#edits")
    expect(page.locator("#edits .cancelling")).to_contain_text("may still be applied")
    page.unroute_all()
    expect(page.locator("#toast")).to_have_text("The edit was cancelled")
    late = copy.http.put(held[0].url, json=held[0].post_data_json)
    assert (late.json()["state"], copy.waiting()) == ("cancelled", [])


def test_a_dialog_that_outlives_its_subscription_leaves_the_next_one_alone(visit, unattended):
    page = opened(visit, unattended, unattended.robbery)
    choose(page, "dividend")
    unattended.unsubscribe()
    unattended.subscribe()
    press(page, "Merge", "dialog[open]")
    expect(page.locator("#edits .failed")).to_contain_text("removed and added again")
    assert unattended.waiting() == []


def test_edits_before_and_during_a_redis_failover(visit, shared, tmp_path):
    with redis_sentinel(tmp_path) as (redis_url, kill_primary, replica), alone(redis_url) as url:
        copy = Unattended(shared, redis_url, url)
        page = opened(visit, copy, copy.robbery)
        merge(page, "dividend")
        expect(page.locator("#edits .waiting")).to_be_visible()
        copy.put("mute", "mute", copy.outage)
        assert copy.http.delete("edits/mute").json()["state"] == "cancelled"
        page.locator("#pin").click()
        kill_primary()
        page.get_by_role("textbox", name="Headline").fill("Through the failover")
        page.keyboard.press("Enter")
        expect(page.locator("#edits .sending")).to_contain_text("Through the failover")

        until(lambda: replica.client.info()["role"] == "master")
        expect(page.locator("#edits .waiting")).to_have_count(2)
        assert copy.waiting()[:-1] == [Merge(copy.robbery, copy.dividend, exact=True)]
        copy.work()
        expect(page.locator("#story-headline")).to_have_text("Through the failover")
        expect(page.locator("#edits")).to_be_hidden()
        assert copy.sizes() == [14, 12]


def test_a_dialog_offers_no_cancel_while_its_change_is_on_the_way(visit, shared):
    page = visit(address(shared))
    page.evaluate("""async () => {
        const {ask} = await import("./assets/js/dialogs.js");
        const {formDialog} = await import("./assets/js/forms.js");
        const slowly = () => new Promise((_, fail) => window.fail = fail);
        ask(formDialog("slow", {title: "Slow", submit: "Go"}), {}, slowly);
    }""")
    press(page, "Go")
    expect(page.locator("#slow").get_by_role("button", name="Cancel")).to_be_disabled()
    page.evaluate("slow.close(), fail(new Error('It failed'))")
    expect(page.locator("#toast")).to_have_text("It failed")
