"""First use, subscriptions that colleagues share, sources, erasing and what was skipped, in a browser."""

from urllib.parse import quote

import msgspec

from streamclust.live.addresses import web_address
from streamclust.store import keys, sources, subscriptions
from streamclust.store.stream import chunks
from tests.web.browsing import PHONE, RUSSIAN, expect, expect_sizes, expect_to_fit, press
from tests.web.install import path

TABLE = (
    "Дата;Автор;Текст\n"
    + "".join(f"01.02.2024 10:0{n};reader{n};Procter and Gamble отзывает партию шампуня\n" for n in range(4))
    + "01.02.2024 11:00;reader;\n01.02.2024 12:00;other;Погода в Москве\n"
).replace("01.02.", "01/02/")


def at(install, name="", choices=""):
    return f"{install.url}/#/{quote(name, safe='')}{choices}"


def drop(page, name, content):
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def problem(page):
    return page.locator("dialog[open] output")


def test_from_an_empty_install_to_a_first_story(visit, install):
    page = visit(at(install))
    page.get_by_role("link", name="Add a source or a file").click()
    before = chunks.state(install.client).end
    drop(page, "mentions.csv", TABLE.encode("cp1251"))
    expect(page.locator(".file output")).to_contain_text("the day or the month first")
    page.get_by_label("Order in dates").select_option("dmy")
    expect(page.locator(".receipt")).to_contain_text("It holds 5 posts")
    expect(page.locator(".receipt")).to_contain_text("Skipped: 1. No text (rows: 6).")
    expect(page.locator(".examples li").first).to_contain_text("1 Feb 2024")
    assert chunks.state(install.client).end == before
    press(page, "Add the posts")
    expect(page.locator(".receipt")).to_contain_text("5 posts have been added")

    press(page, "Add a subscription", ".next")
    page.get_by_label("Name", exact=True).fill(" Procter\u00a0& Gamble ")
    expect(page.locator("dialog[open] .preview > p")).to_contain_text("It matches 4 of the latest")
    page.evaluate(
        """() => new MutationObserver(() => (window.states ??= []).push(state.textContent))
        .observe(state, {childList: true})"""
    )
    press(page, "Save")
    expect_sizes(page, 4)
    expect(page.locator("#name")).to_have_text("Procter & Gamble")
    assert "No worker" not in page.evaluate("states")


def test_a_save_undoes_no_colleagues_work_in_silence(visit, install):
    install.subscribe("24/7", "lynx")
    page, query = visit(at(install, "24/7")), lambda: install.get(path("24/7"))["query"]
    press(page, "Add subscription")
    page.get_by_label("Name", exact=True).fill("Ermine")
    install.subscribe("Ermine", "stoat")
    press(page, "Save")
    expect(problem(page)).to_have_text("There is a subscription “Ermine” already.")
    assert install.get(path("Ermine"))["query"] == "stoat"
    press(page, "Cancel")

    press(page, "Settings")
    page.get_by_label("Query").fill("bobcat")
    install.subscribe("24/7", "ocelot")
    expect(page.locator("#summary")).to_contain_text("ocelot")
    press(page, "Save")
    expect(problem(page)).to_contain_text("its query is now: ocelot")
    assert query() == "ocelot"
    press(page, "Save")
    expect(page.locator("#summary")).to_contain_text("bobcat")

    press(page, "Settings")
    install.http.delete(path("24/7"))
    press(page, "Save")
    expect(problem(page)).to_contain_text("Somebody has removed “24/7”")
    assert not subscriptions.find(install.client, "24/7")


def test_remove_acts_only_on_the_subscription_that_it_names(visit, install):
    for name in ("Marten", "Sable"):
        install.subscribe(name)
    page = visit(at(install, "Marten"))
    page.get_by_role("link", name="Sable").click()
    expect(page.locator("#name")).to_have_text("Sable")
    press(page, "Settings")
    page.go_back()
    expect(page.locator("#name")).to_have_text("Marten")
    expect(page.locator("dialog[open]")).to_have_count(0)

    press(page, "Settings")
    press(page, "Remove…")
    expect(page.locator("dialog[open] h2")).to_have_text("Remove “Marten”?")
    press(page, "Remove")
    expect(page.locator("#name")).to_have_text("Sable")
    assert [one["name"] for one in install.get("subscriptions")] == ["Sable"]


def test_sources_show_their_health_in_the_readers_language(visit, install):
    """No collector runs, so nothing is fetched."""
    [entry] = sources.add(install.client, [web_address(f"{install.url}/broken.xml")], "command")
    lease = sources.Lease(install.client, 60)
    lease.hold()
    failure = {"last_error": "…", "last_error_code": "source_refused", "last_error_values": {"status": 404}}
    lease.save(entry.id, sources.SourceReport(posts=21, failures=1, due=1, **failure), {})
    page = visit(at(install, choices="?screen=sources"), **PHONE, **RUSSIAN)
    expect(page.locator(".source")).to_contain_text("Сбой21 сообщениеСайт ответил ошибкой 404.")

    page.get_by_label("Адрес").fill(f"{install.url}/feed.xml")
    press(page, "Добавить")
    expect(page.locator(".add-source output")).to_contain_text("только администратор")
    drop(page, "feeds.opml", f'<opml><body><outline xmlUrl="{install.url}/a.xml"/></body></opml>'.encode())
    expect(page.locator(".source .mark")).to_have_text(["Сбой", "Подключается"])
    drop(page, "scan.pdf", b"%PDF-1.7\n" + bytes(range(256)))
    expect(page.locator(".file output")).to_contain_text("Сообщений в нём не нашлось")
    expect_to_fit(page)
    for left in (1, 0):
        page.locator(".source button").first.click()
        press(page, "Удалить", "dialog[open]")
        expect(page.locator(".source")).to_have_count(left)
    lease.release()
    assert not install.client.exists(keys.SOURCES)


def test_erasing_says_what_will_go_and_a_replay_shows_as_skipped(visit, install):
    texts = ["in the harbour", "near the old harbour wall", "in the harbour again", "in the harbour today"]
    posts = [
        {"id": 2**61 + n, "author": "ann" if n < 2 else "bo", "text": f"A walrus sleeps on a yacht {text}"}
        for n, text in enumerate(texts)
    ]
    install.post(posts)
    install.subscribe("Walrus", matched=4)
    page = visit(at(install, "Walrus"))
    page.locator("#stories .row").first.click()
    page.locator("#messages .message", has_text="old harbour wall").get_by_role(
        "button", name="Erase…"
    ).click()
    preview = page.locator("dialog[open] .preview")
    expect(preview).to_contain_text("1 message from “Walrus”")
    expect(preview.locator(".text")).to_have_text([posts[1]["text"]])
    page.get_by_label("What to erase").select_option(label="All posts by ann")
    expect(preview).to_contain_text("2 messages from “Walrus”")
    page.get_by_label("What to erase").select_option(index=0)
    press(page, "Erase", "dialog[open]")
    expect(page.locator("#totals")).to_contain_text("3 messages")
    expect(page.locator("#story")).not_to_contain_text("old harbour wall")

    page.goto(at(install, "Walrus", "?screen=erasing"))
    page.get_by_role("textbox", name="Author").fill("@Bo")
    page.get_by_role("textbox", name="Author").press("Enter")
    expect(preview).to_contain_text("2 messages from “Walrus”")
    press(page, "Erase", "dialog[open]")
    expect(page.locator("#toast")).to_contain_text("Erased: 2 messages from “Walrus”")

    # As Kafka would bring them, with no filter before the worker.
    last = install.client.xrevrange(keys.ERASURES, count=1)[0][0].decode()
    chunks.append(install.client, [*map(msgspec.json.encode, posts), b'{"text": "", "url": "<b>"}'], last)
    page.get_by_role("link", name="Skipped").click()
    expect(page.locator(".skips dd")).to_have_text(["1", "0", "3", "1"])
    press(page, "No text · 1")
    expect(page.locator(".record")).to_have_text(['{"text": "", "url": "<b>"}'])
