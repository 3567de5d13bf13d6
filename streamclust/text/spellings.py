"""The ways that a query's word may stand in a message: inflected, or in the other alphabet.

Stems are too rough for queries. Snowball cuts "Ростов" to "рост" and "Магнит" to "магн", and keeps "рынок"
apart from "рынка". Clustering can bear such mistakes, but a subscription would match wrongly all day. So all
forms of a query's few words are listed, and a message's words are only looked up in that list.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from streamclust.text.tokens import fold, stem
from streamclust.text.transliteration import by_sound, in_latin

_CYRILLIC = re.compile("[а-я]")
_DOUBLED = re.compile(r"(?<=[^\n])([a-z])(?=\1)")

# The endings of a Russian noun or surname, by how it ends in the nominative, in either alphabet.
_ADJECTIVE = ("ий", "ый", "ой", "ого", "ому", "им", "ым", "ом", "ая", "ую")
_DECLENSIONS = {
    ("ий", "ый", "ой", "iy", "yi", "yy", "ii", "y"): _ADJECTIVE,
    ("ия", "iya", "ia"): ("ия", "ии", "ию", "ией"),
    ("а", "a"): ("а", "ы", "и", "е", "у", "ой", "ей"),
    ("ь", "й", "я"): ("я", "и", "е", "ю", "ем", "ей", "ью"),
    tuple("еиоуыэюeiou0123456789"): (),
    ("",): ("а", "у", "е", "ом", "ем", "ым", "ы", "и", "ью", "ов", "ам", "ами", "ах"),
}
_CASE_ENDINGS = {ending for endings in _DECLENSIONS.values() for ending in endings}
_ENGLISH_ENDINGS = ("", "e", "s", "es", "ed", "ing", "y", "ies", "ied")


class Spellings(NamedTuple):
    """A word's folded `forms` in its own alphabet, and the `sounds` of those in the other one."""

    forms: frozenset[str]
    sounds: frozenset[str]


def sounds(forms: Sequence[str]) -> list[str]:
    """Reduce folded words to what their Russian and Latin spellings have in common.

    >>> sounds(["яндекс", "yandex's", "тинькофф", "tinkoff"])
    ['iandeks', 'iandeks', 'tinkof', 'tinkof']
    """
    plain = in_latin(forms)
    pairs = zip(plain.split("\n")[:-1], _DOUBLED.sub("", by_sound(plain)).split("\n"), strict=False)
    return [loose if len(strict) > 2 else strict for strict, loose in pairs]  # ВК is VK, but not WC


@lru_cache(maxsize=50_000)
def spellings(word: str) -> Spellings:
    """Spell out a folded word."""
    if _CYRILLIC.search(word):
        names, forms = _russian(word)
        abroad = {sound for sound in sounds(list(names)) if is_distinctive(sound)}
    else:
        name, forms = word.removesuffix("'s"), _english(word)
        abroad = set(sounds(_declined(name))) if is_distinctive(sounds([name])[0]) else set()
    return Spellings(frozenset(forms | {word}), frozenset(abroad))


def is_distinctive(sound: str) -> bool:
    """Whether a sound is distinctive enough to match across alphabets. VK is, but "on" and "он" are not."""
    return len(sound) > 2 or (len(sound) == 2 and not set(sound) & set("aeiou"))


def _english(word: str) -> set[str]:
    """Try the regular endings. The stemmer weeds out those that make another word, as "cares" from "car"."""
    word = word.removesuffix("'s")
    roots = {word.removesuffix(ending) for ending in _ENGLISH_ENDINGS} - {""}
    if word.endswith("eing"):  # a regular verb drops its e, so this is a name such as Boeing
        roots = {word}
    roots |= {root + root[-1] for root in roots} | {root[:-1] for root in roots if root[-2:] == root[-1] * 2}
    tried = [root + ending for root in roots for ending in _ENGLISH_ENDINGS]
    own, *stems = stem([word, *tried])
    forms = {form for form, other in zip(tried, stems, strict=True) if other == own} - {word + "e"}
    return forms | {form + "'s" for form in forms}


def _russian(word: str) -> tuple[set[str], set[str]]:
    """Return the word's possible dictionary forms, and all forms of those."""
    readings = _dictionary().parse(word) if _dictionary().word_is_known(word) else []
    if not readings:
        roots = {word.removesuffix(ending) for ending in _CASE_ENDINGS}
        names = {word} | {
            root + end for root in roots - {word} if len(root) > 2 for end in ("", "а", "ь", "ий")
        }
        names = {name for name in names if word in _declined(name)}
        return names, {form for name in names for form in _declined(name)}
    # Whoever types "Ростов" means the city, and not a rare plural of "рост".
    likely = [r for r in readings if r.score >= readings[0].score / 2 or fold([r.normal_form]) == [word]]
    forms = set(fold([form.word for reading in likely for form in reading.lexeme]))
    # People decline names where the dictionary does not (МТС), or where it sees another word (Тесла).
    if len(word) > 2 and (word.endswith("а") or any("Fixd" in reading.tag for reading in likely)):
        forms.update(_declined(word))
    return {word, *fold([reading.normal_form for reading in likely])}, forms


def dictionary_form(word: str) -> str:
    """Of a known Russian word, with its capital. A noun keeps its number. Other words stay as they are."""
    if not (_CYRILLIC.search(word) and (reading := _dictionary().parse(word)[0]).is_known):
        return word
    nominative = "NOUN" in reading.tag and reading.inflect({"nomn"})
    form: str = nominative.word if nominative else reading.normal_form
    return form.capitalize() if word[0].isupper() else form


def _declined(name: str) -> list[str]:
    last, endings = next(
        (last, endings) for lasts, endings in _DECLENSIONS.items() for last in lasts if name.endswith(last)
    )
    return [name, *(name.removesuffix(last) + ending for ending in endings)]


@cache
def _dictionary() -> Any:
    import pymorphy3  # slow to load, and English queries never need it

    return pymorphy3.MorphAnalyzer()
