import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import TONES, Message
from streamclust.errors import UserError
from streamclust.text import tokens
from streamclust.text.marking import matched_words
from streamclust.text.matcher import Matcher
from streamclust.text.query import DEEPEST_NESTING, LONGEST_QUERY, parse, parse_subscribed
from streamclust.text.tokens import Tokenizer

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def matches(query, text, **fields):
    return bool(Matcher({"q": query}, Tokenizer()).match([Message(text, **fields)]))


@pytest.mark.parametrize(
    ("query", "found", "not_found"),
    [
        ("сбербанк", "Очередь в СБЕРБАНКЕ", "Очередь в Сбере"),
        ("сбербанка", "#Сбербанк", "https://example.com/сбербанк"),
        ("рынок", "обвал рынка", "рыночный курс"),
        ("платёж", "нет платежей", "платье"),
        ("человек", "много людей", "человечество"),
        ("заблокировать", "карту заблокировали", "блок"),
        ("Ростов", "в Ростове", "рост цен"),
        ("Магнит", "в Магните", "магний"),
        ("Мечел", "долги Мечела", "мечи"),
        ("МТС", "у МТСа", "МТ"),
        ("delay", "flights delayed", "deli"),
        ("cancelled", "they cancel it", "cancer"),
        ("companies", "the company's plan", "companion"),
        ("car", "two cars", "who cares"),
        ("universal", "Universal's film", "university"),
        ("Boeing", "Boeing's jet", "the BoE"),
        ('"карта банка"', "карты банков", "банк и карта"),
        ("«very very good»", "very very very good", "very good"),
        ("Альфа-Банк", "в Альфабанке", "банк Альфа"),
        ("Alfa-Bank", "из Альфа банка", "Альфа"),
        ("сбер*", "сберкнижка", "сбор"),
        ("sber*", "Сбербанк", "серб"),
        ('"сбер* онлайн"', "в Сбербанке онлайн", "онлайн в Сбербанке"),
        ("=банка", "БАНКА", "банк bank banka"),
        ('="red cards"', "Red cards!", "red card"),
        ("#сбой", "опять #Сбой", "сбой #сбои"),
        ("#сб*", "#сбои", "сбои"),
        ("@bank_help", "hi @Bank_Help", "#bank_help"),
        ("united", "@united thanks", "union"),
        ("AT&T", "AT&amp;T is down", "T at"),
        ("中国", "中国银行 和 中国", "美国"),
        ("cat dog", "dog and cat", "cat"),
        ("cat AND dog", "dog cat", "dog"),
        ("cat OR dog fox", "cat", "dog"),
        ("(cat OR dog) fox", "dog fox", "cat"),
        ("cat -dog", "cat", "cat dog"),
        ("cat NOT (dog OR fox)", "cat", "cat fox"),
        ("кот И НЕ (пёс ИЛИ лис)", "коты", "кот и пёс"),
        ("-cat", "", "cat"),
        ("* -cat", "dog", "cats"),
        ("cat OR -dog", "fox", "dog"),
        ("cat or dog", "cat or dog", "cat dog"),
    ],
)
def test_operators_and_inflection(query, found, not_found):
    assert matches(query, found)
    assert not matches(query, not_found)


@pytest.mark.parametrize(
    ("latin", "russian", "inflected"),
    [
        ("Sberbank", "Сбербанк", "Сбербанка"),
        ("Gazprom", "Газпром", "Газпромом"),
        ("Yandex", "Яндекс", "Яндексе"),
        ("Aeroflot", "Аэрофлот", "Аэрофлоту"),
        ("Tinkoff", "Тинькофф", "Тинькоффа"),
        ("VTB", "ВТБ", "ВТБ"),
        ("MTS", "МТС", "МТСе"),
        ("VK", "ВК", "ВК"),
        ("Mechel", "Мечел", "Мечела"),
        ("Lukoil", "Лукойл", "Лукойлом"),
        ("Rosneft", "Роснефть", "Роснефтью"),
        ("Rostelecom", "Ростелеком", "Ростелекома"),
        ("Kaspersky", "Касперский", "Касперского"),
        ("Toyota", "Тойота", "Тойоту"),
        ("Tesla", "Тесла", "Теслы"),
        ("Syria", "Сирия", "Сирии"),
        ("Yeltsin", "Ельцин", "Ельциным"),
    ],
)
def test_a_name_is_found_in_both_alphabets(latin, russian, inflected):
    texts = [latin, f"{latin}’s", russian, inflected]
    found = Matcher({text: text for text in texts}, Tokenizer()).match([Message(text) for text in texts])
    assert found == {text: [0, 1, 2, 3] for text in texts}


@pytest.mark.parametrize(("query", "text"), [("он", "on"), ("no", "но"), ("ВК", "WC"), ("Греф", "grief")])
def test_chance_likeness_between_alphabets_is_no_match(query, text):
    assert not matches(query, text)


def test_fields_compare_whole_names_in_any_case():
    assert matches("author:@Ann", "hi", author="ann")
    assert matches('source:"Ёж  Ньюс" hi', "hi", source="еж ньюс")
    assert not matches("author:ann", "ann", author="anna", source="ann")
    assert not matches("hi -author:bot", "hi", author="@Bot")
    assert matches("hi -author:bot", "hi")


def test_a_phrase_does_not_cross_messages():
    assert Matcher({"q": '"red card"'}, Tokenizer()).match([Message("red"), Message("card")]) == {}


def test_a_star_reads_no_text():
    assert Matcher({"all": "*"}, tokenizer=None).match([Message("a"), Message("")]) == {"all": [0, 1]}


def test_matching_survives_a_new_lexicon(monkeypatch):
    monkeypatch.setattr(tokens, "LEXICON_LIMIT", 3)
    matcher = Matcher({"q": "cat"}, Tokenizer())
    for texts in (["a b c d", "cat"], ["e f g h", "cats"], ["dog", "i cat"]):
        assert matcher.match([Message(text) for text in texts]) == {"q": [1]}


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("bank OR", "character 8, a word or a phrase must come here: bank OR▶"),
        ("OR bank", "▶OR bank"),
        ("bank AND AND loan", "bank AND ▶AND loan"),
        ("(bank loan", "a closing bracket is missing: (bank loan▶"),
        ("bank) loan", "never opened: bank▶) loan"),
        ('bank "bad loan', 'no pair: bank ▶"bad loan'),
        ("bank | loan", "write OR"),
        ("bank NEAR/3 loan", "no search by distance"),
        ('"bank loan"~3', "no search by distance"),
        ("bank, loan", "not with punctuation: bank▶, loan"),
        ("bank lang:ru", "bank ▶lang:ru"),
        ("author:bot*", "without a star"),
        ('author:""', "empty"),
        ("author:@", "empty"),
        ("bank *ing", "a star must end a word"),
        ("b*", "a star must end a word"),
        ("bank 🔥", "only letters and digits"),
        ("t.me/bank", "links are not searched"),
        (" ", "empty"),
        ("bank\x1b[2J\nOR", "bank [2J OR▶"),
        ("a" * (LONGEST_QUERY + 1), "the limit is 10,000"),
        ("(" * 4000 + "a" + ")" * 4000, "limit of nesting"),
        ("-" * (DEEPEST_NESTING + 1) + "a", "limit of nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_query_is_explained_in_one_line(query, complaint):
    with pytest.raises(UserError) as error:
        parse(query)
    assert complaint in str(error.value)
    assert str(error.value).isprintable()


def test_queries_at_the_limits_work():
    assert matches("(" * DEEPEST_NESTING + "cat" + ")" * DEEPEST_NESTING, "cat")
    assert matches(" OR ".join(f"w{i}" for i in range(1100)), "w1099")


WORDS = ["cat", "dog", "fox", "hen"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
# Pairs of a query and a plain function that says what it means.
queries = st.recursive(
    phrases.map(lambda phrase: (f'"{phrase}"', lambda text: phrase in text)),
    lambda inner: st.one_of(
        inner.map(lambda a: (f"NOT {a[0]}", lambda text: not a[1](text))),
        st.builds(lambda a, b: (f"({a[0]} {b[0]})", lambda text: a[1](text) and b[1](text)), inner, inner),
        st.builds(lambda a, b: (f"({a[0]} OR {b[0]})", lambda text: a[1](text) or b[1](text)), inner, inner),
    ),
    max_leaves=8,
)


@seeded
@given(st.lists(queries, max_size=5), st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)))
def test_many_queries_at_once_mean_what_each_means_alone(pairs, texts):
    matcher = Matcher({query: query for query, _ in pairs}, Tokenizer())
    expected = {query: [i for i, text in enumerate(texts) if holds(text)] for query, holds in pairs}
    assert matcher.match([Message(text) for text in texts]) == {q: at for q, at in expected.items() if at}


@seeded
@given(
    st.lists(st.sampled_from([*'()"«»-=*#@: ', "OR", "NOT", "author:", "банк", "it's"]) | st.text(max_size=2))
)
def test_any_text_is_a_query_or_a_clear_error(pieces):
    text = "".join(pieces)
    try:
        parse(text)
    except UserError as error:
        assert str(error).isprintable()
    else:
        either = Matcher({"yes": text, "no": f"NOT ({text})"}, Tokenizer()).match([Message(text)])
        assert len(either) == 1


def test_the_manual_is_right():
    manual = (Path(__file__).parents[2] / "docs/queries.md").read_text()
    rows = re.findall(r"^\| `(.+?)` \|(.*?)\|(.*?)\|.*\|$", manual, re.MULTILINE)
    assert len(rows) > 10
    for query, found, not_found in rows:
        assert found.isspace() or matches(query, found), query
        assert not_found.isspace() or not matches(query, not_found), query
    with pytest.raises(UserError) as error:
        parse("Sberbank OR AND loan")
    assert str(error.value) in manual
    assert not matches("Маск -=mask", "mask")
    spelling = manual.partition("## Spelling")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| .+? \| (.+?) \| (.+?) \| .+ \|$", spelling, re.MULTILINE)[1:]
    assert len(rows) > 5
    for query, found in rows:
        assert matches(query, found), query


def test_a_tone_is_the_one_that_is_given_with_the_messages():
    queries = {
        "bad": "Tone:Negative",
        "others": "bank -tone:negative",
        "either": "tone:positive OR author:ann",
    }
    matcher, messages = (
        Matcher(queries, Tokenizer()),
        [Message("bank", tone="positive", author="Ann"), *[Message("bank")] * 2],
    )
    tones = np.array([TONES.index(tone) for tone in ("negative", "neutral", "positive")])
    assert matcher.match(messages, tones) == {"bad": [0], "others": [1, 2], "either": [0, 2]}


def test_a_tone_is_one_of_three_and_no_part_of_a_subscription():
    with pytest.raises(UserError, match="positive, neutral or negative: tone:▶bad"):
        parse("tone:bad")
    with pytest.raises(UserError, match="subscription's query cannot have tone:"):
        parse_subscribed("bank (card OR -tone:positive)")


@pytest.mark.parametrize(
    ("query", "text", "words"),
    [
        ("Sberbank -кредит", "Кредиты в #Сбербанке", ["Сбербанке"]),
        ("-(-refund)", "&quot;**Refunded**&quot; at last", ["Refunded"]),
        ('"lost bag"', "Lost a bag. Lost, bags", ["Lost, bags"]),
        ('"lost bag"', "[lost](https://example.org) bag", ["lost", "bag"]),
        ("#fail сбер*", "A fail, a #Fail and a сберкнижка", ["Fail", "сберкнижка"]),
        ("author:ann tone:negative", "Ann is negative", []),
    ],
)
def test_the_matched_words_are_given_as_the_text_spells_them(query, text, words):
    assert matched_words(query, ["", text], Tokenizer()) == [[], words]
