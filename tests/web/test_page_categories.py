"""The screens of categories and of the comparison, in a browser."""

import io
import re
from collections import Counter

from python_calamine import CalamineWorkbook

from streamclust.domain.category import Category
from streamclust.store import categories
from tests.web.browsing import PHONE, RUSSIAN, address, expect, expect_to_fit, press
from tests.web.categorised import STREAM, filled


def saved_cells(page):
    with page.expect_download() as download:
        press(page, "Save as Excel")
    book = CalamineWorkbook.from_filelike(io.BytesIO(download.value.path().read_bytes()))
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return [row for sheet in sheets for row in sheet.to_python()]


def test_a_row_leads_to_just_its_messages(visit, airline):
    week = Counter(post.label for post in STREAM if post.ts >= STREAM[-1].ts - 7 * 86_400)
    page = visit(address(airline, "?screen=categories"))
    row = page.locator(".categories a", has_text="Bags")
    expect(row.locator(".category-count")).to_have_text(str(week["Bags"]))
    expect(row.locator(".category-share")).to_have_text(f"{week['Bags'] / week.total():.1%}")
    expect(row.locator(".category-change")).to_contain_text("pt")
    expect(page.locator(".categories a").last).to_contain_text("Other")
    assert any("Bags" in cells and week["Bags"] in cells for cells in saved_cells(page))
    row.click()
    expect(page.locator("#totals")).to_contain_text(re.compile(f"^{week['Bags']} messages in"))


def test_a_proposal_is_edited_and_a_colleagues_change_is_taken_in(visit, site):
    watch = filled(site, STREAM[:100], defined=())
    page = visit(address(watch, "?screen=categories"))
    press(page, "Propose some")
    expect(page.locator("dialog[open]")).to_contain_text("categories are proposed")
    names, problem = (
        page.locator("dialog[open]").get_by_label("Name", exact=True),
        page.locator("dialog[open] output"),
    )
    names.first.fill("<b>Ours</b>")
    page.get_by_label("Example words or a query").first.fill("(luggage OR bag")
    press(page, "Save", "dialog[open]")
    expect(problem).to_contain_text("“<b>Ours</b>”: A closing bracket is missing")
    page.get_by_label("Example words or a query").first.fill("luggage OR bag")

    categories.write(site.redis.client, watch.name, [Category("Theirs", "opera")], None)
    press(page, "Save", "dialog[open]")
    expect(problem).to_contain_text("Somebody has changed the categories")
    assert len(watch.get("categories")["categories"]) == 1
    press(page, "Save", "dialog[open]")
    expect(page.locator(".categories")).to_contain_text("<b>Ours</b>")
    expect(page.locator(".categories")).to_contain_text("Theirs")


def test_subscriptions_are_compared(visit, airline, rival):
    page = visit(address(airline, "?screen=comparison&range=all"))
    page.get_by_label("Compare with…").select_option(rival.name)
    voices = page.get_by_role("region", name="Share of voice", exact=True)
    expect(voices.locator("tbody td:nth-child(3)")).to_have_text(["80.0%", "20.0%"])
    expect(page.locator("body")).to_contain_text("Heron & Co has no messages before 23 Nov")
    expect(page.locator("body")).to_contain_text("is counted under those of Otter Air")
    assert rival.name in str(saved_cells(page))
    press(page, "Show more")
    expect(page.get_by_role("region", name="By day").locator("tbody tr")).to_have_count(16)

    phone = visit(page.url, **PHONE, **RUSSIAN)
    expect(phone.get_by_role("region", name="Доля упоминаний", exact=True)).to_contain_text("80,0")
    expect_to_fit(phone)
    phone.goto(address(airline, "?screen=categories"))
    expect(phone.locator(".categories")).to_contain_text("Прочее")
    press(phone, "Изменить категории")
    expect(phone.locator(".category-rows li")).to_have_count(3)
    expect_to_fit(phone)
