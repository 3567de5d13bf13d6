"""What the tests of the page share. The fixture `visit` opens it."""

from urllib.parse import quote

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
RUSSIAN = {"locale": "ru-RU"}


def address(watch, choices="", url=None):
    return f"{url or watch.site.url}/#/{quote(watch.name)}{choices}"


def module(name):
    """A JavaScript expression that imports the page's own copy of a module."""
    return f"import(new URL('{name}', document.querySelector('script').src))"


def expect_sizes(page, *sizes):
    expect(page.locator("#stories .size")).to_have_text([str(size) for size in sizes])


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def expect_to_fit(page):
    """Nothing makes the page scroll sideways, and no button is cut off at its edge."""
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    cut_off = """(controls, width) => controls
        .filter(one => one.checkVisibility({visibilityProperty: true}))
        .filter(one => one.getBoundingClientRect().right > width)
        .map(one => one.outerHTML)"""
    assert not page.locator("button, select, input, #tabs a").evaluate_all(cut_off, width)
