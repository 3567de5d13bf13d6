"""Alert rules, the backtest and past alerts: through the API, and in a browser."""

import msgspec
import pytest

from streamclust.domain.alert import AlertRules
from streamclust.store import subscriptions
from tests.engine.test_alerts import NOW, outage, raised, usual
from tests.servers import until
from tests.web.browsing import PHONE, RUSSIAN, expect, expect_to_fit, press
from tests.web.install import path

NAME = "Банк/24"
MARKUP = "<img src=x onerror=alert(1)> the branch has closed"
POSTS = usual(outage(), outage(1, NOW + 7200), daily=60)
POSTS = [
    msgspec.structs.replace(post, id=f"alerts-{n}", author=f"alerts-{n}", source="alerts")
    for n, post in enumerate(POSTS)
]
POSTS[-1].text = MARKUP


@pytest.fixture
def alerted(install):
    install.post(msgspec.to_builtins(POSTS))
    install.subscribe(NAME, "source:alerts", len(POSTS))
    return install


def test_the_worker_and_the_backtest_agree_with_the_engine(alerted):
    [expected] = msgspec.to_builtins(raised(POSTS))
    past = alerted.get(path(NAME, "/alerts"))
    assert past["total"] == 1 and past["alerts"][0].items() >= expected.items()
    assert alerted.http.post(path(NAME, "/alerts/backtest"), json={}).json() == past


def test_wrong_rules_are_refused_and_change_nothing(alerted):
    rules = path(NAME, "/alerts/rules")
    wrong = [
        {"destinations": ["https://a.example"]},
        {"watches": ["(a"]},
        {"watches": list(map(str, range(51)))},
    ]
    for body in (*wrong, {"sensitivity": "extreme"}, {"timezone": "Mars"}, {"url": "x"}):
        assert alerted.http.put(rules, json=body).status_code == 422
    assert alerted.get(rules) == msgspec.json.decode(msgspec.json.encode(AlertRules()))
    assert alerted.http.put(path("gone", "/alerts/rules"), json={}).status_code == 404
    assert alerted.http.get(path("gone", "/alerts")).status_code == 404


def test_rules_are_tried_and_saved_on_the_page(visit, alerted):
    page = visit(f"{alerted.url}/#/{path(NAME).partition('/')[2]}?screen=alerts")
    expect(page.locator(".past .alert")).to_contain_text("usual at this time of day")
    page.get_by_label("Watch queries").fill("(branch")
    press(page, "Save")
    expect(page.locator(".rules output")).not_to_be_empty()

    page.get_by_label("Watch queries").fill("branch\n\n")
    page.get_by_label("Sensitivity").select_option("off")
    press(page, "Try on past posts")
    expect(page.locator(".trial h2")).to_have_text("These rules would have raised 1 alert")
    page.locator(".trial summary").click()
    expect(page.locator(".trial .text")).to_have_text(MARKUP)
    assert subscriptions.find(alerted.client, NAME).alerts == AlertRules()

    subscriptions.change_alerts(alerted.client, NAME, lambda _: AlertRules(language="ru"))  # a colleague's
    press(page, "Save")
    saved = AlertRules("off", ("branch",), language="ru")
    until(lambda: subscriptions.find(alerted.client, NAME).alerts == saved)
    page.locator(".past h3 a").click()
    expect(page.locator("#story-body")).to_be_visible()
    expect(page.locator("#totals")).to_contain_text("messages in")


def test_the_language_of_letters_is_saved_and_a_failed_delivery_is_shown(visit, alerted):
    page = visit(f"{alerted.url}/#/{path(NAME).partition('/')[2]}")
    desk = {"name": "desk", "kind": "email", "failure": "SMTP 535 bad password"}
    page.route("**/api/destinations", lambda route: route.fulfill(json=[desk]))
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".rules")).to_contain_text("The last alert was not delivered: SMTP 535 bad password")
    page.get_by_label("Language of letters").select_option("ru")
    page.get_by_label("Time zone of letters").select_option("Europe/Moscow")
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("The rules are saved")
    assert subscriptions.find(alerted.client, NAME).alerts == AlertRules(
        language="ru", timezone="Europe/Moscow"
    )


def test_it_fits_a_phone_in_russian_and_tells_of_a_lost_destination(visit, alerted):
    subscriptions.change_alerts(alerted.client, NAME, lambda _: AlertRules(destinations=("desk",)))
    page = visit(f"{alerted.url}/#/{path(NAME).partition('/')[2]}?screen=alerts", **PHONE, **RUSSIAN)
    expect(page.locator(".past .alert")).to_contain_text("за 3 минуты")
    expect(page.get_by_label("desk больше нет в настройках")).to_be_checked()
    expect_to_fit(page)
