"""The page in English and in Russian, and the server's errors in the page's words."""

import re

from streamclust.web.page_files import PAGE
from tests.web.browsing import RUSSIAN, address, expect, module

SCRIPTS = sorted((PAGE / "assets/js").rglob("*.js"))


def slots(phrase):
    return {slot.split("|")[0] for slot in re.findall(r"\{(.+?)\}", phrase)}


def numbers_of_forms(phrase):
    return {slot.count("|") for slot in re.findall(r"\{(.+?)\}", phrase) if "|" in slot}


def test_every_phrase_is_in_both_languages_and_every_error_code_has_one(visit, shared):
    tables = visit(address(shared)).evaluate(f"{module('words.js')}.then(module => module.tables)")
    phrases = [(key, phrase) for table in tables for key, phrase in table.items()]
    assert len(phrases) > 40
    for key, (english, russian) in phrases:
        assert english and not re.search("[а-яё]{4}", re.sub("«.*?»", "", english)), key
        assert re.search("[а-яё]", russian, re.IGNORECASE) or not re.search("[a-z]{3} [a-z]{3}", russian), key
        assert slots(english) == slots(russian), key
        assert numbers_of_forms(english) <= {2} and numbers_of_forms(russian) <= {3}, key

    python = "".join(file.read_text() for file in PAGE.parents[1].rglob("*.py"))
    assert set(re.findall(r'\bcode="(\w+)"', python)) <= {key for key, _ in phrases}


def test_a_module_has_every_phrase_that_it_says():
    for script in SCRIPTS:
        code = script.read_text()
        for key in re.findall(r'\bsay\("([^"]+)"', code) if "say = words(" in code else ():
            assert re.search(rf'\b{re.escape(key)}"?: \[', code), (script.name, key)


def test_a_mistake_in_a_query_is_explained_in_the_readers_language(visit, shared):
    page = visit(address(shared, "?q=(банк"), **RUSSIAN)
    expect(page.locator("#no-stories p")).to_have_text(
        "Не хватает закрывающей скобки. Ошибка отмечена стрелкой: (банк▶"
    )
