"""Each kind of spelling, in terms, in queries and in stories."""

import unicodedata

import pytest
from confusable_homoglyphs.confusables import confusables_data
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust import cluster
from streamclust.domain.quoting import with_quote
from streamclust.text.folding import fold
from streamclust.text.tokens import Tokenizer, hash_strings
from streamclust.text.vocabulary import EVERYDAY_RARITY
from tests.engine.streams import analyzer
from tests.text.test_analyzer import keys
from tests.text.test_query import matches

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Бapcукбaнк кacca гopa Mocквa eщë", "Барсукбанк касса гора Москва ещё"),
        ("Bаrсlауs Gοοglе Banк", "Barclays Google Bank"),
        ("ΣEIΣMOΣ AΘHNA", "σεισμός Αθήνα"),
        ("ｆｅｒｒｙ ⓑⓐⓝⓚ ᴄᴀʀᴅ ２４", "ferry bank card 24"),
        ("fe\u200br\u200dr\u2060y\ufeff \u202bbank\u202c t\u0336u\u0336g\u0336", "ferry bank tug"),
        ("Alamo Lodz Tromso Da Nang STRASSE coeur", "Álamo Łódź Tromsø Đà Nẵng Straße cœur"),
        ("A\u0301lamo и\u0306од", "Álamo йод"),
        ("İZMİR ÇINAR", "izmir çınar"),
        ("إغــلاق الأَمَل النخلة مستشفى ٢٤", "اغلاق الامل النخله مستشفي 24"),
        ("بانک ملی", "بانك ملي"),
        ("שָׁלוֹם", "שלום"),
        ("bankʼs O´Brien м’ята", "bank OBrien мята"),
        ("l’Italie dell'Aquila İzmir'de iPhone'ом", "Italie Aquila Izmir iPhone"),
        ("ﾌｪﾘｰ", "フェリー"),
        ("ธนา\u200bคาร", "ธนาคาร"),
        ("#iPhone #McDonalds #YouTube", "iphone mcdonalds youtube"),
        ('<a href="https://example.org/x" class="link">Fer<b>ry</b></a><br>aground', "ferry aground"),
        ("[Ferry](/r/boats) **a**ground https://example.org/a_(b)_c", "ferry aground"),
        ("地震 https://example.org/wiki/東京_タワー", "地震"),
        ("https://example.org/a1地震", "地震"),
    ],
)
def test_a_variant_is_the_same_word(written, plain):
    assert keys(written) == keys(plain) != []
    assert matches(f'"{plain}"', written)


@pytest.mark.parametrize(
    ("one", "other"),
    [("мой", "мои"), ("їх", "іх"), ("cop", "сор"), ("バス", "パス"), ("ป่า", "ป้า"), ("कम", "काम")],
)
def test_other_words_stay_apart(one, other):
    assert fold([one]) != fold([other])


def test_a_latin_name_in_russian_text_stays_latin():
    assert keys("купил Apple и OPPO")[1::2] == keys("Apple OPPO")
    assert fold(["iPhoneы", "Visaкарта", "ЮMoney", "IТ"]) == ["iphoneы", "visaкарта", "юmoney", "it"]


def test_every_look_alike_that_unicode_lists_is_undone():
    for latin in "ABCEHJKMNOPSTXYZacdeghijnopqrsuvwxy":
        for twin in (entry["c"] for entry in confusables_data[latin]):
            if len(twin) == 1 and "\u0370" < twin < "\u0587" and unicodedata.is_normalized("NFKC", twin):
                assert fold([f"Lfl{twin}"]) == [f"lfl{latin.lower()}"], twin


@pytest.mark.parametrize(
    ("query", "found", "not_found"),
    [
        ("Sberbank", "у Sberbankа", "Sber"),
        ("Álamo", "#ALAMO", "Alma"),
        ("#Alamo", "#Álamo", "Álamo"),
        ("=año", "AÑO", "ano"),
        ("=çınar", "ÇINAR", "cinar"),
        ("Müller", "Mueller", "Miller"),
        ("L'Oréal", "LOREAL", "real"),
        ("loreal", "L’Oréal", "real"),
        ("McDonalds", "McDonald’s", "Donald"),
        ("don", "Don", "don't"),
        ("phone", "#NewPhone", "#iPhone"),
        ("Donalds", "Donalds", "#McDonalds"),
        ("maplebank", "#MapleBank", "Maple"),
        ("maplebank", "#maple_bank", "Maple"),
        ("#MapleBank", "#maplebank", "#MapleBankOutage"),
        ("#bank", "＃\u200fBank", "#MapleBank"),
        ("@bankhelp", "＠BankHelp", "@bank_help"),
        ('"Maple Bank"', "#MapleBankOutage", "#MapleLeafBank"),
        ('"Maple Bank"', "#maplebank", "@MapleBank"),
        ('"the Maple Bank app"', "the #Maple_Bank app", "the #MapleBankOutage app"),
        ('"the maple* app"', "the #MapleBank app", "the #MapleBank web app"),
        ('"NYC marathon 2026"', "#NYCMarathon2026", "#NYCMarathon"),
        ("сбербанк", "#СбойСбербанка", "#Сбой"),
        ("$CAT", "($cat) falls", "my cat #CAT"),
        ("CAT", "$CAT falls", "$CATS1"),
        ("$5", "for $5", "for $6"),
        ('"Maple Bank"', "[Maple](https://example.org) <i>Bank</i>", '<img alt="Maple Bank">'),
        ("ธนาคาร", "แอปธนาคารใบไผ่ล่ม", "เรือเกยตื้น"),
        ("ທະນາຄານ", "ທະນາຄານປິດມື້ນີ້", "ປິດມື້ນີ້"),
        ("ធនាគារ", "ធនាគារបិទថ្ងៃនេះ", "បិទថ្ងៃនេះ"),
        ("ဘဏ်", "ဘဏ်ယနေ့ပိတ်သည်", "ယနေ့ပိတ်သည်"),
        ("フェリー", "青葉港でフェリーが座礁", "青葉港で座礁"),
        ("海上保安庁", "座礁で海上保安庁が乗客を救助", "海上で救助"),
        ("地震", "#東京地震速報 です", "東京です"),
        ("#東京地震", "今 #東京地震 です", "東京地震です"),
        ("银行", "去银行", "中国银行"),
        ("بانک", "بانک\u200cها", "بان"),
        ("हिंदी*", "हिंदीभाषी", "हिम"),
        ("=café*", "Cafés", "cafes"),
        ("中国*", "中国银行", "美国银行"),
    ],
)
def test_queries(query, found, not_found):
    assert matches(query, found)
    assert not matches(query, not_found)


def test_an_author_keeps_accents():
    assert matches("author:josé", "", author="JOSÉ")
    assert not matches("author:josé", "", author="Jose")


def test_a_hashtag_is_split_where_the_text_says_little_else():
    assert keys("again #MapleBank") == keys("again maplebank maple bank")
    telling = "stranded commuters crowd tram stops after glitch freezes contactless wallets"
    assert keys(f"{telling} #MapleBank") == keys(f"{telling} maplebank")


def test_a_quoting_post_has_the_terms_of_what_it_quotes():
    assert keys(with_quote("Not again", "@port", "Ferry runs aground")) == keys("Ferry runs aground")


def test_a_cashtag_is_a_ticker_and_not_the_word():
    assert keys("$CAT") == keys("$cat") != keys("cat")
    assert keys("$QZLA") == keys("QZLA")


@pytest.mark.parametrize(
    ("word", "foreign", "english"),
    [
        ("war", "war die Fähre nicht im Hafen", "war leaves man to die in Los Angeles"),
        ("son", "son las tres y el banco sigue cerrado", "son of El Paso mayor wins"),
        ("pour", "pour les clients la banque est fermée", "pour the tea"),
        ("door", "door de storm is het veer niet gevaren", "door of van found"),
    ],
)
def test_a_function_word_weighs_little_only_in_its_own_language(word, foreign, english):
    abroad, at_home, alone = (analyzer()([text]).words[0] for text in (foreign, english, word))
    assert at_home == alone
    assert abroad["key"] != alone["key"]
    assert abroad["rarity"] < min(alone["rarity"], EVERYDAY_RARITY)


def test_a_link_in_markup_still_counts_as_a_link():
    posts = ["a https://example.org/a", "[a](https://example.org/a)", "<a href='https://example.org/a'>a</a>"]
    assert analyzer()(posts).shapes["link"].tolist() == 3 * hash_strings(["https://example.org/a"]).tolist()


def test_hashes_are_those_that_are_stored():
    assert hash_strings(["rt", ""]).tolist() == [638455649033483667, -3750763034362895579]


# fmt: off
STREAMS = {
    "german": [
        (1, "Die Brücke ist seit dem Morgen nicht mehr für den Verkehr offen"),
        (2, "Die Ernte ist nach dem Hagel nicht mehr zu retten"),
        (3, "Der Strom ist seit dem Abend in der Altstadt nicht mehr da"),
        (1, "Brücke nicht mehr offen, und der Verkehr steht"),
        (2, "Hagel vernichtet die Ernte, sie ist nicht zu retten"),
        (4, "Die Miete ist seit dem Sommer nicht mehr zu bezahlen"),
    ],
    "spanish": [
        (1, "El puente de la ciudad está cerrado por las obras desde el lunes"),
        (2, "La cosecha de los olivos se ha perdido por el granizo"),
        (3, "El precio de los pisos se ha disparado desde el verano"),
        (2, "Granizo: cosecha de olivos perdida"),
    ],
    "look-alikes": [
        (1, "Барсукбанк раздаёт бонусы каждому клиенту"),
        (2, "Паром сел на мель возле порта"),
        (1, "Бapcукбaнк paздaёт бoнуcы кaждoму клиeнту"),
    ],
    "hashtags": [
        (1, "Maple Bank outage leaves customers without cards"),
        (2, "Fire at Alder Market, crews on site"),
        (1, "Still cannot pay for lunch #MapleBankOutage"),
        (2, "Smoke everywhere downtown #AlderMarketFire"),
        (1, "Cards declined again #maple_bank_outage"),
    ],
    "turkish": [
        (1, "İzmir limanında feribot karaya oturdu"),
        (2, "Çınar Bankası uygulaması yine çalışmıyor"),
        (1, "İZMİR LİMANINDA FERİBOT KARAYA OTURDU"),
        (2, "cinar bankasi uygulamasi calismiyor"),
    ],
    "thai": [
        (1, "เรือเฟอร์รี่เกยตื้นใกล้เกาะมุกดาผู้โดยสารปลอดภัย"),
        (2, "แอปธนาคารใบไผ่ล่มลูกค้าโอนเงินไม่ได้"),
        (1, "ด่วนเรือเฟอร์รี่เกยตื้นใกล้เกาะมุกดาเช้านี้"),
        (2, "แอปธนาคารใบไผ่ล่มอีกแล้วเช้านี้"),
    ],
    "japanese": [
        (1, "青葉港でフェリーが座礁し、乗客全員が救助されました"),
        (2, "北山動物園でパンダの赤ちゃんが生まれました"),
        (1, "フェリーが青葉港の沖で座礁、乗客は全員無事"),
        (2, "パンダの赤ちゃん誕生、北山動物園が発表"),
    ],
}
# fmt: on


@pytest.mark.parametrize("name", STREAMS)
def test_stories(name):
    events, texts = zip(*STREAMS[name], strict=True)
    labels, numbers = cluster(list(texts)).labels, {}
    assert tuple(numbers.setdefault(label, len(numbers) + 1) for label in labels) == events


PIECES = [*" #@$_'’<>[]()*&/aBé1яЁ\u200b\u0301\u2063の银ก", "://", "&amp;", "<b>", "Mc"]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join))
def test_the_lexicon_has_each_word_as_fold_gives_it(text):
    tokens = Tokenizer()([text])
    for word, form, start, stop, spelled in zip(
        tokens.words,
        tokens.lexicon.forms(tokens.words),
        tokens.starts,
        tokens.stops,
        tokens.hashes,
        strict=True,
    ):
        spelling = tokens.text[start:stop]
        assert {spelled, spelled - 1} & set(hash_strings([spelling, spelling.lower()]))
        assert not word or [form] == fold([spelling])
