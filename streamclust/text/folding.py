"""The many ways that people spell one word, reduced to one form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

APOSTROPHES = "'’‘ʼʻ`´′＇"
_MOST_REMEMBERED = 8192  # characters
# Beside Unicode's format characters: joiners, fillers, variation selectors, and the Arabic stretching stroke.
_UNSEEN = re.compile("[\u034f\u0640\u115f\u1160\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
# Accents and strokes, and the vowel points of Hebrew and Arabic. Other scripts cannot do without their marks.
_OPTIONAL_MARK = re.compile("[\u0300-\u06ff\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]")
_LATIN_NAME = re.compile(
    r"LATIN (\w+) (?:LETTER|LIGATURE|SMALL CAPITAL) (?:DOTLESS )?(\w|AE|OE)(?: WITH .*)?"
)
# Russian and Arabic letters that stand for each other, and those of a Persian keyboard.
_VARIANTS = dict(zip("ёѐѝЁЀЍىیةۀک", "ееиЕЕИييههك", strict=True))

# The Latin, Cyrillic, Greek and Armenian letters that Unicode's confusables.txt (UTS #39) puts together.
_TWINS = (
    "AАΑ BВΒ CС EЕΕ FϜ GԌ HНΗ IІΙӀ JЈͿ KКΚ MМΜϺ NΝ OОΟՕ PРΡ SЅՏ TТΤ UՍ VѴ WԜ XХΧ YУΥҮ ZΖ ГΓ ПΠ ФΦ "
    "aаα bЬ cс dԁ eеҽ fք gց hһհ iіιӏ jјϳ nոռ oоοσօ pрρ qԛզգ sѕ uυս vνѵ wԝѡա xх yуγү пπ фφ"
)
_NEAR_TWINS = "bь kкκ mм nпη rг tтτ uи xхχ eеε"  # people use these too, but a reader can tell them apart
_ALPHABETS = ("[А-яІі]", "[A-Za-z]", "[Α-ω]")  # the alphabets to restore a word to; the first wins a tie
_SCRIPTS = ("\u0400-\u052f", "A-Za-z", "\u0370-\u03ff")
_is_mixed = re.compile(
    "|".join(rf"[{script}][^\W\d_{script}]|[^\W\d_{script}][{script}]" for script in _SCRIPTS)
).search
_is_russian = re.compile("[А-я]*").fullmatch

# French, Italian and Catalan join a short word to the next one; Turkish and Russian join endings to a name.
_JOINED = re.compile(
    r"^(?:[cdjlmnst]|\w*qu|un|quest|(?:a|da|de|ne|su|que)ll)'(?=[aeiouhy]\w)"
    r"|(?<=\w\w)'(?:[ny]?[dt][ae](?:n|ki)?|[ny]?[iu]n?|y?l?[ae]|n[ae]|l[iu]|l[ae]r\w*|[dt][iu]r)$"
    r"|(?<=[a-z])'[а-я]{1,4}$"
    r"|_|'(?!(?:s|t|ll|ve?|re?|d|m)$)"
)


def fold(spellings: Sequence[str]) -> list[str]:
    """Lower case and plain letters of one alphabet, with no accents and nothing invisible.

    >>> fold(["İZMİR", "Straße", "Ёлкой", "Cбepбaнк", "ｂａｎｋ’s"])
    ['izmir', 'strasse', 'елкой', 'сбербанк', "bank's"]
    """
    return [word.lower() if word.isascii() or _is_russian(word) else _folded(word) for word in spellings]


def fold_case(spelling: str) -> str:
    """What an exact search compares. It keeps accents, and each letter's alphabet."""
    if spelling.isascii() or _is_russian(spelling):
        return spelling.lower()
    return _visible(spelling).casefold().replace("i\u0307", "i").replace("ı", "i").replace("ё", "е")


def bare(form: str) -> str:
    """A folded word without underscores, or what an apostrophe joins to it. English endings stay.

    >>> [bare(form) for form in ("l'italie", "izmir'de", "o'brien", "maple_bank", "bank's")]
    ['italie', 'izmir', 'obrien', 'maplebank', "bank's"]
    """
    return _JOINED.sub("", form)


def is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or bool(_UNSEEN.match(character))


def _folded(spelling: str) -> str:
    word = _visible(spelling).translate(_PLAIN_LETTERS)
    if not word.isascii() and _is_mixed(word):
        word = _in_one_alphabet(word)
    return word.casefold()


def _visible(spelling: str) -> str:
    return unicodedata.normalize("NFKC", spelling.translate(_AS_SEEN))


class _Translation(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __init__(self, translated: Callable[[str], str]) -> None:
        self._translated = translated

    def __missing__(self, code: int) -> str:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        return self.setdefault(code, self._translated(chr(code)))


def _as_seen(character: str) -> str:
    return "'" if character in APOSTROPHES else "" if is_invisible(character) else character


def _plain_letter(letter: str) -> str:
    name = unicodedata.name(letter, "")
    if letter.isdecimal():
        return str(int(letter))
    if unicodedata.category(letter)[0] == "M" and _OPTIONAL_MARK.match(letter):
        return ""
    if name.startswith(("LATIN", "GREEK", "ARABIC")):  # not Cyrillic, where й is a letter of its own
        letter = unicodedata.normalize("NFD", letter)[0]
    # Letters such as ø, ł and ı do not decompose, but their names tell what they are made from.
    if latin := _LATIN_NAME.fullmatch(unicodedata.name(letter, "")):
        return latin[2] if latin[1] == "CAPITAL" else latin[2].lower()
    return _VARIANTS.get(letter, letter)


def _in_one_alphabet(word: str) -> str:
    """Restore a word whose letters were swapped for look-alikes. A true mix, such as "Visaкарта", stays."""
    readings = []
    for swaps in _SWAPS:
        likeness = Counter(swaps.get(letter, (letter, None))[1] for letter in word if letter.isalpha())
        if not likeness[None] and likeness["same"] > 2 * likeness["near"]:
            restored = "".join(swaps.get(sign, sign)[0] for sign in word)
            # The Ukrainian і is the least likely of the twins: "IТ" is Latin.
            readings.append((likeness["near"], likeness["twin"], "і" in restored.lower(), restored))
    return min(readings, key=lambda reading: reading[:3])[3] if readings else word


def _swaps(alphabet: str, script: str) -> dict[str, tuple[str, str]]:
    """For each letter, the one of this alphabet that it can stand for, and how alike the two are."""
    swaps: dict[str, tuple[str, str]] = {}
    for groups, likeness in ((_NEAR_TWINS, "near"), (_TWINS, "twin")):
        for group in groups.split():
            if own := re.search(alphabet, group):
                swaps |= dict.fromkeys(group, (own[0], likeness))
    return swaps | {own: (own, "same") for own in re.findall(f"[{script}]", "".join(map(chr, range(0x530))))}


_AS_SEEN, _PLAIN_LETTERS = _Translation(_as_seen), _Translation(_plain_letter)
_SWAPS = list(map(_swaps, _ALPHABETS, _SCRIPTS))
