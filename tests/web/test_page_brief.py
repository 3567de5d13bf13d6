"""The brief's screen."""

from pathlib import Path

from streamclust.store import briefs
from tests.web.browsing import PHONE, RUSSIAN, address, expect, expect_to_fit, press
from tests.web.site import DIVIDEND, HOUR, MUSEUM, NOON, alone


def test_reading_comparing_and_saving(visit, watch, shared):
    page = visit(address(watch, "?screen=brief"), timezone_id="Asia/Tokyo")
    expect(page.locator(".brief header")).to_contain_text("30 Jul, 21:00 – 31 Jul 2015, 21:00 (Asia/Tokyo)")
    expect(page.locator(".figures b").first).to_have_text("20")
    press(page, shared.name, ".rivals")
    expect(page.locator(".brief table").last).to_contain_text(shared.name)

    press(page, "Since the last")
    expect(page.get_by_role("button", name="Since the last")).to_have_attribute("aria-pressed", "true")
    with page.expect_download() as saving:
        press(page, "Save as Markdown")
    assert DIVIDEND in Path(saving.value.path()).read_text("utf-8")
    expect(page.locator(".figures b").first).to_have_text("0")

    watch.post(f"{MUSEUM} <img src=x>", 4, NOON + HOUR).settle()
    press(page, "24h")
    page.locator(".brief").get_by_role("link", name="maritime museum").click()
    expect(page.locator("#story")).to_contain_text("maritime museum")


def test_a_schedule_is_added_and_removed_on_a_phone_in_russian(visit, watch, receiver):
    places = {"press": receiver.url, "board": f"{receiver.url}/2"}
    with alone(watch.site.redis.url, destinations=places) as url:
        page = visit(address(watch, "?screen=brief", url), timezone_id="Europe/Moscow", **PHONE, **RUSSIAN)
        press(page, "Добавить расписание")
        press(page, "Добавить", "#schedule-dialog")
        expect(page.locator("#schedule-dialog output")).to_have_text("Выберите, куда отправлять.")
        page.get_by_label("press").check()
        page.get_by_label("День").select_option("mon")
        press(page, "Добавить", "#schedule-dialog")
        expect(page.locator(".schedules li strong")).to_have_text("По понедельникам в 08:00 (Europe/Moscow)")
        expect(page.locator(".brief h2")).to_have_text(f"Сводка: {watch.name}")
        expect_to_fit(page)
        [one] = briefs.listed(watch.site.redis.client)
        assert (one.schedule.language, list(one.deliveries)) == ("ru", ["press"])

        press(page, "Удалить", ".schedules")
        expect(page.locator(".schedules")).to_contain_text("пока не рассылается")
